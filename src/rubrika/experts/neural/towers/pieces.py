"""What the table has vectors for: the commoner terms, and runs of letters that several terms share.

So "Meeresökologie" borrows from "Meer" and from "ecology", though no document may have it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rubrika._util.unicode import normalise
from rubrika.experts.neural.towers.settings import TowerSettings
from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import KeyIndex, hash_ids, number_keys
from rubrika.kernels.rows import Rows, starts_of
from rubrika.scheme.scheme import Rubric, Scheme, base_language
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser

_LETTERS, _WINDOW = 4, 3
_ACCENTS = re.compile("[\u0300-\u036f]")
_NO_RUN = np.iinfo(np.uint64).max
_DOCUMENTS_PER_USE = 15_000
"""In a large corpus, a rare term is known by its runs of letters alone."""
_RUNS_WEIGHT = 0.7
_LEAD_WORDS = 120
_NAME_PIECES = 48
_WEIGHTS = (1.0, 0.5, 0.4, 0.3)
"""Of a rubric's names, its synonyms, its descriptions, and all that is in other languages."""
_PARENTS = 0.2


class Terms(NamedTuple):
    """Documents by the terms that have pieces."""

    text: Rows
    lead: Rows
    """Those of the title or opening."""
    both: Rows
    """The heaviest cells of the two, so a term may have two cells."""


