import pickle
import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import rubrika
from rubrika import Corpus, Document, Rubric, Scheme
from rubrika.experts.neural.towers import pieces
from rubrika.experts.neural.towers.matching import match_words
from rubrika.experts.neural.towers.nearest import Cells, Index, cells_of, find_centres
from rubrika.experts.neural.towers.space import Quantised, embed, likenesses_among, unit_vectors
from rubrika.kernels.rows import Rows
from rubrika.scheme.revision import revise
from rubrika.testing.training_sets import every_rubric, explanation_of, new_expert, training_set

THINGS = {"water": "wasser", "money": "geld", "forest": "wald", "school": "schul", "traffic": "verkehr"}
ASPECTS = {"law": "recht", "history": "geschichte", "research": "forschung", "planning": "planung"}
NOISE = [f"{a}{b}{c}" for a, b, c in product("bdgkmp", "aeiou", "lnrt")]
UNSEEN = [("water", "law"), ("forest", "history"), ("traffic", "research")]


def rubric(thing, aspect):
    return Rubric(f"{thing}-{aspect}", {"de": THINGS[thing] + ASPECTS[aspect]})


def filed(scheme, pairs, each=30):
    rng, pairs = random.Random(0), list(pairs) * each
    texts = [" ".join([*rng.choices(NOISE, k=8), *pair]) for pair in pairs]
    return training_set(texts, [["-".join(pair)] for pair in pairs], scheme)


def best(expert, analyser, scheme, texts):
    scores = expert.score(analyser.analyse(texts), every_rubric(len(texts), len(scheme)))
    return [scheme.ids[place] for place in scores[..., 0].argmax(1)]


@pytest.fixture(scope="module")
def taught():
    """English documents and German names. Two rubrics have no example, and one is not yet in the scheme."""
    pairs = list(product(THINGS, ASPECTS))
    scheme = Scheme(rubric(*pair) for pair in pairs if pair != UNSEEN[-1])
    training = filed(scheme, [pair for pair in pairs if pair not in UNSEEN])
    return new_expert("towers").fit(training), training


def random_vectors(count, seed=0, width=64):
    return unit_vectors(np.random.default_rng(seed).standard_normal((count, width), np.float32))


def test_a_rubric_without_examples_is_found_from_another_language(taught):
    expert, training = taught
    texts = [f"bal {thing} kon {aspect}" for thing, aspect in UNSEEN[:2]]
    found = best(expert, training.documents.analyser, training.scheme, texts)
    assert found == ["water-law", "forest-history"]


@pytest.mark.parametrize("size", [3, 16, 21])
def test_likenesses_equal_numpy(size):
    vectors = random_vectors(40, width=128)
    lists = np.random.default_rng(0).permuted(np.tile(np.arange(40, dtype=np.int32), (5, 1)), axis=1)[
        :, :size
    ]
    expected = np.einsum("njk,nik->nji", vectors[lists], vectors[lists[:, :16]]).clip(0) * 255
    np.testing.assert_allclose(likenesses_among(vectors, lists.copy())[..., :size], expected, atol=1.01)


def test_rubrics_that_share_a_word_are_more_alike_than_others(taught):
    expert, training = taught
    ids = "water-history", "water-planning", "money-law"
    likenesses = expert.likenesses(np.int32([[training.scheme.positions[id_] for id_ in ids]]))[0, 0]
    assert likenesses[0] > likenesses[1] > likenesses[2]


def test_a_rubric_added_later_is_proposed_by_its_name(taught):
    expert, training = taught
    scheme = revise(training.scheme, Scheme([*training.scheme, rubric(*UNSEEN[-1])]))
    analyser = training.documents.analyser.copy()
    columns, weights = (
        expert.with_scheme(scheme, analyser).propose(analyser.analyse(["traffic research"])).row(0)
    )
    assert scheme.ids[columns[weights.argmax()]] == "traffic-research"


@pytest.mark.parametrize(
    "described",
    [
        {"synonyms": {"en": ("water law",)}},
        {"scope_notes": {"en": "For the law of water."}},
        {"parents": ("parent",)},
        {"names": {"en": "zzz", "de": "Wasserrecht"}},
    ],
    ids=["synonyms", "scope notes", "parents", "other languages"],
)
def test_it_reads_all_that_the_scheme_says(described):
    pairs = [pair for pair in product(THINGS, ASPECTS) if pair != ("water", "law")]
    others = [Rubric("parent", {"en": "water law"}), Rubric("plain", {"en": "zzz"})]
    told = Rubric("told", **{"names": {"en": "zzz"}} | described)
    scheme = Scheme([*(rubric(*pair) for pair in pairs), *others, told])
    training = filed(scheme, pairs, each=10)
    asked = np.int32([[scheme.positions["told"], scheme.positions["plain"]]])
    scores = (
        new_expert("towers").fit(training).score(training.documents.analyser.analyse(["water law"]), asked)
    )
    assert scores[0, 0, 0] > scores[0, 1, 0] + 0.03


def test_the_reasons_sum_to_the_score(taught):
    expert, training = taught
    document = training.documents.analyser.analyse(["Money and its law\nbal money kon law law zyzzyva"])
    place = training.scheme.positions["money-law"]
    weights = [cue.weight for cue in explanation_of(expert, document, place).cues]
    assert sum(weights) == pytest.approx(expert.score(document, np.int32([[place]]))[0, 0, 0], abs=1e-4)


def test_a_portrait_has_the_words_that_point_at_the_rubric(taught):
    expert, training = taught
    analyser = training.documents.analyser
    cues = expert.portray(analyser, training.scheme.positions["money-law"]).cues
    strongest = sorted(cues, key=lambda cue: -cue.weight)[:2]
    assert {analyser.spell(cue.terms)[0] for cue in strongest} == {"money", "law"}


