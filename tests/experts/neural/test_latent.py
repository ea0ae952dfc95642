from dataclasses import replace

import numpy as np

from rubrika import Rubric, Scheme
from rubrika.experts.explanation import Pairs
from tests.experts.training_sets import all_scores, new_expert, random_set, training_set

WORDS = {"pairs": 0, "lead": 0}


def test_it_learns_what_words_mean_together():
    meanings = {"hot wet": "same", "cold dry": "same", "hot dry": "other", "cold wet": "other"}
    texts = [*meanings] * 20
    training = training_set(texts, [[meanings[text]] for text in texts])
    scores = all_scores(new_expert("latent", features=WORDS).fit(training), training.documents.take(slice(4)))
    assert [training.scheme.ids[best] for best in scores.argmax(1)] == [*meanings.values()]


def test_a_huge_corpus_is_learnt_from_a_sample_and_scored_where_asked(monkeypatch):
    monkeypatch.setattr("rubrika.experts.neural.latent._VISITS", (150, 150))
    things = ["wheat", "oil", "gold"]
    training = training_set(
        [f"{thing} prices" for thing in things] * 200, [[thing] for thing in things] * 200, folds=2
    )
    scored = np.arange(0, 600, 7)
    scores = new_expert("latent", features=WORDS).fit_held_out(replace(training, scored=scored))[scored, :, 0]
    best = training.shortlist[scored, scores.argmax(1)]
    assert [training.scheme.ids[rubric] for rubric in best] == [things[row % 3] for row in scored]


def test_a_rubric_shares_what_its_siblings_teach():
    parents = {
        "wheat": "grain",
        "rye": "grain",
        "oats": "grain",
        "oil": "fuel",
        "gas": "fuel",
        "coal": "fuel",
    }
    texts = [f"{name} {name}s" for name in parents] * 20

    def likeness_of_siblings(rubrics):
        training = training_set(texts, [[text.split()[0]] for text in texts], Scheme(rubrics))
        outputs = new_expert("latent", features=WORDS).fit(training).outputs_
        wheat, rye, oil = (outputs[training.scheme.positions[name]] for name in ("wheat", "rye", "oil"))
        return np.corrcoef(wheat, rye)[0, 1] - np.corrcoef(wheat, oil)[0, 1]

    tree = [Rubric("grain"), Rubric("fuel"), *(Rubric(name, parents=(up,)) for name, up in parents.items())]
    assert likeness_of_siblings(tree) > likeness_of_siblings([Rubric(name) for name in parents]) + 0.1


def test_scores_equal_numpy_and_the_contributions_add_up():
    training = random_set()
    expert = new_expert("latent").fit(training)
    features = training.features(expert.settings.features)
    hidden = np.maximum(features.scipy()[:, expert.columns_] @ expert.inputs_[1:], 0)
    expected = (hidden @ expert.outputs_.T + expert.biases_) / 4
    np.testing.assert_allclose(all_scores(expert, training.documents), expected, atol=1e-4)
    rubrics = expected.argmax(1)
    added = (
        expert.explain_many(training.documents, Pairs(np.arange(len(rubrics)), rubrics)).words.sums()
        + expert.biases_[rubrics] / 4
    )
    np.testing.assert_allclose(added, expected.max(1), atol=1e-4)
