"""How well the models have filed, as people's decisions show it."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from scipy.special import betaincinv

from rubrika.desk.store import documents
from rubrika.desk.store.project import Project
from rubrika.desk.store.versions import RubricFigures

RECENT = 5000
"""How many of the latest decisions the figures come from."""
WEAKEST = 10
_FEWEST_CASES = 3
_LEVEL = 0.95


class Observed(msgspec.Struct):
    """The precision in the checked sample of filed documents."""

    documents: int
    assignments: int
    precision: float
    low: float
    """`low` to `high` is a 95% interval."""
    high: float


class Quality(msgspec.Struct):
    statuses: dict[str, int]
    classified: dict[str, int]
    """The statuses that models gave to the documents that came without labels."""
    share_filed: float | None
    promise: float | None
    """The precision that the model in use promises."""
    observed: Observed | None
    """Over the models that made the same promise as the one in use."""
    observed_by_model: dict[int, Observed]
    weakest: list[RubricFigures]
    """The rubrics on which reviewers most often differ from the model."""


class _Judgement(NamedTuple):
    model: int
    promise: float | None
    proposed: set[str]
    accepted: set[str]


def measure(project: Project) -> Quality:
    sql = "SELECT model_status, count(*) FROM documents WHERE project = ? AND model IS NOT NULL GROUP BY 1"
    said = Counter(project.database.pairs(sql, project.key))
    del said["unreadable"]
    promise = project.current.version.report.promise
    sample = _judgements(project, "sampled")
    numbers = sorted({judgement.model for judgement in sample}, reverse=True)
    by_model = {number: _observed([each for each in sample if each.model == number]) for number in numbers}
    promised = [judgement for judgement in sample if judgement.promise == promise]
    return Quality(
        statuses=dict(documents.tallies(project)),
        classified=dict(said),
        share_filed=said["filed"] / said.total() if said else None,
        promise=promise,
        observed=_observed(promised) if promised else None,
        observed_by_model=by_model,
        weakest=weakest(_by_rubric(_judgements(project, "proposed IS NOT NULL"))),
    )


def weakest(figures: Iterable[RubricFigures]) -> list[RubricFigures]:
    """Return the rubrics with the lowest F1, giving one with few cases the benefit of the doubt."""
    doubtful = [
        each for each in figures if each.f1 < 1 and each.right + each.wrong + each.missed >= _FEWEST_CASES
    ]
    doubtful.sort(
        key=lambda each: ((each.right + 1) / (each.right + 1 + (each.wrong + each.missed) / 2), each.id)
    )
    return sorted(doubtful[:WEAKEST], key=lambda each: each.f1)


def _judgements(project: Project, condition: str) -> list[_Judgement]:
    rows = project.database.rows(
        "SELECT number, proposed, accepted FROM decisions CROSS JOIN documents ON documents.key = document "
        "CROSS JOIN models ON models.key = decisions.model "
        f"WHERE decisions.project = ? AND {condition} AND decision = decisions.key "
        "ORDER BY decisions.key DESC LIMIT ?",
        *(project.key, RECENT),
    )
    promises = project.database.pairs(
        "SELECT number, json_extract(report, '$.promise') FROM models WHERE project = ?", project.key
    )
    decode = msgspec.json.Decoder(set[str]).decode
    return [
        _Judgement(number, promises[number], decode(proposed), decode(accepted))
        for number, proposed, accepted in rows
    ]


def _observed(sample: list[_Judgement]) -> Observed:
    right = sum(len(each.proposed & each.accepted) for each in sample)
    assigned = sum(len(each.proposed) for each in sample)
    # Clopper and Pearson's interval.
    tail, wrong = (1 - _LEVEL) / 2, assigned - right
    low = float(betaincinv(right, wrong + 1, tail)) if right else 0.0
    high = float(betaincinv(right + 1, wrong, 1 - tail)) if wrong else 1.0
    return Observed(len(sample), assigned, right / (assigned or 1), low, high)


def _by_rubric(judgements: list[_Judgement]) -> list[RubricFigures]:
    right = Counter(id_ for each in judgements for id_ in each.proposed & each.accepted)
    wrong = Counter(id_ for each in judgements for id_ in each.proposed - each.accepted)
    missed = Counter(id_ for each in judgements for id_ in each.accepted - each.proposed)
    return [RubricFigures(id_, right[id_], wrong[id_], missed[id_]) for id_ in wrong.keys() | missed.keys()]
