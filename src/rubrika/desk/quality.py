"""How well the models have filed, as people's decisions show it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from math import ceil
from sqlite3 import Row
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
from scipy.special import betaincinv

from rubrika.desk.store import decisions, documents
from rubrika.desk.store.project import Project
from rubrika.desk.store.queue import SAMPLED
from rubrika.desk.store.versions import RubricFigures
from rubrika.kernels.arrays import Array

RECENT_CHECKS, RECENT_REVIEWS = 5000, 2000
"""How many of the latest decisions the precision comes from, and the weakest rubrics."""
WEAKEST = 10
_FEWEST_CASES = 3
_FEWEST_FOR_A_GUESS = 20
_TAIL = 0.025

Verdict = Literal[
    "no_promise", "out_of_reach", "kept", "broken", "check_more", "sample_too_small", "too_close"
]


class Observed(msgspec.Struct):
    """The precision of the filed headings in the checked sample."""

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
    verdict: Verdict
    """What the sample says of that promise."""
    observed: Observed | None
    """Over what the model in use has filed under that promise."""
    observed_by_kind: dict[str, Observed]
    """The same for headings in wholly filed `documents`, single `headings`, and `broader` ones."""
    observed_by_model: dict[int, Observed]
    unchecked: int
    """How many documents of its sample wait in the queue."""
    needed: int | None
    """About how many checked documents a verdict takes; null if no practical number would do."""
    weakest: list[RubricFigures]
    """The rubrics on which reviewers most often differ from the model."""


class _Check(NamedTuple):
    """The filed headings of one kind in one document of the sample."""

    document: int
    model: int
    promise: float | None
    kind: str
    right: int
    filed: int


def measure(project: Project, sample: float) -> Quality:
    database, (version, model, _) = project.database, project.current
    sql = "SELECT model_status, count(*) FROM filings WHERE project = ? AND model IS NOT NULL GROUP BY 1"
    said = Counter(database.pairs(sql, project.key))
    del said["unreadable"]
    promise, checks = model.recipe.policy.precision, _checks(project)
    own = [each for each in checks if (each.model, each.promise) == (version.number, promise)]
    observed = _observed(own) if own else None
    sql = f"SELECT count(*) FROM filings WHERE project = ? AND {SAMPLED} AND model = ? AND promise IS ?"
    unchecked = database.value(sql, project.key, sample, version.key, promise)
    needed = _needed(observed, promise) if promise else None
    verdict: Verdict
    if promise is None:
        verdict = "no_promise"
    elif observed and not observed.low < promise <= observed.high:
        verdict = "kept" if observed.low >= promise else "broken"
    elif not (observed or unchecked or model.filing.headings):
        verdict = "out_of_reach"
    elif needed is None:
        verdict = "too_close"
    else:
        enough = needed <= unchecked + (observed.documents if observed else 0)
        verdict = "check_more" if enough else "sample_too_small"
    return Quality(
        statuses=dict(documents.tallies(project)),
        classified=dict(said),
        share_filed=said["filed"] / said.total() if said else None,
        promise=promise,
        verdict=verdict,
        observed=observed,
        observed_by_kind=_observed_by(own, "kind"),
        observed_by_model=_observed_by(checks, "model"),
        unchecked=unchecked,
        needed=needed,
        weakest=weakest(_by_rubric(project)),
    )


def sufficient_sample(project: Project, quality: Quality, sample: float) -> float | None:
    """Return the share that would give the sample the `needed` documents, or None if too few are filed."""
    lacking = (
        (quality.needed or 0) - quality.unchecked - (quality.observed.documents if quality.observed else 0)
    )
    lot = project.database.value(
        f"SELECT lot FROM filings WHERE project = ? AND {SAMPLED} AND lot >= ? "
        "AND model = ? AND promise IS ? ORDER BY lot LIMIT 1 OFFSET ?",
        *(project.key, 1, sample, project.current.version.key, quality.promise, max(lacking - 1, 0)),
    )
    return None if lot is None else min(ceil(100 * lot) / 100, 1)


def weakest(figures: Iterable[RubricFigures]) -> list[RubricFigures]:
    """Return the rubrics with the lowest F1, giving one with few cases the benefit of the doubt."""
    doubtful = [
        each for each in figures if each.f1 < 1 and each.right + each.wrong + each.missed >= _FEWEST_CASES
    ]
    doubtful.sort(
        key=lambda each: ((each.right + 1) / (each.right + 1 + (each.wrong + each.missed) / 2), each.id)
    )
    return sorted(doubtful[:WEAKEST], key=lambda each: each.f1)


def _standing(project: Project, columns: str, condition: str, most: int) -> list[Row]:
    """Return columns of the latest decisions that still stand."""
    return project.database.rows(
        f"SELECT {columns} FROM decisions CROSS JOIN filings USING (project, document) "
        f"WHERE project = ? AND {condition} AND decision = key ORDER BY key DESC LIMIT ?",
        *(project.key, most),
    )


def _reader(project: Project) -> Callable[[str], frozenset[str]]:
    """Return what turns a stored list into today's rubrics."""
    rubrics, decode = project.rubrics, msgspec.json.Decoder(frozenset[str]).decode
    merged = frozenset(rubrics.merged)
    return lambda stored: ids if merged.isdisjoint(ids := decode(stored)) else frozenset(rubrics.current(ids))


