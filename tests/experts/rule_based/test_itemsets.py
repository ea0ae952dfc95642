"""The experts that learn sets of terms: itemsets, association and genetic."""

from itertools import combinations, product

import numpy as np
import pytest

import rubrika
from rubrika import Corpus, Document
from rubrika.errors import RecipeError
from tests.experts.training_sets import all_scores, new_expert, random_set, training_set


def fitted(name, texts, labels, **settings):
    training = training_set(texts, labels)
    return new_expert(name, **settings).fit(training), training.documents.analyser


def sums(expert, documents):
    shortlist = np.tile(np.arange(expert.rubric_count_, dtype=np.int32), (len(documents), 1))
    return expert.score(documents, shortlist)[..., 1]


def spelt(analyser, explanation):
    return {frozenset(analyser.spell(cue.terms)): pytest.approx(cue.weight) for cue in explanation.cues}


def test_the_weight_of_the_worked_example():
    """Ten documents, four of them with the term, and one more outside: 4 / (10 * 2)."""
    texts, labels = ["wheat"] * 4 + ["barley"] * 6 + ["wheat", "oil"], [["a"]] * 10 + [["b"]] * 2
    expert, analyser = fitted("itemsets", texts, labels)
    np.testing.assert_allclose(sums(expert, analyser.analyse(["wheat wheat"])), [[0.2, 1 / (2 * 5)]])


@pytest.mark.parametrize(
    "settings",
    [
        {"keep": 1000},
        {"keep": 5},
        {"selection": "percent", "keep": 40, "size_factors": [1, 5, 7]},
        {"selection": "percent", "keep": 30, "window": 4},
    ],
)
def test_itemsets_equal_a_plain_reading_of_the_paper(settings):
    training = random_set(60, rubrics=4, words=30, length=8)
    expert = new_expert("itemsets", max_size=3, min_percent=15, min_documents=1, **settings).fit(training)
    window, held = settings.get("window", 100), []
    for row in range(len(training)):
        terms = training.documents.sequence(row).tolist()
        runs = [sorted(set(terms[at : at + window])) for at in range(len(terms))]
        held.append({items for run in runs for size in (1, 2, 3) for items in combinations(run, size)})
    sets = sorted(set().union(*held))
    holds = np.array([[items in own for own in held] for items in sets], float)
    within = holds @ training.labels.scipy().toarray()
    frequent = (within / training.sizes >= 0.15).any(1)
    weights = within / (training.sizes * (1 + holds.sum(1)[:, None] - within)) * frequent[:, None]

    sizes, expected = np.array([len(items) for items in sets]), np.zeros_like(weights)
    for rubric, size in product(range(4), (1, 2, 3)):
        cues = expert.portray(training.documents.analyser, rubric).cues
        chosen = [sets.index(tuple(sorted(cue.terms))) for cue in cues if len(cue.terms) == size]
        best = np.sort(weights[(sizes == size) & (weights[:, rubric] > 0), rubric])[::-1]
        is_percent = "selection" in settings
        best = (
            best[best >= best[:1].sum() * settings["keep"] / 100 - 1e-12]
            if is_percent
            else best[: settings["keep"]]
        )
        # Equal weights may be chosen either way, so the weights are compared and not the sets.
        np.testing.assert_allclose(weights[chosen, rubric], best, rtol=1e-5)
        expected[chosen, rubric] = weights[chosen, rubric] * settings.get("size_factors", [1, 2, 3])[size - 1]
    np.testing.assert_allclose(sums(expert, training.documents), holds.T @ expected, rtol=1e-4)
    assert expected[sizes > 1].any()


CORPUS = Corpus(
    [Document(str(n), "wheat flour bread" + " rare" * (n == 0), ("grain",)) for n in range(20)]
    + [Document(str(n), "oil tanker barrel", ("fuel",)) for n in range(20, 40)]
)


@pytest.mark.parametrize(
    ("percent", "assigned"),
    [(65, {"grain", "fuel"}), (70, {"grain"}), (100, {"grain"}), (0, {"grain", "fuel"})],
)
def test_percent_of_best_decides_even_where_training_had_single_labels(percent, assigned):
    settings = {"experts.itemsets.percent_of_best": percent, "policy.out_of_domain": False}
    model = rubrika.train(CORPUS, recipe="itemsets", settings=settings, language="en")
    mixed, pure = model.classify(["wheat flour bread oil tanker", "wheat"])
    assert (set(mixed.assigned), pure.assigned) == (assigned, ["grain"])


def test_a_tiny_rubric_can_be_kept_from_outweighing_a_large_one():
    texts, labels = ["wheat"] * 9 + ["wheat", "wheat gold", "tuesday"], [["a"]] * 9 + [[], [], ["b"]]
    paper, analyser = fitted("itemsets", texts, labels)
    document = analyser.analyse(["wheat on Tuesday"])
    np.testing.assert_allclose(sums(paper, document), [[1 / 3, 1]])
    np.testing.assert_allclose(
        sums(fitted("itemsets", texts, labels, least_size=5)[0], document), [[1 / 3, 1 / 5]]
    )


def test_abstains_without_a_match_and_evaluation_reports_m():
    model = rubrika.train(CORPUS, recipe="itemsets", settings={"policy.out_of_domain": False}, language="en")
    (result,) = model.classify("rare")
    assert (result.assigned, result.status) == ([], "review")
    texts = ["rare", "wheat", "flour", "bread"]
    assert (
        rubrika.evaluate(model, Corpus([Document(one, one, ("grain",)) for one in texts])).unassigned == 0.25
    )


