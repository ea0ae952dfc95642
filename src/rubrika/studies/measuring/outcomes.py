"""Results set against the labels of the same documents, as the matrices that the metrics take."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubrika._util.wording import counted, some
from rubrika.corpus.corpus import Corpus, Document
from rubrika.errors import InputError
from rubrika.policy.results import Result
from rubrika.quality.metrics import indicator
from rubrika.quality.ranked_metrics import Rankings
from rubrika.scheme.labels import Finder, resolve_labels
from rubrika.scheme.scheme import Scheme


@dataclass(frozen=True, repr=False, eq=False)
class Outcomes:
    """A row for each filed document, in the corpus's order."""

    corpus: Corpus
    scheme: Scheme
    rubric_ids: list[str]
    """The columns: the scheme's rubrics, then the labels and suggestions that it does not have."""
    truth: csr_array
    assigned: csr_array
    rankings: Rankings
    statuses: NDArray[np.str_]
    notes: list[str]
    filed: csr_array
    """The headings that need no person."""
    broader: csr_array

    def rubrics_in_use(self) -> int:
        return len(self.rubric_ids) - sum(rubric.retired for rubric in self.scheme)

    def lineage(self) -> csr_array:
        """Return, for each rubric that is true or assigned somewhere, itself and its ancestors."""
        scheme = self.scheme
        rows: list[Iterable[int]] = [()] * len(self.rubric_ids)
        for column in np.union1d(self.truth.indices, self.assigned.indices).tolist():
            above = scheme.ancestors(scheme.ids[column]) if column < len(scheme) else []
            rows[column] = [column, *(scheme.positions[id_] for id_ in above)]
        return indicator(rows, len(rows))


def match_results(
    results: Iterable[Result], corpus: Corpus, scheme: Scheme, language: str | None = None
) -> Outcomes:
    """Pair results with documents by id; where an id is repeated, in order. Results are read once."""
    filed = Corpus([one for one in corpus if _is_truth(one)], corpus.scheme, corpus.notes, corpus.source)
    model_labelled = sum(document.model_labelled for document in corpus)
    if model_labelled and not len(filed):
        raise InputError(
            "All the labels are a model's, which cannot measure another. Evaluate on people's labels."
        )
    if not len(filed):
        raise InputError(
            "No document has labels, so there is nothing to compare with. "
            "Evaluate on filed documents, or name the column of labels with --label-column."
        )
    columns = dict(scheme.positions)
    true_rubrics, notes = _resolve_truth(filed, scheme, language, columns)
    waiting = _rows_by_id(corpus)
    statuses = [""] * len(filed)
    rows, rubrics, scores, chosen = array("q"), array("q"), array("d"), array("b")
    strays = []
    sure: list[list[int]] = [[] for _ in filed]
    broader: list[list[int]] = [[] for _ in filed]
    for result in results:
        if not waiting.get(result.id):
            strays.append(result.id)
        elif (row := waiting[result.id].pop()) is not None:
            statuses[row] = result.status
            for suggestion in {suggestion.id: suggestion for suggestion in result.rubrics}.values():
                rows.append(row)
                rubrics.append(columns.setdefault(suggestion.id, len(columns)))
                scores.append(suggestion.score)
                chosen.append(suggestion.assigned)
                # Results of an earlier release say only whether the whole document is filed.
                if suggestion.filed or (suggestion.assigned and result.status == "filed"):
                    sure[row].append(rubrics[-1])
            broader[row] = [columns.setdefault(above.id, len(columns)) for above in result.broader]
    if missing := [repr(document.id) for document, status in zip(filed, statuses, strict=True) if not status]:
        raise InputError(
            f"There is no result for {counted(len(missing), 'filed document')}: {some(missing)}. "
            "Classify the same documents, under the same ids."
        )
    if model_labelled:
        notes.append(f"Left out {counted(model_labelled, 'document')} that a model labelled.")
    if unfiled := len(corpus) - len(filed) - model_labelled:
        notes.append(f"Left out {counted(unfiled, 'document')} with no labels.")
    if strays:
        notes.append(
            f"Left out {counted(len(strays), 'result')} with no document: {some(map(repr, strays))}."
        )

    shape = len(filed), len(columns)
    assigned = csr_array((np.asarray(chosen, bool), (np.asarray(rows), np.asarray(rubrics))), shape=shape)
    assigned.eliminate_zeros()
    truth = indicator(true_rubrics, len(columns))
    rankings = Rankings.from_pairs(rows, rubrics, scores, shape)
    unattended = (indicator(lists, len(columns)) for lists in (sure, broader))
    return Outcomes(
        filed, scheme, list(columns), truth, assigned, rankings, np.array(statuses), notes, *unattended
    )


def _is_truth(document: Document) -> bool:
    return document.labels is not None and not document.model_labelled


def _resolve_truth(
    filed: Corpus, scheme: Scheme, language: str | None, columns: dict[str, int]
) -> tuple[list[list[int]], list[str]]:
    """Return each document's true columns, and notes. An unknown label gets a column of its own."""
    rejoined = cache(Finder(scheme, language).rejoined)
    filings = [rejoined(tuple(document.labels or ())) for document in filed]
    resolution = resolve_labels(scheme, chain.from_iterable(filings), language)
    places = {label: [columns[id_] for id_ in ids] for label, ids in resolution.rubrics.items()}
    places |= {label: [columns.setdefault(label, len(columns))] for label in sorted(resolution.unknown)}
    notes = list(resolution.notes)
    if unknown := [repr(label) for label, _ in resolution.unknown.most_common()]:
        # The last note says that these were left out, which is true only of training.
        notes[-1:] = [
            f"Counted as missed {counted(len(unknown), 'label')} not in the scheme: {some(unknown)}."
        ]
    return [[column for label in labels for column in places[label]] for labels in filings], notes


def _rows_by_id(corpus: Corpus) -> dict[str, list[int | None]]:
    """Return, for each id, its documents' rows among the filed ones, last first; None if unfiled."""
    rows: dict[str, list[int | None]] = defaultdict(list)
    row = sum(map(_is_truth, corpus))
    for document in reversed(corpus.documents):
        row -= _is_truth(document)
        rows[document.id].append(row if _is_truth(document) else None)
    return rows
