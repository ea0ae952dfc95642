"""How well a model, or any set of results, files documents whose labels are known."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import numpy as np
from scipy.sparse import csr_array, hstack

from rubrika._util.wording import counted
from rubrika.corpus.arguments import as_corpus, labelled, split_options
from rubrika.corpus.corpus import Corpus
from rubrika.errors import InputError, RecipeError
from rubrika.executor import Executor
from rubrika.kernels.rows import Rows
from rubrika.policy.results import Result, Status
from rubrika.progress import track
from rubrika.quality import metrics, ranked_metrics
from rubrika.quality.intervals import Interval, f_intervals
from rubrika.quality.metrics import Quality
from rubrika.scheme.reading import as_scheme
from rubrika.scheme.scheme import Scheme
from rubrika.studies.measuring.groups import GroupQuality, field_values, quality_by_value
from rubrika.studies.measuring.outcomes import Outcomes, match_results

if TYPE_CHECKING:
    from rubrika.model.model import Model

RANKED = 20
"""How many of each document's best rubrics the ranked measures see, besides the assigned ones."""
DEPTHS = (1, 3, 5, 10)
_WIDEST_BETA = 1000


class RubricQuality(NamedTuple):
    id: str
    name: str
    true: int
    assigned: int
    right: int
    precision: float
    recall: float
    f: float


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation:
    """Every measure, from 0 to 1. Each `f` uses `beta`; docs/reference/measures.md has the definitions."""

    documents: int
    rubrics: int
    """How many rubrics the documents have; the macro average is over these."""
    micro_f1: float
    macro_f1: float
    beta: float
    micro: Quality
    macro: Quality
    per_document: Quality
    hierarchical: Quality | None
    """None for a flat scheme."""
    micro_interval: Interval
    macro_interval: Interval
    break_even: float
    fallout: float
    error_rate: float
    precision_at: dict[int, float]
    ndcg_at: dict[int, float]
    f1_at_5: float
    calibration_error: float | None
    unassigned: float
    statuses: dict[str, float]
    within_filed: Quality | None
    """Pooled over the documents whose status is `filed`; None if there are none."""
    filed_headings: Quality | None
    """Pooled over the headings that need no person. Its recall is the share of all labels that are filed."""
    broader_precision: float | None
    """The share of the broader rubrics that are, or stand above, a true one."""
    by: str | None
    groups: list[GroupQuality]
    """The figures for each value of the field `by`."""
    by_rubric: list[RubricQuality]
    """Each rubric that is true or assigned somewhere, commonest first."""
    notes: list[str]
    outcomes: Outcomes = field(compare=False)

    def __repr__(self) -> str:
        figures = f"micro-F1 {self.micro_f1:.1%}, macro-F1 {self.macro_f1:.1%}"
        return f"<Evaluation of {self.documents:,} documents: {figures}>"

    def _repr_html_(self) -> str:
        from rubrika.studies.notebook import evaluation_html

        return evaluation_html(self)

    def to_frame(self, by: str = "rubric", library: str | None = None) -> Any:
        """Return a frame of the kind evaluated, by "rubric", or by "document" with its index."""
        from rubrika.studies.notebook import evaluation_frame

        return evaluation_frame(self, by, library)

    def to_dict(self, by_rubric: bool = False) -> dict[str, Any]:
        """Return what `evaluate --json` prints."""
        left_out = {"outcomes"} if by_rubric else {"outcomes", "by_rubric"}
        left_out |= set() if self.by else {"by", "groups"}
        return {
            item.name: _plain(getattr(self, item.name)) for item in fields(self) if item.name not in left_out
        }


def evaluate(
    model: "Model",
    corpus: Corpus | Any,
    beta: float | Any = 1.0,
    executor: Executor | None = None,
    by: str | None = None,
    **options: Any,
) -> Evaluation:
    """Classify the corpus and compare the results with the labels that people gave its documents.

    `by` names a field of the metadata to split the figures by. `options` are those of `Model.with_options`,
    and for a file or frame those of `read_corpus`. As in `train`, texts may be followed by their labels.
    """
    labels = options.pop("labels", None)
    if not isinstance(beta, int | float | np.number):
        labels, beta = beta, 1.0
    _check_beta(beta := float(beta))
    reading, options = split_options(options)
    if labels is not None:
        corpus, reading = labelled(corpus, labels, **reading), {"label_columns": "labels"}
    model, given = model.with_options(**options), as_corpus(corpus, model.scheme, **reading)
    corpus = given.with_text()
    results = track(model.stream(corpus, top=RANKED, executor=executor), "Evaluating", len(corpus))
    outcomes = match_results(results, corpus, model.scheme, model.language)
    if blank := len(given.filed()) - len(corpus.filed()):
        outcomes.notes.append(f"Left out {counted(blank, 'document')} with labels but no text.")
    return _measure(_within_scope(outcomes, model), beta, model.language, by)


