from hypothesis import given

from rubrika import Rubric, Scheme
from rubrika.scheme.revision import compare_schemes, revise
from tests.scheme.test_tables import schemes

OLD = Scheme(
    [
        Rubric("crops", {"en": "Crops"}),
        Rubric("fuel", {"en": "Fuel"}),
        Rubric("corn", {"en": "Corn"}, ("crops",)),
        Rubric("maize", {"en": "Maize"}, ("crops",)),
        Rubric("oil", {"en": "Oil"}, ("crops",)),
        Rubric("rye", {"en": "Rye"}, ("crops",)),
        Rubric("wood", {"en": "Wood"}, ("crops",)),
        Rubric("peat", {"en": "Peat"}, retired=True),
    ]
)
NEW = Scheme(
    [
        Rubric("crops", {"en": "Field crops"}),
        Rubric("fuel", {"en": "Fuel", "cs": "Palivo"}),
        Rubric("corn", retired=True, replaced_by=("maize",)),
        Rubric("maize", {"en": "Maize"}, ("crops",)),
        Rubric("oil", retired=True, replaced_by=("crops", "crude")),
        Rubric("crude", {"en": "Crude oil"}, ("fuel",)),
        Rubric("wood", {"en": "Wood"}, ("fuel",)),
        Rubric("peat", {"en": "Peat"}),
    ]
)


def test_each_kind_of_change_is_found():
    assert [
        (change.kind, change.id, change.name, change.describe()) for change in compare_schemes(OLD, NEW)
    ] == [
        ("new", "crude", "Crude oil", "under fuel"),
        ("renamed", "crops", "Field crops", "from Crops to Field crops"),
        ("moved", "wood", "Wood", "from crops to fuel"),
        ("merged", "corn", "Corn", "into maize"),
        ("split", "oil", "Oil", "into crops, crude"),
        ("retired", "rye", "Rye", ""),
        ("restored", "peat", "Peat", ""),
        ("edited", "fuel", "Fuel", "names"),
    ]


def test_stating_a_names_language_is_no_change():
    changes = compare_schemes(Scheme([Rubric("a", {"": "A"})]), Scheme([Rubric("a", {"en": "A"})]))
    assert changes == []


def test_an_earlier_replacement_outlives_its_record():
    revised = revise(revise(OLD, NEW), Scheme(rubric for rubric in NEW if not rubric.retired))
    assert revised.successors("corn") == ["maize"]


@given(schemes(), schemes())
def test_revising_keeps_every_position_and_takes_the_new_records(old, new):
    revised = revise(old, new)
    assert revised.ids[: len(old)] == old.ids
    assert set(revised.ids) == {*old.ids, *new.ids}
    assert all(revised[id_] == new[id_] if id_ in new else revised[id_].retired for id_ in revised.ids)
    assert compare_schemes(revised, new) == compare_schemes(old, old) == []
