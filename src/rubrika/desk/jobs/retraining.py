"""A new model from the decided documents, or for a new scheme. A person must put it to use."""

from collections import Counter
from contextlib import chdir

import numpy as np
from msgspec.structs import replace

from rubrika._util.wording import some
from rubrika.corpus.corpus import Corpus
from rubrika.desk import quality
from rubrika.desk.errors import DeskError
from rubrika.desk.jobs.work import Work
from rubrika.desk.store import decisions, documents, findings, versions
from rubrika.desk.store.project import Project
from rubrika.desk.store.versions import Comparison, Report, RubricFigures
from rubrika.executor import Executor
from rubrika.kernels.rows import Rows
from rubrika.model.training.fitting import Trained, fit
from rubrika.progress import track
from rubrika.quality import metrics
from rubrika.quality.intervals import difference_intervals
from rubrika.scheme.reading import read_scheme
from rubrika.scheme.revision import compare_schemes, revise
from rubrika.studies.audit import audit_trained, can_judge

_MOST_COMPARED = 10_000
_LEAST_SHARE = 0.95
"""A model that has learnt from less than this share of the current one's documents or rubrics is suspect."""
_ESTIMATE_SLACK = 0.03


def retrain(work: Work) -> None:
    """Learn from what people decided. What a model filed is no evidence, and is left out."""
    project = work.project
    version, model, _ = project.current
    work.advance("Reading the decisions", 0, None)
    learnt_until = decisions.latest(project)
    decided = documents.select(project, "status = 'decided' AND error IS NULL ORDER BY key")
    corpus = Corpus([stored.document(stored.rubrics) for stored in decided])
    if not len(corpus):
        raise DeskError("No document is decided yet. Import the filed corpus, or review some documents.")
    trained = fit(corpus, model.scheme, model.recipe, model.language, Executor())
    report = replace(
        versions.describe(trained.model),
        made_from=version.number,
        comparison=_compare(project, trained),
        notes=trained.model.summary.notes,
        weakest=_weakest(trained),
    )
    report.warnings = _warnings(report, version.report)
    if version.origin == "file" and model.summary.corrections:
        report.warnings.append(
            "It lacks what `rubrika learn` taught the model in use, unless that was imported."
        )
    doubts = _audit(trained)
    with project.database.writing():
        work.advance("Storing the model", 0, None)
        made = versions.add(
            project.database, project.key, trained.model, "retrained", work.job.person, report, learnt_until
        )
        findings.replace_open(project, doubts)
    work.notes.append(f"Model {made.number} is ready to be compared and put to use.")


def revise_scheme(work: Work) -> None:
    project = work.project
    version, model, _ = project.current
    work.advance("Reading the scheme", 0, None)
    with chdir(work.request.folder):
        scheme = read_scheme(*work.request.paths)
    changes = compare_schemes(model.scheme, scheme, model.language)
    if not changes:
        raise DeskError("The scheme is the same as the one in use.")
    kinds = Counter(change.kind for change in changes)
    notes = [
        f"{kind.capitalize()} ({count:,}): {some(change.name for change in changes if change.kind == kind)}."
        for kind, count in kinds.items()
    ]
    warnings = []
    if kinds["retired"] > (1 - _LEAST_SHARE) * len(model.scheme):
        warnings.append(
            f"It retires {kinds['retired']:,} of {len(model.scheme):,} rubrics without replacement."
        )
    revised = model.with_scheme(revise(model.scheme, scheme))
    report = replace(
        versions.describe(revised), made_from=version.number, notes=scheme.notes + notes, warnings=warnings
    )
    made = versions.add(
        project.database, project.key, revised, "revised", work.job.person, report, version.learnt_until
    )
    work.notes.append(f"Model {made.number} has the new scheme, and is ready to be put to use.")


def _compare(project: Project, trained: Trained) -> Comparison | None:
    """Judge both models on documents that were decided here after the current one was made.

    The current model classifies them unseen; the new one's held-out decisions stand for it.
    """
    version, model, _ = project.current
    sql = (
        "SELECT id FROM decisions JOIN items ON items.key = document WHERE decisions.project = ? "
        "AND decisions.key > ? AND previous IS NULL AND undone_at IS NULL AND (kind != 'import' OR ?)"
    )
    # Imported labels may be the very corpus that a model from a file was trained on.
    imports_unseen = version.origin == "retrained"
    unseen = {id_ for (id_,) in project.database.rows(sql, project.key, version.learnt_until, imports_unseen)}
    held_out, corpus = trained.held_out, trained.corpus
    places = np.flatnonzero([corpus[row].id in unseen for row in held_out.rows.tolist()])[-_MOST_COMPARED:]
    if len(places) < versions.FEWEST_COMPARED:
        return None
    positions, width = model.scheme.positions, held_out.labels.width
    results = track(model.stream(corpus.take(held_out.rows[places].tolist())), "Comparing", len(places))
    current = Rows.from_lists(
        [sorted(positions[id_] for id_ in each.assigned) for each in results], width
    ).scipy()
    truth = held_out.labels.take(places).scipy()
    candidate = held_out.decisions.assigned_rows(width).take(places).scipy()
    lead = difference_intervals(truth, candidate, current).micro
    return Comparison(len(places), metrics.micro(truth, current).f, metrics.micro(truth, candidate).f, *lead)


def _warnings(new: Report, old: Report) -> list[str]:
    warnings = []
    if new.documents < _LEAST_SHARE * old.documents:
        warnings.append(
            f"It learnt from {new.documents:,} documents, and the model in use from {old.documents:,}. "
            "Import the filed corpus and retrain."
        )
    if new.rubrics_with_examples < _LEAST_SHARE * old.rubrics_with_examples:
        warnings.append(
            f"It has examples of {new.rubrics_with_examples:,} rubrics, "
            f"and the model in use of {old.rubrics_with_examples:,}."
        )
    if new.comparison and new.comparison.high < 0:
        warnings.append("It does worse on the documents that were decided here.")
    proven = new.comparison and new.comparison.low > 0
    if not proven and old.micro_f1 is not None and (new.micro_f1 or 0) < old.micro_f1 - _ESTIMATE_SLACK:
        warnings.append("Its held-out estimate is lower than that of the model in use.")
    return warnings


def _weakest(trained: Trained) -> list[RubricFigures]:
    labels = trained.held_out.labels
    assigned = trained.held_out.decisions.assigned_rows(labels.width)
    counts = metrics.count(labels.scipy(), assigned.scipy(), axis=0)
    columns = (np.asarray(each, int).tolist() for each in (counts.right, counts.assigned, counts.true))
    return quality.weakest(
        RubricFigures(id_, right, given - right, true - right)
        for id_, right, given, true in zip(trained.model.scheme.ids, *columns, strict=True)
    )


def _audit(trained: Trained) -> list[findings.Finding]:
    if not can_judge(trained):
        return []
    return [
        findings.Finding(0, each.id, each.rubric, each.kind, each.score, each.reason)
        for each in audit_trained(trained).findings
    ]
