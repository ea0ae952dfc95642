"""A new model from the decided documents. A person must put it to use."""

import dataclasses
from collections.abc import Iterator
from itertools import chain

import numpy as np
from msgspec.structs import replace

from rubrika.corpus.corpus import Corpus
from rubrika.desk import quality
from rubrika.desk.errors import DeskError
from rubrika.desk.jobs.work import Work
from rubrika.desk.store import decisions, documents, findings, versions
from rubrika.desk.store.project import Project
from rubrika.desk.store.versions import Comparison, Report, RubricFigures, Version
from rubrika.executor import Executor
from rubrika.kernels.rows import Rows
from rubrika.model.model import Model
from rubrika.model.recipes.recipe import Recipe
from rubrika.model.training.fitting import Trained, fit
from rubrika.progress import track
from rubrika.quality import metrics
from rubrika.quality.intervals import difference_intervals
from rubrika.studies.audit import audit_trained, can_judge

_MOST_COMPARED, _MOST_UNFILED = 10_000, 4000
_TAUGHT = "model_labels != '[]'"
_LEAST_SHARE = 0.95
"""A model that has learnt from less than this share of the current one's documents or rubrics is suspect."""
_ESTIMATE_SLACK = 0.03


def retrain(work: Work) -> None:
    project = work.project
    project.refresh()
    model = project.current.model
    if not documents.tallies(project)["decided"] and not any(_undecided(project, _TAUGHT, 1)):
        raise DeskError("No document is decided yet. Import the filed corpus, or review some documents.")
    # A model of an earlier release spelt out every word. Its successors need not.
    recipe = dataclasses.replace(model.recipe, analyser=replace(model.recipe.analyser, private=True))
    made, _ = train(work, recipe, model.language)
    work.notes.append(f"Model {made.number} is ready to be compared and put to use.")


def train(work: Work, recipe: Recipe, language: str | None) -> tuple[Version, Model]:
    """Learn from what people decided, and store the model. What a model filed is no evidence."""
    project = work.project
    work.advance("Reading the decisions", 0, None)
    learnt_until = decisions.latest(project)
    trained = fit(_corpus(project), project.rubrics.scheme, recipe, language, Executor())
    report = replace(
        versions.describe(trained.model), notes=trained.model.summary.notes, weakest=_weakest(trained)
    )
    if project.has_model:
        version, model, _ = project.current
        report.made_from, report.comparison = version.number, _compare(project, trained)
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
    return made, trained.model


def _corpus(project: Project) -> Corpus:
    """The decided documents, those with a language model's labels, and a sample of the others."""
    decided = documents.select(project, "status = 'decided' AND error IS NULL ORDER BY key")
    taught, unfiled = _undecided(project, _TAUGHT), _undecided(project, f"NOT {_TAUGHT}", _MOST_UNFILED)
    return Corpus([stored.example() for stored in chain(decided, taught, unfiled)])


def _undecided(project: Project, condition: str, most: int = -1) -> Iterator[documents.Stored]:
    keys = (
        "SELECT document FROM filings WHERE project = ? AND status IN ('filed', 'review', 'out_of_domain') "
        f"AND {condition} ORDER BY lot LIMIT ?"
    )
    return documents.select(project, f"key IN ({keys}) ORDER BY key", project.key, most)


def _compare(project: Project, trained: Trained) -> Comparison | None:
    """Judge both models on documents that were decided here after the current one was made.

    The current model classifies them unseen; the new one's held-out decisions stand for it.
    """
    version, model, _ = project.current
    sql = (
        "SELECT id FROM decisions JOIN items ON items.key = document WHERE decisions.project = ? "
        "AND decisions.key > ? AND previous IS NULL AND undone_at IS NULL "
        "AND kind != 'ruling' AND (kind != 'import' OR ?)"
    )
    # Imported labels may be the very corpus that a model from a file was trained on.
    imports_unseen = version.origin == "retrained"
    unseen = {id_ for (id_,) in project.database.rows(sql, project.key, version.learnt_until, imports_unseen)}
    held_out, corpus = trained.held_out, trained.corpus
    places = np.flatnonzero([corpus[row].id in unseen for row in held_out.rows.tolist()])[-_MOST_COMPARED:]
    if len(places) < versions.FEWEST_COMPARED:
        return None
    positions, width = trained.model.scheme.positions, held_out.labels.width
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
