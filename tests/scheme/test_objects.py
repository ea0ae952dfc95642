import pandas as pd
import polars as pl
import pytest

from rubrika import Rubric, Scheme, read_scheme
from rubrika.errors import SchemeError
from rubrika.scheme.reading import as_scheme

COLUMNS = {"id": [1, 2], "name": ["Grain", "Wheat"], "parent": [None, 1]}
NAMED = [Rubric("1", {"": "Grain"}), Rubric("2", {"": "Wheat"}, ("1",))]


@pytest.mark.parametrize(
    "given",
    [
        COLUMNS,
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).set_index("id"),
        pl.DataFrame(COLUMNS),
        [{"id": 1, "name": "Grain"}, {"id": 2, "name": "Wheat", "parent": 1}],
        [(1, "Grain"), (2, "Wheat", 1)],
        {1: {"name": "Grain"}, 2: {"name": "Wheat", "parent": "Grain"}},
        NAMED,
        Scheme(NAMED),
    ],
    ids=lambda given: type(given).__name__,
)
def test_every_shape_of_a_table(given):
    assert as_scheme(given).rubrics == NAMED


@pytest.mark.parametrize("given", [["rye", "oats"], {"oats", "rye"}, pd.Series(["rye", "oats", "rye"])])
def test_a_list_of_labels(given):
    assert as_scheme(given).rubrics == [Rubric("oats"), Rubric("rye")]


def test_a_dict_is_a_tree():
    scheme = as_scheme({"farming": {"grain": ["rye", "oats"], "cattle": None}, "law": []})
    assert {rubric.id: scheme.ancestors(rubric.id) for rubric in scheme} == {
        "farming": [],
        "law": [],
        "grain": ["farming"],
        "cattle": ["farming"],
        "rye": ["grain", "farming"],
        "oats": ["grain", "farming"],
    }


def test_the_texts_of_a_dict_are_names_or_definitions():
    assert as_scheme({"a": "Crude oil"})["a"].names == {"": "Crude oil"}
    billing = as_scheme({"billing": "refunds, invoices and being charged twice"})["billing"]
    assert (billing.names, billing.descriptions) == ({}, {"": "refunds, invoices and being charged twice"})


def test_languages_and_lists_in_a_row():
    [rubric] = read_scheme(
        [{"id": "w", "name": {"en": "Wheat", "cs": "Pšenice"}, "synonyms": ("Spelt; old",)}]
    )
    assert (rubric.names, rubric.synonyms) == ({"en": "Wheat", "cs": "Pšenice"}, {"": ("Spelt; old",)})


@pytest.mark.parametrize(("given", "cause"), [([], "is empty"), (7, "int"), (["a", None], "item 2")])
def test_what_is_no_scheme(given, cause):
    with pytest.raises(SchemeError, match=cause):
        as_scheme(given)
