"""The wordings by which a scheme's rubrics may appear in a text. A variant is one name or synonym."""

import re
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from rubrika.experts.lexical.wordings import languages_read, tags_read
from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import hash_ids, number_keys
from rubrika.kernels.rows import Rows, starts_of
from rubrika.scheme.scheme import Rubric, Scheme, base_language
from rubrika.text.analyser import Analyser

_QUALIFIER = re.compile(r"\s*[(<\[][^()<>\[\]]*[)>\]]")
_LEAST_INDEXED_SHARE = 0.2
_POSTINGS = 200
_ENOUGH_DOCUMENTS = 50
"""With this many, the documents say as much about a word's rarity as the scheme's own names do."""
_DISTINCTIVE_LETTERS = 7
"""A shorter word of one language is too often another word in the next: Gift, Art, Bad."""
_ANY_LANGUAGE = -1


class Variants(NamedTuple):
    starts: Array
    """Where each rubric's variants start."""
    terms: Rows
    """Each variant's terms in order, with their shares of its rarity."""
    traits: Array
    """Each variant's specificity, whether it is a synonym, and its ambiguity."""
    trust: Array
    """How far a match of each variant can be believed before any is checked; about 1 for a usual name."""
    postings: Rows
    """Terms by rubrics, weighted by how much a term says for the rubric."""
    sought_in: Array
    """For each variant, a bit for each language of the documents that it is sought in; empty if all are."""
    language_signs: Rows
    """Terms by languages: how much likelier a term is in that language's names, in log-odds."""


class _Wording(NamedTuple):
    is_synonym: bool
    languages: int
    """A bit for each language that has it."""


def read_variants(scheme: Scheme, analyser: Analyser) -> Variants:
    languages = languages_read(scheme, analyser)
    wordings = [_wordings(rubric, languages) for rubric in scheme]
    owners = np.repeat(np.arange(len(scheme)), [len(texts) for texts in wordings])
    is_synonym, own = np.array([one for texts in wordings for one in texts.values()], np.int32).T
    texts = [text for texts in wordings for text in texts]
    names = analyser.add_terms(texts)
    terms = names.terms
    variants = Rows.of(names.starts, terms, _rarities(analyser, terms, len(names)), len(analyser.vocabulary))

    # Two variants of one rubric with the same stems would count each match twice.
    signatures = _signatures(variants)
    numbers, kept = number_keys(signatures + owners.astype(np.uint64))
    np.bitwise_or.at(own, kept[numbers], own.copy())
    kept = kept[variants.lengths[kept] > 0]
    letters = np.array([len(texts[variant]) for variant in kept.tolist()])
    variants, owners, is_synonym = variants.take(kept), owners[kept], is_synonym[kept]
    same_wording = number_keys(signatures[kept])[0]
    sharers, rarity = np.bincount(same_wording)[same_wording], variants.sums()
    traits = np.stack([np.log1p(rarity), is_synonym, np.log(sharers)], 1, dtype=np.float32)
    trust = (
        np.minimum(rarity / (np.median(rarity) if len(kept) else 1), 1.3) ** 2
        * (1 - 0.6 * is_synonym)
        / sharers
    )
    shares = variants.with_values(variants.values**2).normalised("l1")
    index = _index(shares, np.repeat(owners, variants.lengths), variants.values, len(scheme))
    starts = starts_of(np.bincount(owners, minlength=len(scheme)))
    by_language = _by_language(variants, own[kept], letters, len(languages))
    return Variants(starts, shares, traits, trust.astype(np.float32), index, *by_language)


def _wordings(rubric: Rubric, languages: list[str]) -> dict[str, _Wording]:
    """Return what to look for. A rubric's wordings all serve a language in which it has no name."""
    tags = tags_read(rubric.names, languages)
    found = [(rubric.names[tag], tag, False) for tag in tags] or [(rubric.id, "", False)]
    for tag, synonyms in rubric.synonyms.items():
        if not tag or tag in tags or base_language(tag) in languages or not tags:
            found += [(synonym, tag, True) for synonym in synonyms]
    bits = {tag: _bit(tag, languages) for _, tag, _ in found}
    unnamed = ~reduce(or_, (bits[tag] for tag in tags), 0)
    wordings: dict[str, _Wording] = {}
    for text, tag, is_synonym in found:
        plain = _QUALIFIER.sub("", text) or text
        is_synonym, others = wordings.get(plain, (is_synonym, unnamed))
        wordings[plain] = _Wording(is_synonym, others | bits[tag])
    return wordings


def _bit(tag: str, languages: list[str]) -> int:
    return 1 << languages.index(code) if (code := base_language(tag)) in languages else _ANY_LANGUAGE


def _by_language(variants: Rows, own: Array, letters: Array, languages: int) -> tuple[Array, Rows]:
    """A variant is sought in its own language, and in another if it cannot be taken for a word of that."""
    every = (1 << languages) - 1
    if ((own & every) == every).all():
        return own[:0], Rows.from_lists([], 1)
    spoken = [variants.take(np.flatnonzero(own >> language & 1)) for language in range(languages)]
    counts = np.array([part.column_counts() for part in spoken], np.float32)
    first_terms, sought_in = variants.columns[variants.starts[:-1]], own.copy()
    for language, row in enumerate(counts):
        is_distinctive = (letters >= _DISTINCTIVE_LETTERS) & (
            (variants.lengths > 1) | (row[first_terms] == 0)
        )
        sought_in |= is_distinctive.astype(np.int32) << language
    signs = np.log(counts.T + np.float32(0.5))
    signs -= signs.min(1, keepdims=True)
    return sought_in, Rows.from_cells(np.indices(signs.shape)[1], signs, languages).rounded()


def _rarities(analyser: Analyser, terms: Array, names: int) -> Array:
    """Words that no training document has keep their weight, or the rest would count as a full match."""
    frequencies = analyser.frequencies()
    in_documents = frequencies.rarities().take(terms, mode="clip")
    in_names = 1 + np.log((names + 1) / np.minimum(np.bincount(terms)[terms], names + 1))
    weight = frequencies.documents / (frequencies.documents + _ENOUGH_DOCUMENTS)
    return weight * in_documents + (1 - weight) * in_names


def _signatures(variants: Rows) -> Array:
    """Hash each variant's terms, whatever their order."""
    return np.diff(np.append(np.uint64(0), hash_ids(variants.columns).cumsum())[variants.starts])


def _index(variants: Rows, owners: Array, rarities: Array, rubric_count: int) -> Rows:
    terms, shares = variants.columns, variants.values
    cells = np.flatnonzero(shares >= _LEAST_INDEXED_SHARE)
    cells = cells[np.lexsort((-shares[cells], terms[cells]))]
    cells = cells[number_keys((terms[cells] * np.int64(rubric_count) + owners[cells]).view(np.uint64))[1]]
    starts = starts_of(np.bincount(terms[cells], minlength=variants.width))
    return Rows.of(starts, owners[cells], shares[cells] ** 2 * rarities[cells], rubric_count).largest(
        _POSTINGS
    )
