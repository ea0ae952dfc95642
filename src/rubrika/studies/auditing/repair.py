"""Correcting the most suspect labels, in rounds, for as long as that makes a better model."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rubrika._util.wording import counted
from rubrika.corpus.arguments import as_corpus
from rubrika.corpus.corpus import Corpus, Document
from rubrika.executor import Executor
from rubrika.kernels.rows import Rows
from rubrika.model.training.fitting import Trained, fit
from rubrika.progress import track
from rubrika.quality import metrics
from rubrika.scheme.labels import resolve_labels
from rubrika.studies.audit import Audit, can_judge
from rubrika.studies.auditing.suspects import find_suspects

CHANGES_FIELD = "repair"
"""The metadata that says what was changed in a document."""
_SURE, _LEAST_REPLACEMENT = 0.85, 0.5
_LIKELY, _SURE_REPLACEMENT = 0.5, 0.9
"""A likely wrong label is sure too if another rubric plainly belongs in its place."""
_MOST_ROUNDS = 5

Filings = dict[int, frozenset[int]]
"""For rows of the audited corpus, positions in the scheme."""


class Change(NamedTuple):
    id: str
    removed: list[str]
    added: list[str]


class Round(NamedTuple):
    documents: int
    """How many documents it changed."""
    before: float
    after: float
    kept: bool


@dataclass(frozen=True, repr=False)
class Repair:
    corpus: Corpus
    """Every document of the original, in its order."""
    changes: list[Change]
    rounds: list[Round]

    def __repr__(self) -> str:
        return f"<Repair of {counted(len(self.changes), 'document')}>"

    def lines(self) -> list[str]:
        lines = [
            f"Round {number}: {counted(step.documents, 'document')} changed, held-out micro-F1 from "
            f"{step.before:.2%} to {step.after:.2%}: {'kept' if step.kept else 'undone'}."
            for number, step in enumerate(self.rounds, 1)
        ]
        return lines or ["No finding is sure enough to repair."]


def repair(
    corpus: Corpus | Any, audit: Audit, executor: Executor | None = None, **read_options: Any
) -> Repair:
    """Return a corrected copy of the corpus that `audit` was made from.

    Each round is judged against the labels as first filed. Against the corrected ones any change that
    the model proposed would look like a gain.
    """
    if not isinstance(corpus, Corpus):
        audited, read = {(one.id, one.text): one for one in audit.corpus}, as_corpus(corpus, **read_options)
        corpus = Corpus([audited.get((one.id, one.text), one) for one in read], read.scheme)
    first = current = audit.trained
    model, speller = first.model, _Speller(first)
    filings: Filings = {}
    rounds: list[Round] = []
    for _ in track(range(_MOST_ROUNDS if can_judge(first) else 0), "Repairing"):
        if not (proposed := _propose(current)):
            break
        documents = speller.refiled(filings | proposed)
        revised = Corpus([documents.get(row, document) for row, document in enumerate(first.corpus)])
        attempt = fit(revised, model.scheme, model.recipe, model.language, executor or Executor())
        before, after = (_quality(trained, first.held_out.labels) for trained in (current, attempt))
        rounds.append(Round(len(proposed), before, after, after >= before))
        if after >= before:
            current, filings = attempt, filings | proposed
        if after <= before:
            break

    changes, replacements = [], {}
    for row, document in sorted(speller.refiled(filings).items()):
        was, now = speller.rubrics_of(first.corpus[row]), speller.rubrics_of(document)
        if was != now:
            changes.append(change := Change(document.id, sorted(was - now), sorted(now - was)))
            told = [f"removed {id_}" for id_ in change.removed] + [f"added {id_}" for id_ in change.added]
            metadata = document.metadata | {CHANGES_FIELD: "; ".join(told)}
            replacements[id(first.corpus[row])] = msgspec.structs.replace(document, metadata=metadata)
    copy = Corpus([replacements.get(id(document), document) for document in corpus], corpus.scheme)
    return Repair(copy, changes, rounds)


def _quality(trained: Trained, labels: Rows) -> float:
    return metrics.micro(labels.scipy(), trained.held_out.decisions.assigned_rows(labels.width).scipy()).f


def _propose(trained: Trained) -> Filings:
    """No document is left without a rubric, and where each has exactly one, that stays so."""
    held_out, single = trained.held_out, trained.model.summary.single_label
    suspects, filings = find_suspects(trained, _LIKELY), {}
    displaced = suspects.wrong & (suspects.rival_probabilities >= _SURE_REPLACEMENT)
    suspects = suspects.take(displaced | (suspects.scores >= _SURE))
    for place in np.unique(suspects.rows).tolist():
        own = suspects.take(suspects.rows == place)
        old = frozenset(held_out.labels.row(place)[0].tolist())
        new = old - set(own.rubrics[own.wrong].tolist())
        if new != old and own.rival_probabilities[0] >= _LEAST_REPLACEMENT:
            new |= {int(own.rivals[0])}
        new |= set(own.rubrics[~own.wrong].tolist())
        if single and len(new) > 1:
            new = frozenset({int(own.rivals[0])})
        if new and new != old:
            filings[int(held_out.rows[place])] = new
    return filings


class _Speller:
    """Keeps the labels that stay as they were typed, and spells a new one as the corpus mostly does."""

    def __init__(self, trained: Trained) -> None:
        self._corpus, self._ids = trained.corpus, trained.model.scheme.ids
        self._meanings = resolve_labels(
            trained.model.scheme, self._corpus.labels(), trained.model.language
        ).rubrics
        self._meanings = defaultdict(list, self._meanings)
        self._spellings = {
            self._meanings[label][0]: label
            for label, _ in reversed(Counter(self._corpus.labels()).most_common())
            if len(self._meanings[label]) == 1
        }

    def rubrics_of(self, document: Document) -> set[str]:
        return {id_ for label in document.labels or () for id_ in self._meanings[label]}

    def refiled(self, filings: Filings) -> dict[int, Document]:
        documents = {}
        for row, positions in filings.items():
            document, wanted = self._corpus[row], {self._ids[position] for position in positions}
            kept = [label for label in document.labels or () if wanted.issuperset(self._meanings[label])]
            for id_ in sorted(wanted.difference(*(self._meanings[label] for label in kept))):
                kept.append(self._spellings.get(id_, id_))
                self._meanings[kept[-1]] = [id_]
            documents[row] = msgspec.structs.replace(document, labels=tuple(kept))
        return documents