def score_results(
    results: Iterable[Result],
    corpus: Corpus | Any,
    scheme: Scheme | Any,
    beta: float = 1.0,
    language: str | None = None,
    by: str | None = None,
    **read_options: Any,
) -> Evaluation:
    """Compare results, whoever made them, with the labels that people gave the corpus's documents."""
    _check_beta(beta)
    if (scheme := as_scheme(scheme)) is None:
        raise InputError("Scoring needs the scheme of the results. Give it, or `model.scheme`.")
    outcomes = match_results(results, as_corpus(corpus, scheme, **read_options), scheme, language)
    return _measure(outcomes, beta, language, by)


def _check_beta(beta: float) -> None:
    if not 1 / _WIDEST_BETA <= beta <= _WIDEST_BETA:
        raise RecipeError(
            f"Beta must be from {1 / _WIDEST_BETA} to {_WIDEST_BETA}, not {beta:g}. "
            "Use 2 to favour recall, or 0.5 to favour precision."
        )


def _within_scope(outcomes: Outcomes, model: "Model") -> Outcomes:
    """Ask of the results only what the policy lets them have: its level, and the rubrics that it allows."""
    settings, known = model.recipe.policy, len(model.scheme)
    if not (settings.level or settings.within or settings.never_suggest):
        return outcomes
    truth = model.policy.scope.labels(Rows.from_scipy(outcomes.truth[:, :known])).scipy().astype(bool)
    unknown = outcomes.truth[:, known:] * (not settings.within)
    truth = csr_array(hstack([truth, unknown]), dtype=bool)
    truth.eliminate_zeros()
    note = "The labels were cut to the level and the rubrics that the model may suggest."
    return replace(outcomes, truth=truth, notes=[*outcomes.notes, note])


def _measure(outcomes: Outcomes, beta: float, language: str | None, by: str | None) -> Evaluation:
    scheme, notes = outcomes.scheme, outcomes.notes
    groups = [] if by is None else quality_by_value(outcomes, field_values(outcomes.corpus, by, notes), beta)
    truth, assigned, rankings = outcomes.truth, outcomes.assigned, outcomes.rankings
    intervals = f_intervals(truth, assigned, beta)
    filed = np.flatnonzero(outcomes.statuses == "filed")
    is_flat = not any(rubric.parents for rubric in scheme)
    in_use = outcomes.rubrics_in_use()
    return Evaluation(
        documents=len(outcomes.corpus),
        rubrics=len(np.unique(truth.indices)),
        micro_f1=metrics.micro(truth, assigned).f,
        macro_f1=metrics.macro(truth, assigned).f,
        beta=beta,
        micro=metrics.micro(truth, assigned, beta),
        macro=metrics.macro(truth, assigned, beta),
        per_document=metrics.per_document(truth, assigned, beta),
        hierarchical=None if is_flat else metrics.hierarchical(truth, assigned, outcomes.lineage(), beta),
        micro_interval=intervals.micro,
        macro_interval=intervals.macro,
        break_even=ranked_metrics.break_even(truth, rankings),
        fallout=metrics.fallout(truth, assigned, in_use),
        error_rate=metrics.error_rate(truth, assigned, in_use),
        precision_at={k: ranked_metrics.precision_at(truth, rankings, k) for k in DEPTHS},
        ndcg_at={k: ranked_metrics.ndcg_at(truth, rankings, k) for k in DEPTHS},
        f1_at_5=ranked_metrics.f1_at(truth, rankings, 5),
        calibration_error=ranked_metrics.calibration_error(truth, rankings),
        unassigned=metrics.unassigned_share(assigned),
        statuses={status: float(np.mean(outcomes.statuses == status)) for status in get_args(Status)},
        within_filed=metrics.micro(truth[filed], assigned[filed], beta) if len(filed) else None,
        filed_headings=metrics.micro(truth, outcomes.filed, beta) if outcomes.filed.nnz else None,
        broader_precision=_broader_precision(outcomes),
        by=by,
        groups=groups,
        by_rubric=quality_by_rubric(outcomes, beta, language),
        notes=outcomes.notes,
        outcomes=outcomes,
    )


def _broader_precision(outcomes: Outcomes) -> float | None:
    if not outcomes.broader.nnz:
        return None
    return metrics.micro(csr_array(outcomes.truth @ outcomes.lineage()), outcomes.broader).precision


def quality_by_rubric(outcomes: Outcomes, beta: float, language: str | None) -> list[RubricQuality]:
    """Return a row for each rubric that is true or assigned somewhere, commonest first."""
    counts = metrics.count(outcomes.truth, outcomes.assigned, axis=0)
    tallies, measures = np.array([counts.true, counts.assigned, counts.right]), counts.measures(beta)
    table = []
    for column in np.flatnonzero(counts.true + counts.assigned):
        id_ = outcomes.rubric_ids[column]
        name = outcomes.scheme[id_].name(language) if id_ in outcomes.scheme else id_
        table.append(RubricQuality(id_, name, *tallies[:, column].tolist(), *measures[:, column].tolist()))
    return sorted(table, key=lambda row: (-row.true, -row.assigned, row.id))


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value._asdict() if hasattr(value, "_asdict") else value
