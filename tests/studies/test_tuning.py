import random
import tomllib
from itertools import count
from types import SimpleNamespace

import pytest

import rubrika
from rubrika import Corpus, Document
from rubrika.errors import RecipeError
from rubrika.experts.registry import EXPERTS
from rubrika.model.recipes.files import built_in_recipes, read_recipe
from rubrika.studies import tuning
from rubrika.studies.search import search
from rubrika.studies.search.moves import moves_of
from rubrika.studies.tuning import tune
from tests.samples import TOPICS, sample_corpus, sample_scheme

CORPUS, SCHEME = sample_corpus(300), sample_scheme()
QUICK = {"validation.folds": 2}


def set_clock(monkeypatch, clock):
    for module in (search, tuning):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=clock))


@pytest.fixture
def trainings(monkeypatch):
    """A clock on which a training takes a second for each 300 documents. Lists their sizes."""
    sizes, fit = [], search.fit

    def timed(corpus, *rest):
        trained = fit(corpus, *rest)
        sizes.append(len(corpus))
        return trained

    monkeypatch.setattr(search, "fit", timed)
    set_clock(monkeypatch, lambda: sum(sizes) / 300)
    return sizes


def poor_recipe(**more):
    return read_recipe("neighbours", {"experts.neighbours.threshold": 0.9} | QUICK | more)


def test_mends_a_poor_setting_within_the_time(trainings):
    start = poor_recipe(**{"policy.precision": 0.9, "validation.method": "resubstitution"})
    tuned = tune(CORPUS, SCHEME, start, 14, "en")
    assert tuned.recipe.experts["neighbours"].settings.threshold < 0.9
    assert (tuned.recipe.policy, tuned.recipe.validation) == (start.policy, start.validation)
    assert 10 < tuned.seconds <= 14
    assert "experts.neighbours.threshold=" in tuned.lines()[-1]
    saved = read_recipe(tomllib.loads(tuned.recipe.toml()))
    assert saved.tables() == tuned.recipe.tables()
    before, after = (
        rubrika.evaluate(
            rubrika.train(CORPUS, SCHEME, recipe=recipe, language="en"), sample_corpus(200, seed=1)
        )
        for recipe in (start, saved)
    )
    assert after.micro_f1 > before.micro_f1 + 0.1


def test_a_large_corpus_is_searched_on_a_sample_and_checked_on_more(trainings, monkeypatch):
    monkeypatch.setattr(search, "_FIRST_SAMPLE", 150)
    tuned = tune(sample_corpus(2000), SCHEME, poor_recipe(), 15, "en")
    assert tuned.changes
    assert tuned.documents == 150
    assert min(trainings[-4:]) > 150
    assert tuned.seconds <= 15


def test_luck_on_random_labels_is_not_taken_for_a_gain(trainings):
    rng = random.Random(0)
    corpus = Corpus([Document(doc.id, doc.text, (rng.choice(sorted(TOPICS)),)) for doc in CORPUS])
    start = read_recipe("neighbours", QUICK | {"combiner.method": "logistic", "cuts.single_label": True})
    tuned = tune(corpus, None, start, 25, "en")
    assert tuned.gain is not None, "the search itself should have been fooled"
    assert tuned.recipe is start
    assert "no gain beyond noise" in tuned.lines()[-1]


def test_the_default_recipe_can_be_tuned(trainings):
    assert tune(CORPUS, None, "default", 9).trials == 2


def test_a_training_that_outlasts_the_time_is_stopped(monkeypatch):
    set_clock(monkeypatch, count().__next__)
    tuned = tune(CORPUS, SCHEME, "default", 2, "en")
    assert tuned.seconds < 6
    assert tuned.recipe == read_recipe("default")
    assert "too short" in tuned.lines()[-1]


def test_too_few_documents_or_no_time():
    assert "at least 40" in tune(CORPUS.take(range(9)), SCHEME).lines()[0]
    for seconds in (0, -1, float("nan")):
        with pytest.raises(RecipeError, match="above 0"):
            tune(CORPUS, SCHEME, seconds=seconds)


@pytest.mark.parametrize("name", sorted({*built_in_recipes(), *EXPERTS} - {"rules"}))
def test_every_recipe_has_moves_that_it_accepts(name):
    recipe, accepted = read_recipe(name), 0
    steps = [(move.key, value) for move in moves_of(recipe) if (value := move.step(move.start)) is not None]
    for key, value in steps:
        try:
            accepted += read_recipe(recipe, {key: value}).tables() != recipe.tables()
        except RecipeError as error:
            assert "unknown key" not in str(error)
    assert accepted > 0.5 * len(steps) > 0
