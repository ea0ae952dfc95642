from itertools import pairwise

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from rubrika.text.analyser import Analyser
from rubrika.text.features import Features
from rubrika.text.stems import AnalyserSettings
from tests.samples import sample_corpus

TEXTS = [document.text.lower().rstrip(".") for document in sample_corpus(60)] + [""]


@pytest.fixture(scope="module")
def documents():
    return Analyser(AnalyserSettings(stemmer="none"), "en").fit(TEXTS)


def reference(vectoriser, documents, features, **options):
    """scikit-learn's matrix, with its columns in our order."""
    analyser = documents.analyser
    columns = analyser.terms_of(features, np.arange(analyser.width(features)))
    vocabulary = [" ".join(analyser.spell(terms)) for terms in columns]
    return vectoriser(vocabulary=vocabulary, token_pattern=r"\w+", **options).fit_transform(TEXTS).toarray()


@pytest.mark.parametrize("norm", ["l1", "l2", "none"])
def test_tf_idf_equals_scikit_learn(documents, norm):
    features = Features(norm=norm)
    expected = reference(
        TfidfVectorizer, documents, features, sublinear_tf=True, norm={"none": None}.get(norm, norm)
    )
    np.testing.assert_allclose(documents.features(features).scipy().toarray(), expected, rtol=1e-5)


@pytest.mark.parametrize(("strength", "of"), [("binary", np.sign), ("count", np.copy), ("sqrt", np.sqrt)])
def test_strengths(documents, strength, of):
    features = Features(strength=strength, idf=0, norm="none")
    expected = of(reference(CountVectorizer, documents, features))
    np.testing.assert_allclose(documents.features(features).scipy().toarray(), expected, rtol=1e-6)


def test_pairs_are_those_of_two_documents(documents):
    features = Features(stems=0, pairs=1)
    expected = reference(TfidfVectorizer, documents, features, sublinear_tf=True, ngram_range=(2, 2))
    np.testing.assert_allclose(documents.features(features).scipy().toarray(), expected, rtol=1e-5)
    counter = CountVectorizer(analyzer=lambda text: list(pairwise(text.split())), min_df=2).fit(TEXTS)
    assert expected.shape[1] == len(counter.vocabulary_)


def test_the_lead_is_the_title_or_else_the_first_words(documents):
    texts = ["wheat flour bread\noil gas oil", "wheat flour bread oil gas oil"]
    assert documents.analyser.analyse(texts).features(
        Features(stems=0, lead=1, lead_words=2)
    ).lengths.tolist() == [3, 2]


def test_unknown_words_dilute_the_known_ones(documents):
    alone, diluted = documents.analyser.analyse(["wheat", "wheat zebra"]).features(Features()).values
    assert alone == pytest.approx(1)
    assert diluted < 0.6


def test_a_limit_keeps_the_heaviest_at_unit_length(documents):
    rows = documents.features(Features(pairs=0.5, lead=0.5, limit=5)).take(slice(0, 60))
    assert set(rows.lengths) == {5}
    np.testing.assert_allclose(rows.sums(squared=True), 1, rtol=1e-5)
