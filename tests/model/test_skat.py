import pytest

import rubrika
from rubrika.model.recipes.files import read_recipe
from tests.samples import sample_corpus, sample_scheme

CHAINS = {
    "scat_1": ("random(5, 1000)",),
    "scat_2": ("common(99)", "random(20, 2000)"),
    "scat_3": ("common(99)", "random(20, 7000)"),
    "scat_4": ("common(95)", "random(20, 7000)"),
    "scat_5": ("common(95)", "random(20, 7000)"),
    "hier_scat_6": ("sib", "common(95)", "random(20, 7000)"),
}


@pytest.mark.parametrize("name", CHAINS)
def test_a_preset_has_the_papers_chain_and_choice_of_method(name):
    recipe = read_recipe(name)
    assert recipe.negatives.chain == CHAINS[name]
    assert (recipe.combiner.method, recipe.validation.folds) == ("best", 5)


@pytest.mark.parametrize("name", ["skat", "scat_1", "scat_4", "hier_scat_6"])
def test_files_the_sample(name):
    model = rubrika.train(sample_corpus(200), sample_scheme(), recipe=name, language="en")
    assert rubrika.evaluate(model, sample_corpus(100, seed=1)).micro_f1 > 0.85
