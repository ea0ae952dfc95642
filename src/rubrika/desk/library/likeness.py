"""The stored documents most like a given one: found by its telling words, ordered by cosine."""

import numpy as np

from rubrika.desk.library import full_text, indexing
from rubrika.desk.library.facets import FacetIndex
from rubrika.desk.store import documents
from rubrika.desk.store.documents import Stored
from rubrika.text.features import Features

_WORDS, _CANDIDATES, _CHARACTERS = 8, 40, 5000
_LEAST_COSINE = 0.05


def similar(index: FacetIndex, stored: Stored, most: int = 5) -> list[tuple[Stored, float]]:
    """Return documents with their cosines. Each holds only the start of its text."""
    project, facets = index.project, index.fresh()
    analyser = project.current.model.analyser
    text = stored.document().full_text[:_CHARACTERS]
    terms, weights = analyser.analyse([text]).features(Features(limit=_WORDS)).row(0)
    votes = np.zeros(len(facets.everything))
    stems = indexing.terms_of(project).stems(analyser.spell(terms))
    for stem, weight in zip(stems, weights.tolist(), strict=True):
        keys = full_text.matching(project.database, full_text.quoted(stem))
        votes[keys[keys < len(votes)]] += weight
    votes[~facets.everything] = votes[stored.key] = 0
    keys = np.flatnonzero(votes)
    best = keys[np.argsort(-votes[keys], kind="stable")[:_CANDIDATES]]
    candidates = documents.by_keys(project, best.tolist(), _CHARACTERS)
    texts = [text, *(candidate.document().full_text for candidate in candidates)]
    vectors = analyser.analyse(texts).features(Features()).scipy()
    cosines = (vectors[1:] @ vectors[:1].T).toarray().ravel().tolist()
    pairs = sorted(zip(candidates, cosines, strict=True), key=lambda pair: -pair[1])
    return [pair for pair in pairs[:most] if pair[1] >= _LEAST_COSINE]
