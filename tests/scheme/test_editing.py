import random

import pytest

from rubrika import Rubric, Scheme
from rubrika.errors import SchemeError
from rubrika.scheme import editing
from rubrika.scheme.labels import Finder


def chain():
    """a > b > c > d, and x beside b."""
    parents = {"a": (), "b": ("a",), "c": ("b",), "d": ("c",), "x": ("a",)}
    return Scheme(Rubric(id_, {"en": id_.upper() * 3}, above) for id_, above in parents.items())


def test_a_renamed_rubric_is_still_found_by_its_old_name():
    scheme = Scheme([Rubric("1", {"en": "Fowl", "cs": "Ptáci"})])
    renamed = editing.rename(scheme, "1", "  Birds ", "en")
    assert renamed["1"].names == {"en": "Birds", "cs": "Ptáci"}
    assert Finder(renamed, "en").find("fowl") == ["1"]
    assert editing.rename(renamed, "1", "Fowl", "en")["1"].synonyms == {"en": ("Birds",)}


def test_merging_hands_over_the_rubrics_below_even_into_one_of_them():
    merged = editing.merge(chain(), "b", "x")
    assert (merged.successors("b"), merged["c"].parents, merged["x"].synonyms) == (
        ["x"],
        ("x",),
        {"en": ("BBB",)},
    )
    assert editing.merge(chain(), "b", "d").ancestors("d") == ["c", "a"]


def test_moving_keeps_the_other_parents():
    scheme = editing.move(chain(), "d", "x", None, "en")
    assert set(editing.move(scheme, "d", "a", "c", "en")["d"].parents) == {"a", "x"}
    assert editing.move(scheme, "d", None, "c", "en")["d"].parents == ()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda scheme: editing.move(scheme, "b", "d", "a", "en"), "below it"),
        (lambda scheme: editing.rename(scheme, "b", "xxx", "en"), "already there"),
        (lambda scheme: editing.rename(scheme, "b", " ", "en"), "Give the rubric a name"),
        (lambda scheme: editing.add(scheme, Rubric("c", {"en": "New"}), "en"), "belongs to “CCC”"),
        (lambda scheme: editing.merge(scheme, "b", "b"), "itself"),
    ],
)
def test_what_cannot_be_done(edit, message):
    with pytest.raises(SchemeError, match=message):
        edit(chain())


@pytest.mark.parametrize("seed", range(10))
def test_any_edits_continue_the_scheme_and_leave_each_rubric_a_successor(seed):
    rng, scheme = random.Random(seed), chain()
    for step in range(40):
        before, (one, other) = scheme, rng.choices([each.id for each in scheme if not each.retired], k=2)
        scheme = editing.add(scheme, Rubric("", {"en": f"New {step}"}, (one,)), "en")
        if one != other and rng.random() < 0.5:
            scheme = editing.merge(scheme, one, other)
        elif other not in scheme.branch(one):
            scheme = editing.move(scheme, one, other, rng.choice([None, *scheme[one].parents]), "en")
        assert scheme.ids[:-1] == before.ids
        assert all(len(scheme.successors(id_)) == 1 for id_ in scheme.ids)
        assert not any(scheme[parent].retired for rubric in scheme for parent in rubric.parents)
