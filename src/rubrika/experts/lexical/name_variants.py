"""The wordings by which a scheme's rubrics may appear in a text. A variant is one name or synonym."""

import re
from typing import NamedTuple

import numpy as np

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


def read_variants(scheme: Scheme, analyser: Analyser) -> Variants:
    wordings = [_wordings(rubric, analyser.language) for rubric in scheme]
    owners = np.repeat(np.arange(len(scheme)), [len(texts) for texts in wordings])
    is_synonym = np.array([flag for texts in wordings for flag in texts.values()], np.float32)
    names = analyser.add_terms([text for texts in wordings for text in texts])
    terms = names.terms
    variants = Rows.of(names.starts, terms, _rarities(analyser, terms, len(names)), len(analyser.vocabulary))

    # Two variants of one rubric with the same stems would count each match twice.
    signatures = _signatures(variants)
    kept = number_keys(signatures + owners.astype(np.uint64))[1]
    kept = kept[variants.lengths[kept] > 0]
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
    return Variants(starts, shares, traits, trust.astype(np.float32), index)


def _wordings(rubric: Rubric, language: str) -> dict[str, bool]:
    """Return what to look for, and which are synonyms. Other languages serve if this one has no name."""
    tags = [tag for tag in rubric.names if not tag or base_language(tag) == language]
    wordings = {rubric.names[tag]: False for tag in tags or rubric.names} or {rubric.id: False}
    for tag, synonyms in rubric.synonyms.items():
        if not tags or not tag or base_language(tag) == language:
            wordings |= {synonym: True for synonym in synonyms if synonym not in wordings}
    plain: dict[str, bool] = {}
    for text, is_synonym in wordings.items():
        plain.setdefault(_QUALIFIER.sub("", text) or text, is_synonym)
    return plain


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
