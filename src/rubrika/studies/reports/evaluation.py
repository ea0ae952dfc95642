"""The page that `evaluate --report` writes."""

import numpy as np

from rubrika._util.files import StrPath
from rubrika._util.wording import counted
from rubrika.kernels.rows import Rows, starts_of
from rubrika.model.model import Model
from rubrika.policy.filing.curve import NEVER
from rubrika.policy.filing.scope import Scope
from rubrika.policy.filing.trial import Trial
from rubrika.policy.options import RunOptions
from rubrika.policy.other_subjects import Suspicion
from rubrika.policy.settings import PolicySettings
from rubrika.policy.trade_off import TradeOff
from rubrika.policy.validation_record import ValidationRecord
from rubrika.quality.metrics import Quality
from rubrika.studies.evaluation import Evaluation
from rubrika.studies.measuring.outcomes import Outcomes
from rubrika.studies.reports.page import Figure, interval, write_page
from rubrika.studies.reports.quality import describe_quality

_MOST_GROUPS = 200


def write_evaluation_report(evaluation: Evaluation, path: StrPath, model: Model | None = None) -> None:
    """Write one HTML page on an evaluation. It quotes the openings of some documents.

    The model adds its promise and the rubrics' sizes in training.
    """
    measure, sure = f"F{evaluation.beta:g}", evaluation.filed_headings
    figures = [
        Figure(f"Micro-{measure}", f"{evaluation.micro.f:.1%}", interval(*evaluation.micro_interval)),
        Figure(f"Macro-{measure}", f"{evaluation.macro.f:.1%}", interval(*evaluation.macro_interval)),
        Figure("Precision", f"{evaluation.micro.precision:.1%}", "assignments that are right"),
        Figure("Recall", f"{evaluation.micro.recall:.1%}", "labels that are found"),
        Figure("Headings filed", f"{sure.recall if sure else 0:.1%}", _with_precision(sure)),
        Figure(
            "Documents filed", f"{evaluation.statuses['filed']:.1%}", _with_precision(evaluation.within_filed)
        ),
    ]
    subtitle = f"{counted(evaluation.documents, 'document')} with {counted(evaluation.rubrics, 'rubric')}."
    notes = list(evaluation.notes)
    if outside := evaluation.statuses["out_of_domain"]:
        notes.append(f"Out of domain, with nothing assigned: {outside:.1%} of the documents.")
    if model and (estimate := model.summary.estimate):
        subtitle += f" Training estimated a micro-F1 of {estimate.micro_f1:.1%}."
    notes += model.summary.policy_lines() if model else []
    quality = describe_quality(
        evaluation.outcomes,
        _trade_off(evaluation.outcomes, model),
        model.rubric_sizes if model else None,
        model.language if model else None,
    )
    quality |= {"by": evaluation.by, "groups": evaluation.groups[:_MOST_GROUPS]}
    write_page(
        "page.html",
        path,
        title="Evaluation report",
        subtitle=subtitle,
        figures=figures,
        notes=notes,
        quality=quality,
    )


def _with_precision(quality: Quality | None) -> str:
    return f"with precision {quality.precision:.1%}" if quality else ""


def _trade_off(outcomes: Outcomes, model: Model | None) -> TradeOff | None:
    """Return what each promise would file if it rested on these documents."""
    rankings, (documents, width) = outcomes.rankings, outcomes.rankings.shape
    if not outcomes.assigned.nnz or rankings.scores.min() < 0 or rankings.scores.max() > 1:
        return None
    starts = starts_of(np.bincount(rankings.documents, minlength=documents))
    labels = Rows.from_scipy(outcomes.truth)
    record = ValidationRecord(
        Rows.of(starts, rankings.rubrics, rankings.scores, width),
        rankings.among(outcomes.assigned),
        labels,
        np.arange(documents),
        *Suspicion.none(documents),
    )
    settings, none = model.recipe.policy if model else PolicySettings(), np.zeros(width, bool)
    scope = Scope(RunOptions(), None, ~none, none, none, bool((labels.lengths == 1).all()))
    return Trial(record, scope, "weakest", settings.other_subjects, NEVER).trade_off(settings.precision)
