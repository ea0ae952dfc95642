import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score as nmi
from sklearn.preprocessing import normalize

from rubrika import Executor
from rubrika.kernels.rows import Rows
from rubrika.mining.bisecting import bisect
from rubrika.mining.centres import Centres, term_vectors
from rubrika.mining.itemset_clusters import _cover, itemset_clusters
from rubrika.mining.kmeans import kmeans, refine
from rubrika.mining.scad import scad, term_weights
from rubrika.text.analyser import Analyser
from rubrika.text.stems import AnalyserSettings
from tests.samples import sample_corpus

ONE = Executor(1)


def rows_of(dense):
    columns = np.tile(np.arange(dense.shape[1]), (len(dense), 1))
    return Rows.from_cells(columns, normalize(dense), dense.shape[1])


def random_vectors(seed, count=60, width=25):
    random = np.random.default_rng(seed)
    dense = random.random((count, width)) * (random.random((count, width)) < 0.3)
    dense[np.arange(count), random.integers(width, size=count)] = 1
    return normalize(dense)


def total_cosine(dense, labels):
    return sum(np.linalg.norm(dense[labels == label].sum(0)) for label in set(labels))


@pytest.fixture(scope="module")
def news():
    corpus = sample_corpus(300, single=True)
    documents = Analyser(AnalyserSettings(), "en").fit([document.text for document in corpus])
    return term_vectors(documents)[0], [document.labels[0] for document in corpus]


def test_vectors_are_tf_idf_of_the_shared_terms():
    documents = Analyser(AnalyserSettings(), "en").fit(["oil oil gas", "oil gas alone", "oil", "nothing"])
    vectors, terms = term_vectors(documents)
    assert documents.analyser.spell(terms) == ["oil", "gas"]
    oil, gas = np.log([5 / 3, 5 / 2]) ** 1.3
    expected = normalize([[(1 + np.log(2)) * oil, gas], [oil, gas], [oil, 0], [0, 0]])
    np.testing.assert_allclose(vectors.scipy().toarray(), expected, rtol=1e-5)


@given(st.integers(0, 1000), st.integers(1, 19))
def test_centres_agree_with_numpy(seed, count):
    dense = random_vectors(seed)
    labels = np.random.default_rng(seed).integers(-1, count, len(dense)).astype(np.int32)
    expected = np.stack([dense[labels == label].sum(0) for label in range(count)], 1)
    sums = Centres.sums(rows_of(dense), labels, count)
    np.testing.assert_allclose(sums.columns, expected, atol=1e-5)
    np.testing.assert_allclose(sums.products(rows_of(dense)), dense @ expected, atol=1e-4)


@pytest.mark.parametrize(("seed", "count"), [(0, 2), (1, 5), (2, 11)])
def test_no_single_move_improves_kmeans(seed, count):
    dense = random_vectors(seed)
    labels = kmeans(rows_of(dense), count, 2, seed, ONE)
    assert set(labels) == set(range(count))
    reached = total_cosine(dense, labels)
    for row in range(len(dense)):
        for other in range(count):
            assert total_cosine(dense, np.where(np.arange(len(dense)) == row, other, labels)) < reached + 1e-4


def test_kmeans_is_as_good_as_scikit_learn(news):
    vectors, topics = news
    dense = vectors.scipy().toarray()
    ours, theirs = kmeans(vectors, 6, 8, 0, ONE), KMeans(6, n_init=8, random_state=0).fit_predict(dense)
    assert total_cosine(dense, ours) >= total_cosine(dense, theirs) - 1e-3
    assert nmi(topics, ours) >= max(nmi(topics, theirs), 0.95)


def test_a_corpus_larger_than_the_trial_sample_is_placed_whole(news):
    vectors, topics = news
    labels = kmeans(vectors.take(np.tile(np.arange(300), 11)), 6, 8, 0, Executor(2))
    assert labels.min() == 0
    assert nmi(topics * 11, labels) > 0.95


def test_only_movable_rows_move():
    vectors, start = rows_of(random_vectors(3)), np.arange(60, dtype=np.int32) % 3
    labels = refine(vectors, start, 3, movable=np.arange(30))
    assert (labels[30:] == start[30:]).all()
    assert (labels[:30] != start[:30]).any()


def nested():
    """Two families: one of 20 + 18 documents that differ little, one of 5 + 4 that differ much."""
    kinds = [[9, 1, 0, 0, 0, 0], [9, 0, 1, 0, 0, 0], [0, 0, 0, 1, 1, 0], [0, 0, 0, 1, 0, 1]]
    return rows_of(np.repeat(np.array(kinds, float), [20, 18, 5, 4], 0))


@pytest.mark.parametrize(
    ("by", "sizes", "paths"),
    [
        ("size", [20, 18, 9], [(0, 0), (0, 1), (1,)]),
        ("scatter", [38, 5, 4], [(0,), (1, 0), (1, 1)]),
        ("both", [38, 5, 4], [(0,), (1, 0), (1, 1)]),
    ],
)
def test_bisecting_chooses_what_to_split(by, sizes, paths):
    tree = bisect(nested(), 3, by, 0, 8, 0, ONE)
    assert (np.bincount(tree.labels).tolist(), tree.paths) == (sizes, paths)


def test_bisecting_stops_at_a_distance_or_when_nothing_differs():
    assert len(bisect(nested(), 10, "both", 0, 8, 0, ONE).paths) == 4
    assert len(bisect(nested(), 10, "both", 0.01, 8, 0, ONE).paths) == 3


def test_scad_weights_follow_the_published_rule():
    dense, labels, evenness = random_vectors(4), np.arange(60, dtype=np.int32) % 3, 2
    weights = term_weights(Centres.sums(rows_of(dense), labels, 3), np.bincount(labels), evenness)
    even = np.full(25, 1 / 25)
    for cluster in range(3):
        members = dense[labels == cluster]
        distances = 1 / 25 - members * normalize(members.sum(0, keepdims=True))
        delta = evenness * (distances @ even).sum() / (even**2).sum()
        expected = np.maximum(even + (distances.mean(1, keepdims=True) - distances).sum(0) / (2 * delta), 0)
        np.testing.assert_allclose(weights[:, cluster], expected / expected.sum(), atol=1e-6)


def test_scad_mends_a_spoilt_partition(news):
    vectors, topics = news
    start = np.unique(topics, return_inverse=True)[1].astype(np.int32)
    start[::3] = np.arange(100) % 6
    labels, weights = scad(vectors, start, 6)
    assert nmi(topics, start) < 0.6 < 0.95 < nmi(topics, labels)
    assert scad(vectors, start, 6, evenness=1000)[1].max() < weights.max()


def test_itemset_clusters_grow_from_sets_that_their_documents_hold(news):
    vectors, topics = news
    labels, sets = itemset_clusters(vectors, 6, 0, ONE)
    assert nmi(topics, labels) > 0.95
    present = vectors.scipy().toarray() > 0
    for cluster, terms in enumerate(sets):
        holders = present[:, terms[terms >= 0]].all(1)
        assert (terms >= 0).sum() > 1
        assert np.bincount(labels[holders]).argmax() == cluster


@given(st.integers(0, 1000))
def test_the_lazy_cover_equals_the_plain_greedy_one(seed):
    cosines = np.random.default_rng(seed).random((12, 40), np.float32) ** 4
    best, expected = np.zeros(40), []
    for _ in range(5):
        expected.append(int(np.maximum(cosines, best).sum(1).argmax()))
        best = np.maximum(best, cosines[expected[-1]])
    assert _cover(cosines, 5).tolist() == expected
