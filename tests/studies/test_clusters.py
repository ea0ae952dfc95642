import gzip
import json
from collections import Counter
from itertools import combinations
from math import dist
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score as nmi

import rubrika
from rubrika import Corpus, Document, RubrikaError
from rubrika.studies.clusters.clustering import find_clusters, propose_rubrics
from rubrika.studies.reports.cluster_map import HEIGHT, WIDTH, draw_clusters
from tests.samples import TOPICS, sample_corpus

METHODS = ["kmeans", "bisecting", "scad", "itemsets"]
NEWS = sample_corpus(300, single=True)
LETTERS = Path(__file__).resolve().parents[2] / "examples" / "letters"


@pytest.mark.parametrize("method", METHODS)
def test_each_method_finds_the_topics_and_describes_them(method):
    found = find_clusters(NEWS, 6, method=method, language="en")
    topics = {document.id: document.labels[0] for document in NEWS}
    assert nmi(list(topics.values()), found.numbers) > 0.95
    assert Counter(found.numbers) == {cluster.number: cluster.size for cluster in found.clusters}
    for cluster in found.clusters:
        (topic,) = {topics[one.id] for one in cluster.typical}
        assert set(cluster.keywords[:5]) <= set(TOPICS[topic][2].split())
        assert bool(cluster.itemset) == (method == "itemsets")
    again = find_clusters(NEWS, 6, method=method, language="en", threads=1)
    assert (again.numbers, again.tree) == (found.numbers, found.tree)


@given(
    st.lists(st.lists(st.sampled_from(["oil", "gas", "corn", "bank", "7", "!"]), max_size=4), max_size=12),
    st.sampled_from(METHODS),
    st.integers(1, 6),
)
def test_any_small_corpus_gives_a_whole_result(wordings, method, count):
    texts = ["oil gas"] * 6 + [" ".join(words) for words in wordings]
    found = find_clusters(texts, count, method=method, language="en")
    assert 1 <= len(found.clusters) <= count
    assert Counter(filter(None, found.numbers)) == {one.number: one.size for one in found.clusters}
    assert all(one.keywords and one.typical and 0 <= one.cohesion <= 1 for one in found.clusters)
    assert set(found.draft_corpus().labels()) == {one.id for one in found.clusters}
    assert np.isfinite([(disc.x, disc.y, disc.radius) for disc in draw_clusters(found)]).all()


def test_cohesion_and_similarity_are_plain_cosines():
    found = find_clusters(["oil gas", "oil coal", "gas coal", "rye", "rye"], 2, language="en")
    fuels, rye = found.clusters
    assert (fuels.cohesion, rye.cohesion) == (0.5, 1.0)
    assert fuels.typical[0].similarity == pytest.approx(2 / np.sqrt(2 * 6), abs=1e-3)
    assert len(rye.typical) == 1


def test_keywords_are_spelt_as_in_their_own_cluster():
    texts = ["Both organic farms near Leeds"] * 2 + ["An organ of OPEC meets"] * 5
    keywords = [set(cluster.keywords) for cluster in find_clusters(texts, 2, language="en").clusters]
    assert {"organ", "OPEC", "meets"} <= keywords[0]
    assert {"organic", "farms", "Leeds"} <= keywords[1]
    czech = [
        "Sklizeň pšenice končí",
        "Ceny pšenice rostou",
        "S pšenicí je potíž",
        "Vlaky stojí",
        "Vlaky jedou",
    ]
    assert [one.keywords[0] for one in find_clusters(czech, 2, language="cs").clusters] == [
        "pšenice",
        "Vlaky",
    ]


def test_stop_words_and_numbers():
    texts = ["oil 1987", "oil 1987", "rye bread", "rye bread"]

    def keywords(**options):
        return {
            word
            for one in find_clusters(texts, 2, language="en", **options).clusters
            for word in one.keywords
        }

    assert keywords() == {"oil", "rye", "bread"}
    assert keywords(numbers=True, stop_words=["breads"]) == {"oil", "rye", "1987"}


def test_documents_that_share_no_word_are_in_no_cluster():
    found = find_clusters(["oil", "", "oil", "zebra"], 2, language="en")
    assert found.numbers == [1, None, 1, None]
    assert "2 documents" in found.notes[0]
    assert "only enough for 1 cluster" in found.notes[1]


def test_the_tree_becomes_the_hierarchy():
    found = find_clusters(NEWS, 6, method="bisecting", language="en")
    scheme, sizes = found.draft_scheme(), {node.id: node.size for node in found.tree}
    assert (len(scheme), len(scheme.roots()), len(found.branches)) == (10, 2, 4)
    for branch in found.branches:
        first, second = scheme.children(branch.id)
        assert branch.size == sizes[first] + sizes[second]
    assert {node.id: depth + 1 for depth, node in found.outline()} == scheme.depths()


