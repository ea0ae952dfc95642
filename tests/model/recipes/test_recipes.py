import pytest

from rubrika.errors import RecipeError
from rubrika.model.recipes.files import built_in_recipes, parse_assignments, read_recipe


@pytest.mark.parametrize("name", built_in_recipes())
def test_a_recipe_written_out_reads_back_the_same(name, tmp_path):
    path = tmp_path / f"{name}.toml"
    path.write_text(read_recipe(name).toml(), encoding="utf-8")
    assert read_recipe(path) == read_recipe(name)


def test_a_setting_changes_one_value_and_keeps_its_neighbours():
    before = read_recipe().experts["svm"].settings
    changes = parse_assignments(["experts.svm.features.pairs=0", "analyser.stemmer = porter"])
    recipe = read_recipe("default", changes)
    after = recipe.experts["svm"].settings
    assert (after.features.pairs, after.features.lead, after.cost) == (0, before.features.lead, before.cost)
    assert recipe.analyser.stemmer == "porter"


def test_a_file_extends_another_and_reads_its_stop_list_from_beside_itself(tmp_path):
    (tmp_path / "stop.txt").write_text("# articles\r\nthe\r\na an\r\n", encoding="utf-8-sig")
    text = 'extends = "default"\nexperts.names = false\n[analyser]\nstop_words_file = "stop.txt"\n'
    (tmp_path / "mine.toml").write_text(text, encoding="utf-16")
    recipe = read_recipe(tmp_path / "mine.toml")
    assert recipe.analyser.stop_words == ("the", "a", "an")
    assert "names" not in recipe.experts | recipe.shortlist.proposers


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("experts.svm.cots=1", "'experts.svm.cots'. Did you mean 'cost'"),
        ("experts.svm.features.pair=1", "'experts.svm.features.pair'. Did you mean 'pairs'"),
        ("experts.svm.cost=-1", "experts.svm.cost: Expected `float` > 0"),
        ("experts.svm.cost=nan", "experts.svm.cost"),
        ("experts.svm.features.strength=binry", "Did you mean 'binary'"),
        ("experts.smv.cost=1", "unknown expert 'smv'"),
        ("experts=3", "expected a table"),
        ("combiner.method=lone", "takes one expert"),
        ("shortlist.proposers.svm=1", "cannot propose"),
        ("polcy.precision=1", "Did you mean 'policy'"),
        ("cost", "KEY=VALUE"),
    ],
)
def test_a_bad_setting_is_named(assignment, message):
    with pytest.raises(RecipeError, match=message):
        read_recipe("default", parse_assignments([assignment]))


@pytest.mark.parametrize(
    ("text", "message"), [("[experts.svm]\ncost = \n", "line 2"), ('extends = "bad.toml"', "circle")]
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(RecipeError, match=f"bad.toml.*{message}"):
        read_recipe(tmp_path / "bad.toml")