def _checks(project: Project) -> list[_Check]:
    read, checks = _reader(project), []
    lineage = cache(lambda id_: decisions.with_ancestors(project, [id_]))
    numbers = project.database.pairs("SELECT key, number FROM models WHERE project = ?", project.key)
    columns = "document, decisions.model, decisions.promise, model_status, accepted, filed, decisions.broader"
    for document, model, promise, status, *lists in _standing(project, columns, "sampled", RECENT_CHECKS):
        accepted, filed, broader = map(read, lists)
        if filed:
            kind = "documents" if status == "filed" else "headings"
            checks.append(_Check(document, numbers[model], promise, kind, len(filed & accepted), len(filed)))
        if broader:
            right = len(broader & set().union(*map(lineage, accepted)))
            checks.append(_Check(document, numbers[model], promise, "broader", right, len(broader)))
    return checks


def _observed_by(checks: list[_Check], field: str) -> dict[Any, Observed]:
    groups = defaultdict(list)
    for check in checks:
        groups[getattr(check, field)].append(check)
    return {value: _observed(group) for value, group in groups.items()}


def _observed(checks: list[_Check]) -> Observed:
    right, filed = sum(each.right for each in checks), sum(each.filed for each in checks)
    low, high = map(float, _interval(np.array(right), np.array(filed)))
    return Observed(len({each.document for each in checks}), filed, right / filed, low, high)


def _interval(right: Array, filed: Array) -> tuple[Array, Array]:
    """Clopper and Pearson's interval."""
    wrong = filed - right
    low = np.where(right > 0, betaincinv(right, wrong + 1, _TAIL), 0)
    return low, np.where(wrong > 0, betaincinv(right + 1, wrong, 1 - _TAIL), 1)


def _needed(observed: Observed | None, promise: float) -> int | None:
    """Return the size at which the interval would leave the promise, if the precision stayed as it seems."""
    precision, each, checked = (1 + promise) / 2, 1.0, 0
    if observed:
        each, checked = observed.assignments / observed.documents, observed.documents
        precision = observed.precision if observed.assignments >= _FEWEST_FOR_A_GUESS else precision
    sizes = np.unique(np.geomspace(checked + 1, max(RECENT_CHECKS, checked + 1), 100).round())
    low, high = _interval(precision * each * sizes, each * sizes)
    return next(map(int, sizes[(low >= promise) | (high < promise)]), None)


def _by_rubric(project: Project) -> list[RubricFigures]:
    read = _reader(project)
    rows = _standing(project, "proposed, accepted", "proposed IS NOT NULL", RECENT_REVIEWS)
    pairs = [(read(proposed), read(accepted)) for proposed, accepted in rows]
    right = Counter(id_ for proposed, accepted in pairs for id_ in proposed & accepted)
    wrong = Counter(id_ for proposed, accepted in pairs for id_ in proposed - accepted)
    missed = Counter(id_ for proposed, accepted in pairs for id_ in accepted - proposed)
    return [RubricFigures(id_, right[id_], wrong[id_], missed[id_]) for id_ in wrong.keys() | missed.keys()]
