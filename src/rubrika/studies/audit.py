"""The audit of a corpus's labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
import numpy as np

from rubrika.corpus.corpus import Corpus
from rubrika.executor import Executor
from rubrika.files import StrPath
from rubrika.model.recipe import Recipe
from rubrika.model.recipe_files import read_recipe
from rubrika.model.training import Trained, fit
from rubrika.scheme.scheme import Scheme


class Finding(msgspec.Struct, frozen=True):
    id: str
    rubric: str
    kind: Literal["missing", "wrong"]
    score: float
    reason: str


@dataclass(frozen=True)
class Audit:
    findings: list[Finding]


def audit(
    corpus: Corpus,
    scheme: Scheme | None = None,
    *,
    recipe: Recipe | StrPath | Mapping[str, Any] = "default",
    settings: Mapping[str, Any] | None = None,
    language: str | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> Audit:
    return audit_trained(
        fit(corpus, scheme, read_recipe(recipe, settings), language, executor or Executor(threads))
    )


def audit_trained(trained: Trained) -> Audit:
    held_out, ids = trained.held_out, trained.model.scheme.ids
    labels, scores = held_out.labels, held_out.decisions.probability_rows(len(ids))
    wrong = labels.with_values(1 - scores.at_cells(labels.starts, labels.columns))
    missing = scores.where(labels.locate_cells(scores.starts, scores.columns) < 0)
    findings = []
    kinds: dict[Literal["missing", "wrong"], Any] = {"wrong": wrong, "missing": missing}
    for kind, cells in kinds.items():
        rows = cells.row_of_each_cell()
        for cell in np.flatnonzero(cells.values > 0.8):
            score = float(cells.values[cell])
            reason = f"Held out, it scores {score if kind == 'missing' else 1 - score:.0%}."
            findings.append(
                Finding(held_out.training.ids[rows[cell]], ids[cells.columns[cell]], kind, score, reason)
            )
    return Audit(sorted(findings, key=lambda finding: -finding.score))