@dataclass(frozen=True)
class Pieces:
    of_terms: Rows
    """Terms by pieces. The runs of letters come first."""
    run_keys: Array

    @classmethod
    def learnt(cls, analyser: Analyser, wordings: Rows, most: int) -> "Pieces":
        """Take the `most` commonest. `wordings` is the result of `read_rubrics`."""
        frequencies, in_names = analyser.frequencies(), wordings.column_counts()
        uses = in_names + np.pad(frequencies.counts, (0, len(in_names) - len(frequencies.counts)))
        # The pieces of a word that the model file conceals would give it away.
        shown = analyser.copy()
        shown.end_training()
        shown_terms, spellings = np.flatnonzero(uses + in_names > 1), shown.vocabulary.spellings
        owners, keys = _runs([spellings[term] for term in shown_terms.tolist()])
        terms = shown_terms[owners]
        numbers, firsts = number_keys(keys)
        run_uses = np.bincount(numbers, uses[terms]) * (np.bincount(numbers) > 1)
        has_runs = np.bincount(terms[run_uses[numbers] > 0], minlength=len(uses)) > 0
        least = 2 + has_runs * (frequencies.documents // _DOCUMENTS_PER_USE)
        merits = np.append(run_uses, uses * (uses >= least))
        kept = np.sort(np.argsort(-merits, kind="stable")[: min(most, np.count_nonzero(merits))])
        run_keys, wholes = keys[firsts[kept[kept < len(firsts)]]], kept[kept >= len(firsts)] - len(firsts)
        starts = starts_of(np.bincount(wholes, minlength=len(uses)))
        whole = Rows.of(starts, np.arange(len(wholes)), None, len(wholes))
        runs = _run_rows(terms, keys, run_keys, len(uses))
        runs = runs.with_values(runs.values * _RUNS_WEIGHT)
        return cls(Rows.join([runs, whole]).normalised().rounded(), run_keys)

    def extended(self, analyser: Analyser) -> "Pieces":
        """Give their runs of letters to the terms that were added since."""
        words = analyser.vocabulary.spellings[len(self.of_terms) :]
        added = _run_rows(*_runs(words), self.run_keys, len(words)).rounded()
        return Pieces(Rows.stack([self.of_terms, added]), self.run_keys)

    def weigh(self, documents: Analysed, settings: TowerSettings) -> "Terms":
        text, lead = (
            _weighed(documents.analyser, counts.where(self._has_pieces.take(counts.columns, mode="clip")))
            for counts in (documents.counts(), documents.counts("lead", _LEAD_WORDS))
        )
        both = Rows.join([text, lead.with_values(lead.values * settings.lead)])
        both = both.resized(len(both), len(self.of_terms))
        return Terms(text, lead, both.largest(settings.terms).normalised())

    def bags(self, terms: Rows) -> Rows:
        """Put each term's pieces in its place. A piece may then have several cells."""
        pieces = self.of_terms.take(terms.columns).scaled(terms.values)
        return Rows(pieces.starts[terms.starts], pieces.columns, pieces.values, pieces.width)

    def of_rubrics(self, scheme: Scheme, wordings: Rows) -> Rows:
        """Return rubrics by the heaviest pieces of their own wordings and their parents'."""
        own = wordings.top_product(self.of_terms, _NAME_PIECES).normalised()
        parents = Rows.from_lists(
            [[scheme.positions[id_] for id_ in one.parents] for one in scheme], len(own)
        )
        itself = Rows.of(np.arange(len(own) + 1), np.arange(len(own)), None, 0)
        parents = parents.normalised()
        family = Rows.join([itself, parents.with_values(parents.values * _PARENTS)])
        return family.top_product(own, _NAME_PIECES).rounded()

    @cached_property
    def _has_pieces(self) -> Array:
        return np.append(self.of_terms.lengths > 0, False)


def read_rubrics(scheme: Scheme, analyser: Analyser) -> Rows:
    """Return rubrics by terms, in which a term may have several cells. The analyser learns the new ones."""
    languages = {"", analyser.language, *analyser.settings.other_languages}
    texts = [text for rubric in scheme for text in _wordings(rubric, languages)]
    given = np.flatnonzero(np.fromiter(map(bool, texts), bool, len(texts)))
    counts = analyser.add_terms(list(filter(None, texts))).counts()
    owners, kinds = np.divmod(given, len(_WEIGHTS))
    weighed = _weighed(analyser, counts).scaled(np.array(_WEIGHTS)[kinds])
    starts = weighed.starts[starts_of(np.bincount(owners, minlength=len(scheme)))]
    return Rows(starts, weighed.columns, weighed.values, len(analyser.vocabulary))


def _wordings(rubric: Rubric, languages: set[str]) -> tuple[str, ...]:
    """Return the texts that `_WEIGHTS` weighs. All languages count alike if the documents' has no name."""
    has_name = any(base_language(tag) in languages for tag in rubric.names)
    synonyms = {tag: "\n".join(texts) for tag, texts in rubric.synonyms.items()}
    texts: list[str] = []
    foreign: list[str] = []
    for by_language in (rubric.names or {"": rubric.id}, synonyms, rubric.descriptions):
        own = [tag for tag in by_language if not has_name or base_language(tag) in languages]
        texts.append("\n".join(map(by_language.__getitem__, own)))
        foreign += [text for tag, text in by_language.items() if tag not in own]
    return *texts, "\n".join(foreign)


def _weighed(analyser: Analyser, counts: Rows) -> Rows:
    """Return tf-idf at unit length, in which a word that every document has is worth next to nothing."""
    rarities = analyser.frequencies().rarities().take(counts.columns, mode="clip") - np.float32(0.9)
    return counts.with_values((1 + np.log(counts.values)) * rarities).normalised()


def _runs(words: Sequence[str]) -> tuple[Array, Array]:
    """Return the word and the hash of each run of letters that is chosen.

    Of every few runs in a row, that with the least hash is chosen (winnowing; Schleimer et al. 2003). So a
    word has few, and yet two words with a long part in common choose the same ones there.
    """
    text = "\n".join(["", *(word if word.isalpha() else "" for word in words)]) + "\n" * _LETTERS
    # Borrowed words differ most in their accents and in these letters.
    text = _ACCENTS.sub("", normalise("NFD", text)).replace("k", "c").replace("z", "c")
    letters = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)
    is_start, count = letters == ord("\n"), len(letters) - _LETTERS + 1
    keys, broken = letters[:count], np.zeros(count, bool)
    for shift in range(1, _LETTERS):
        keys = keys * np.uint64(0x110000) + letters[shift : shift + count]
        broken |= is_start[shift : shift + count]
    keys = np.where(broken, _NO_RUN, hash_ids(keys))
    least = keys.copy()
    for shift in range(1, _WINDOW):
        np.minimum(least[shift:], keys[:-shift], out=least[shift:])
    places = np.flatnonzero(~broken)
    owners, keys = np.cumsum(is_start)[places] - 1, least[places]
    firsts = number_keys(keys + owners.astype(np.uint64))[1]
    return owners[firsts], keys[firsts]


def _run_rows(owners: Array, keys: Array, known: Array, words: int) -> Rows:
    columns = KeyIndex(known).find(keys)
    starts = starts_of(np.bincount(owners[columns >= 0], minlength=words))
    return Rows.of(starts, columns[columns >= 0], None, len(known)).normalised()