def test_corrections_move_a_rubric_without_examples_and_hardly_a_settled_one(taught):
    expert, training = taught
    scheme, analyser = training.scheme, training.documents.analyser
    new, old = scheme.positions["water-law"], scheme.positions["school-planning"]
    documents = analyser.analyse(["school planning"] * 5)
    corrections = replace(
        training.take(np.arange(5)), documents=documents, labels=Rows.from_lists([[new]] * 5, len(scheme))
    )
    learnt = expert.learn(corrections, Rows.from_lists([[old]] * 5, len(scheme)))
    before, after = (one.score(documents, np.int32([[new, old]] * 5))[0, :, 0] for one in (expert, learnt))
    assert after[0] > before[0] + 0.4
    assert before[1] - 0.2 < after[1] < before[1]


@pytest.mark.parametrize("large_from", [0, 60_000])
def test_held_out_a_rubric_of_one_example_scores_as_if_it_had_none(large_from, monkeypatch):
    monkeypatch.setattr("rubrika.experts.neural.towers.expert._LARGE_CORPUS", large_from)
    pairs = list(product(THINGS, ASPECTS))
    training = filed(Scheme(rubric(*pair) for pair in pairs), pairs[1:] * 5 + pairs[:1], each=1)
    last = np.arange(len(training)) == len(training) - 1
    without = replace(training, labels=training.labels.where(~last))
    scores = [new_expert("towers").fit_held_out(one)[-1] for one in (training, without)]
    np.testing.assert_array_equal(*scores)


def test_without_examples_it_has_no_opinion():
    scheme = Scheme(rubric(*pair) for pair in product(THINGS, ASPECTS))
    training = training_set(["wasserrecht", "wasserrecht"], [[], []], scheme)
    expert = new_expert("towers").fit(training)
    assert not expert.score(training.documents, training.shortlist).any()
    assert not len(expert.propose(training.documents).columns)


def test_a_model_holds_no_piece_of_a_concealed_word():
    # Each of these is in one document, though they share a stem and their letters.
    secrets = ["quixotically", "quixotical", "quixotian"]
    texts = [f"wheat wheatmeal harvest {secret}" for secret in secrets] + ["crude oil"] * 3
    corpus = Corpus([Document(str(n), text, (text[:5],)) for n, text in enumerate(texts)])
    stored = rubrika.train(corpus, recipe="towers", language="en").pipeline.experts["towers"].pieces_[1]
    assert np.isin(pieces._runs(["wheat"])[1], stored).any()
    assert not np.isin(pieces._runs(secrets)[1], stored).any()


def test_words_with_a_long_part_in_common_share_runs_whatever_their_accents():
    owners, keys = pieces._runs(
        ["ecological", "meeresökologie", "banking", "ab", "1984", "экология", "экологический"]
    )
    runs = [set(keys[owners == word].tolist()) for word in range(7)]
    assert runs[0] & runs[1]
    assert runs[5] & runs[6]
    assert not runs[0] & runs[2]
    assert runs[3] == runs[4] == set()


@pytest.mark.parametrize(("count", "k"), [(1, 3), (17, 5), (300, 40), (48, 48)])
def test_one_cell_is_searched_exactly(count, k):
    vectors, queries = random_vectors(count), random_vectors(7, seed=1)
    found, cosines = Cells(vectors).nearest(queries, k), queries @ vectors.T
    for row in range(len(queries)):
        columns, values = found.row(row)
        assert set(columns.tolist()) == set(np.argsort(-cosines[row])[:k].tolist())
        np.testing.assert_allclose(values, cosines[row, columns], atol=1e-5)


def test_a_large_scheme_is_searched_in_a_few_cells_and_little_is_missed():
    vectors = unit_vectors(random_vectors(400)[np.arange(20_000) % 400] + 0.7 * random_vectors(20_000, 1))
    queries = unit_vectors(vectors[:200] + 0.5 * random_vectors(200, 2))
    centres = find_centres(vectors, 8)
    cells = cells_of(vectors, centres)
    index = pickle.loads(pickle.dumps(Index(vectors, centres, cells)))
    exact = np.argsort(-queries @ vectors.T)[:, :10].astype(np.int32)
    assert (index.nearest(queries, 10, 8).locate(exact) >= 0).mean() > 0.9
    assert index.nearest(queries, 20_000, 8).lengths.mean() + len(centres) < 0.06 * len(vectors)


def test_matching_word_by_word_equals_numpy():
    table, rng = random_vectors(30), np.random.default_rng(0)
    of_terms = Rows.from_lists([rng.choice(30, 2, replace=False) for _ in range(20)], 30)
    words = Rows.of([0, 2, 2, 3], [4, 9, 1], [0.75, 0.25, 1], 20)
    documents = [[4, 7, 8], [], list(range(2, 18))]
    shortlist = np.int32([[2, 0, 1]] * 3)
    (matches,) = match_words([Rows.from_lists(documents, 20)], words, shortlist, of_terms, table)
    vectors = unit_vectors(of_terms.scipy() @ table)
    nearest = np.array([(vectors @ vectors[terms].T).max(1, initial=0) for terms in documents])
    np.testing.assert_allclose(matches, (nearest @ words.scipy().T)[:, [2, 0, 1]], atol=1e-5)


def test_a_byte_for_each_number_keeps_the_cosines():
    table, bags = random_vectors(50, width=128), Rows.from_lists([[1, 2, 3], [], [49]], 50)
    vectors = embed(bags, Quantised.of(table).vectors())[0]
    np.testing.assert_allclose(vectors, unit_vectors(bags.scipy() @ table), atol=0.003)