def test_the_draft_keeps_the_clearest_documents():
    texts = ["oil gas"] * 4 + ["oil gas rye"] + ["rye bread"] * 5
    found = find_clusters(texts, 2, language="en")
    assert "oil gas rye" not in [document.text for document in found.draft_corpus()]
    assert (len(found.draft_corpus()), len(found.draft_corpus(1))) == (8, 10)
    assert found.documents[0].labels is None
    with pytest.raises(RubrikaError, match="above 0"):
        found.draft_corpus(0)


def test_a_model_of_the_draft_files_new_documents_by_topic():
    model = rubrika.train(find_clusters(NEWS, 6, language="en").draft_corpus(), language="en")
    fresh = sample_corpus(100, seed=1, single=True)
    best = [result.rubrics[0].id for result in model.classify(fresh, top=1)]
    assert nmi([document.labels[0] for document in fresh], best) > 0.9


def test_rubrics_are_proposed_for_strangers_alone(model):
    letters = rubrika.read_corpus(LETTERS).documents
    backlog = Corpus([*sample_corpus(60, seed=2), *letters, Document("odd", "zzz")])
    found = propose_rubrics(model, backlog, 4)
    outside = [result.id for result in model.classify(backlog) if result.status == "out_of_domain"]
    assert [document.id for document in found.documents] == outside
    keywords = {word for cluster in found.clusters for word in cluster.keywords[:3]}
    assert {"bus", "library", "road", "rubbish"} <= keywords
    assert set(found.draft_scheme().ids) == {*model.scheme.ids, *(one.id for one in found.clusters)}
    taught = rubrika.train(
        Corpus([*sample_corpus(60), *found.draft_corpus()]), found.draft_scheme(), language="en"
    )
    assert "bus" in taught.classify("Passengers wait at the bus stop for a fare", top=1)[0].rubrics[0].name


def test_there_may_be_nothing_to_propose(model):
    found = propose_rubrics(model, Corpus([*NEWS.documents[:20], *[Document("x", "qux zork")] * 2]))
    assert not found.clusters
    assert "fewer than 3" in found.notes[-1]
    assert found.draft_scheme().ids == sorted(model.scheme.ids)


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["oil"] * 3, {"clusters": 5}, "at least 5 documents"),
        (["oil"] * 3, {"clusters": 0}, "clusters"),
        (["oil"] * 3, {"method": "k-means"}, "Did you mean 'kmeans'"),
        (["oil"] * 3, {"split_by": "size"}, "method bisecting"),
        (["oil", "rye"], {}, "word in common"),
        (["", "..."], {}, "word in common"),
    ],
)
def test_refusals(texts, options, message):
    with pytest.raises(RubrikaError, match=message):
        find_clusters(texts, language="en", **options)


@pytest.mark.parametrize("count", [1, 2, 7, 80])
def test_discs_fit_the_map_and_hold_their_dots(count):
    discs = draw_clusters(find_clusters(NEWS, count, language="en"))
    assert len(discs) == min(count, 60)
    for disc in discs:
        assert 10 < disc.radius <= min(disc.x, disc.y, WIDTH - disc.x, HEIGHT - disc.y)
        assert len(disc.dots) == disc.cluster.size
        assert all(dist((x, y), (disc.x, disc.y)) < disc.radius for x, y, _ in disc.dots)
    assert all(dist((a.x, a.y), (b.x, b.y)) > a.radius + b.radius for a, b in combinations(discs, 2))


@pytest.mark.shared
def test_reuters_topics_are_found_better_than_by_scikit_learn(shared):
    with gzip.open(shared / "corpora/r90/train.jsonl.gz", "rt") as lines:
        rows = [row for row in map(json.loads, lines) if len(row["labels"]) == 1]
    largest = dict(Counter(row["labels"][0] for row in rows).most_common(8))
    texts, topics = zip(
        *((r["text"], r["labels"][0]) for r in rows if r["labels"][0] in largest), strict=True
    )
    vectors = TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=2).fit_transform(texts)
    theirs = np.mean([nmi(topics, KMeans(8, random_state=seed).fit_predict(vectors)) for seed in range(3)])
    found = [find_clusters(list(texts), 8, language="en", seed=seed) for seed in range(3)]
    assert np.mean([nmi(topics, one.fit.labels) for one in found]) >= theirs


@pytest.mark.parametrize("method", METHODS)
def test_function_words_are_no_keywords(method):
    texts = ["their owls and their herons were nesting"] * 6 + ["this soup of this barley was boiling"] * 6
    found = find_clusters(
        [Document(str(n), text) for n, text in enumerate(texts)], 2, method=method, language="en"
    )
    assert sorted(sorted(cluster.keywords) for cluster in found.clusters) == [
        ["barley", "boiling", "soup"],
        ["herons", "nesting", "owls"],
    ]
