"""The page that `train --report` writes."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from rubrika._util.files import StrPath
from rubrika._util.wording import counted
from rubrika.model.training.fitting import Trained
from rubrika.quality.ranked_metrics import Rankings
from rubrika.studies.evaluation import RANKED
from rubrika.studies.measuring.outcomes import Outcomes
from rubrika.studies.reports.page import Figure, interval, write_page
from rubrika.studies.reports.quality import describe_quality


def write_training_report(trained: Trained, path: StrPath) -> None:
    """Write one HTML page on the model's held-out quality. It quotes the openings of some documents."""
    summary = trained.model.summary
    subtitle = (
        f"{counted(summary.documents, 'document')}, {counted(summary.rubrics, 'rubric')}, "
        f"language {summary.language}, recipe {summary.recipe}."
    )
    figures, notes = [], summary.lines()[1:]
    if estimate := summary.estimate:
        notes = [*summary.notes, *summary.policy_lines()]
        figures = [
            Figure("Micro-F1", f"{estimate.micro_f1:.1%}", interval(*estimate.interval)),
            Figure("Macro-F1", f"{estimate.macro_f1:.1%}", "mean over rubrics"),
            Figure("Precision", f"{estimate.precision:.1%}", "assignments that are right"),
            Figure("Recall", f"{estimate.recall:.1%}", "labels that are found"),
        ]
        if estimate.held_out:
            filing = trained.model.filing
            figures.append(
                Figure("Filed", f"{filing.headings:.1%}", f"of labels, {filing.documents:.1%} of documents")
            )
            subtitle += " Each document was scored without itself or its near-copies."
        else:
            notes.insert(0, "The documents were scored after they were learnt, which flatters every figure.")
    quality = held_out_quality(trained)
    write_page(
        "page.html",
        path,
        title="Training report",
        subtitle=subtitle,
        figures=figures,
        notes=notes,
        quality=quality,
    )


def held_out_quality(trained: Trained) -> dict[str, Any] | None:
    """Return what quality.html shows of a training, or None if the documents are too few."""
    model = trained.model
    if model.summary.estimate is None:
        return None
    return describe_quality(
        _held_out_outcomes(trained),
        model.trade_off,
        model.rubric_sizes,
        model.language,
    )


def _held_out_outcomes(trained: Trained) -> Outcomes:
    held_out, scheme = trained.held_out, trained.model.scheme
    decisions, shape = held_out.decisions, (len(held_out.rows), len(scheme))
    best = np.arange(decisions.rubrics.shape[1]) < RANKED
    listed = np.nonzero(decisions.assigned | (best & (decisions.probabilities > 0)))
    scores = decisions.probabilities[listed].astype(np.float64)
    return Outcomes(
        corpus=trained.corpus.take(held_out.rows),
        scheme=scheme,
        rubric_ids=scheme.ids,
        truth=csr_array(held_out.labels.scipy(), dtype=bool),
        assigned=csr_array(decisions.assigned_rows(len(scheme)).scipy(), dtype=bool),
        rankings=Rankings(listed[0], decisions.rubrics[listed].astype(np.int64), scores, shape),
        statuses=np.full(len(decisions), ""),
        notes=[],
        filed=csr_array(shape, dtype=bool),
        broader=csr_array(shape, dtype=bool),
    )