def test_an_itemset_may_need_several_windows():
    texts, labels = ["red wine x y z wine red"] * 2 + ["red", "wine"], [["a"]] * 2 + [["b"]] * 2
    expert, analyser = fitted("itemsets", texts, labels, max_size=2, window=2, occurrences=2)
    pair = frozenset(["red", "wine"])
    assert pair in spelt(analyser, expert.explain(analyser.analyse(["wine red red wine"]), 0))
    for text in ("red wine red", "red wine, red zyzzyva wine"):
        assert pair not in spelt(analyser, expert.explain(analyser.analyse([text]), 0))


def test_the_cues_add_up_to_the_score():
    training = random_set()
    expert, document = new_expert("itemsets", max_size=2).fit(training), training.documents.take(slice(1))
    totals = [
        sum(cue.weight for cue in expert.explain(document, r).cues) for r in range(training.rubric_count)
    ]
    np.testing.assert_allclose(totals, all_scores(expert, document)[0], rtol=1e-5)
    assert max(totals) == pytest.approx(1)


def test_too_many_itemsets_are_refused_with_a_percentage_that_works():
    training = random_set()
    with pytest.raises(RecipeError, match="more than 1,000 itemsets") as refusal:
        new_expert("itemsets", max_size=3, limit=1000).fit(training)
    percent = 100 * refusal.value.support
    assert f"Set min_percent = {percent:g}" in str(refusal.value)
    assert len(new_expert("itemsets", max_size=3, limit=1000, min_percent=percent).fit(training).sets_)


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("itemsets", {"selection": "percent", "keep": 140}, "100 at most"),
        ("itemsets", {"keep": 2.5}, "must be whole"),
        ("itemsets", {"max_size": 2, "size_factors": [1]}, "must have 2 factors"),
        ("itemsets", {"max_size": 3, "window": 2}, "cannot hold 3 terms"),
        ("itemsets", {"occurrences": 2}, "set window"),
        ("genetic", {"required_terms": 60}, "64 at most"),
        ("genetic", {"population": 2}, "less than population"),
    ],
)
def test_settings_that_contradict_each_other(name, settings, cause):
    with pytest.raises(RecipeError, match=cause):
        new_expert(name, **settings)


def test_association_scores_by_the_most_confident_rule_and_keeps_no_idle_one():
    texts = ["interest rate"] * 8 + ["interest hobby"] * 6 + ["birth rate"] * 6
    expert, analyser = fitted("association", texts, [["money"]] * 8 + [[]] * 12, caution=2)
    assert spelt(analyser, expert.portray(analyser, 0)) == {frozenset(["interest", "rate"]): 0.8}
    documents = analyser.analyse(["rate of interest", "interest"])
    np.testing.assert_allclose(all_scores(expert, documents), [[0.8], [0]])


def test_association_accepts_rules_down_to_the_best_f1():
    texts = ["durum"] * 6 + ["flour"] * 4 + ["bread"] * 2 + ["flour"] * 2 + ["bread"] * 8 + ["tar"] * 90
    expert, analyser = fitted("association", texts, [["wheat"]] * 12 + [[]] * 100, caution=0)
    scores = all_scores(expert, analyser.analyse(["durum", "flour", "bread"]))
    np.testing.assert_allclose(scores[:, 0], [1, 4 / 6, 2 / 10])
    assert (scores > expert.threshold(scores, np.zeros((3, 1), np.int32)))[:, 0].tolist() == [
        True,
        True,
        False,
    ]


def test_association_equals_the_best_of_all_rules_on_its_own_examples():
    training = random_set(80, rubrics=3, words=20, length=8)
    expert = new_expert("association", max_size=2, min_support=0, min_confidence=0, terms=100, caution=2).fit(
        training
    )
    present = np.array([np.bincount(training.documents.sequence(r), minlength=20) > 0 for r in range(80)])
    scores = all_scores(expert, training.documents)
    for rubric, filed in enumerate(training.labels.scipy().toarray().T > 0):
        telling = np.flatnonzero(present[filed].mean(0) >= present.mean(0))
        fires = np.array([present[:, a] & present[:, b] for a, b in product(telling, telling)])
        fires = fires[fires[:, filed].sum(1) >= 2]
        best = (fires * (fires[:, filed].sum(1) / (fires.sum(1) + 2))[:, None]).max(0)
        np.testing.assert_allclose(scores[filed, rubric], best[filed], rtol=1e-5)


def test_genetic_recovers_a_planted_rule():
    rng, words = np.random.default_rng(0), ["oil", "petrol", "diesel", "olive", *(f"w{n}" for n in range(40))]
    bags = [set(rng.choice(words, 7)) for _ in range(600)]
    labels = [["fuel"] if bag & {"oil", "petrol", "diesel"} and "olive" not in bag else [] for bag in bags]
    expert, analyser = fitted("genetic", [" ".join(sorted(bag)) for bag in bags], labels)
    rule = {frozenset([word]): 1 for word in words[:3]} | {frozenset(["olive"]): -3}
    assert spelt(analyser, expert.portray(analyser, 0)) == rule
    scores = all_scores(expert, analyser.analyse(["diesel", "oil petrol diesel olive", "w1"]))
    assert (scores[:, 0] > 0).tolist() == [True, False, False]
