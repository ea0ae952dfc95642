"""Finding cited terms in the documents as they were written."""

from itertools import chain, pairwise

import numpy as np

from rubrika.corpus.corpus import Document
from rubrika.experts.explanation import Contribution
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows, starts_of
from rubrika.model.explanation import _reasons
from rubrika.model.explanation.contributions import runs
from rubrika.policy.results import Cue
from rubrika.text.analysed import Analysed

Places = list[tuple[int, int]]

_MOST_PLACES = 100


class Quoter:
    """Turns terms of a block's documents into cues, with the documents' own wording and its places."""

    def __init__(self, block: list[Document], documents: Analysed) -> None:
        self._block, self._documents = block, documents
        self.repeats_words = documents.analyser.splits_compounds
        """Whether several terms may be quoted as one word."""
        texts = [documents.analyser.text_of(document) for document in block]
        self._text = "\n".join(texts)
        self._places = documents.analyser.places(self._text)[1]
        self._offsets = np.cumsum([0] + [len(text) + 1 for text in texts])
        self._lengths = np.array([len(document.full_text) for document in block])

    def phrases(self, rows: Array, phrases: Rows) -> tuple[list[str], list[Places]]:
        """Quote each row of terms from its document. One that is not there as a phrase gets no text."""
        documents = self._documents
        room = int(np.minimum(documents.lengths[rows], _MOST_PLACES).sum())
        starts, firsts = np.zeros(len(rows) + 1, np.int64), np.empty(room, np.int64)
        asked = rows.astype(np.int64), phrases.starts, phrases.columns.view(np.int32)
        _reasons.find_phrases((documents.starts, documents.terms), asked, _MOST_PLACES, (starts, firsts))
        firsts, counts = firsts[: starts[-1]], np.diff(starts)
        begins = self._places[firsts, 0]
        ends = self._places[firsts + np.repeat(phrases.lengths - 1, counts), 1]

        quoted = np.where(counts > 0, starts[:-1], len(firsts))
        spans = zip(np.append(begins, 0)[quoted].tolist(), np.append(ends, 0)[quoted].tolist(), strict=True)
        text = self._text
        texts = [text[begin:end] for begin, end in spans]
        for cue in np.flatnonzero(phrases.lengths > 1).tolist():
            texts[cue] = " ".join(texts[cue].split())

        # Metadata is read after the text, and has no place in it.
        stops = np.append(ends, 0)[quoted] - self._offsets[rows]
        for cue in np.flatnonzero(stops > self._lengths[rows]).tolist():
            names = documents.analyser.names_of(self._block[rows[cue]])
            texts[cue] = " ".join(names.get(word, word) for word in texts[cue].split())
        owners = np.repeat(rows, counts)
        begins, ends = begins - self._offsets[owners], ends - self._offsets[owners]
        inside = np.flatnonzero(ends <= self._lengths[owners])
        places = list(zip(begins[inside].tolist(), ends[inside].tolist(), strict=True))
        return texts, runs(places, np.searchsorted(inside, starts))

    def contributions(self, rows: list[int], contributions: list[Contribution]) -> list[Cue]:
        """Quote any contributions. Those whose terms count wherever they stand are quoted term by term."""
        pieces = [
            [contribution.terms]
            if contribution.adjacent and contribution.terms
            else [(term,) for term in contribution.terms]
            for contribution in contributions
        ]
        owners = np.repeat(np.array(rows, np.int64), [len(some) for some in pieces])
        phrases = [piece for some in pieces for piece in some]
        texts, places = self.phrases(owners, Rows.from_lists(phrases, 0))
        texts = [text or self._absent(terms) for text, terms in zip(texts, phrases, strict=True)]
        edges = pairwise(starts_of([len(some) for some in pieces]).tolist())
        return [
            Cue(
                contribution.text or " … ".join(texts[start:end]),
                contribution.weight,
                places[start] if end - start == 1 else sorted(set(chain(*places[start:end]))),
            )
            for contribution, (start, end) in zip(contributions, edges, strict=True)
        ]

    def _absent(self, terms: tuple[int, ...]) -> str:
        analyser = self._documents.analyser
        return " ".join(analyser.spell([term for term in terms if term < len(analyser.vocabulary)]))
