import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika import Rubric, Scheme
from rubrika.errors import SchemeError
from rubrika.scheme.labels import fold, resolve_labels

SCHEME = Scheme(
    [
        Rubric("farm", {"en": "Farming"}),
        Rubric("law", {"en": "Law"}),
        Rubric(
            "007",
            {"en": "Wheat, spelt and rye", "cs": "Pšenice"},
            ("farm",),
            {"en": ("Durum wheat", "Law")},
            "01.50",
            "http://x.org/p7",
        ),
        Rubric("h1", {"en": "History"}, ("farm",)),
        Rubric("h2", {"en": "History"}, ("law",)),
        Rubric("aids1", {"en": "AIDS"}),
        Rubric("aids2", {"en": "Aids"}),
        Rubric("g1", {"en": "Gift"}),
        Rubric("g2", {"de": "Gift"}),
        Rubric("older", {"en": "Tillage"}, retired=True, replaced_by=("old",)),
        Rubric("old", {"en": "Farming"}, retired=True, replaced_by=("farm", "007")),
        Rubric("gone", retired=True),
    ]
)


@pytest.mark.parametrize(
    "label",
    [
        "007",
        " 007 ",
        "http://x.org/p7",
        "<http://x.org/p7>",
        "https://x.org/p7",
        "p7",
        "01.50",
        "Wheat, spelt and rye",
        "wheat,\u00a0spelt  AND rye.",
        "PŠENICE",
        unicodedata.normalize("NFD", "Pšenice"),
        "durum wheat",
        "Farming > Pšenice",
    ],
)
def test_every_way_to_name_a_rubric(label):
    assert resolve_labels(SCHEME, [label]) == ({label: ["007"]}, {}, [])


def test_a_code_is_not_read_as_a_number():
    assert set(resolve_labels(SCHEME, ["farm", "7", "1.5"]).unknown) == {"7", "1.5"}


@pytest.mark.parametrize(
    ("label", "id_"),
    [
        ("LAW", "law"),
        ("AIDS", "aids1"),
        ("Aids", "aids2"),
        ("Farming", "farm"),
        ("Law/History", "h2"),
        ("gift", "g2"),
    ],
)
def test_the_closer_fit_wins(label, id_):
    assert resolve_labels(SCHEME, [label], "de").rubrics[label] == [id_]


@pytest.mark.parametrize(
    ("label", "both"), [("History", "'h1'.*'h2'"), ("aids", "'aids1'.*'aids2'"), ("Gift", "g1.*g2")]
)
def test_a_shared_name_is_an_error_naming_both(label, both):
    with pytest.raises(SchemeError, match=both):
        resolve_labels(SCHEME, ["farm", label])


def test_old_labels_follow_their_replacements():
    rubrics, unknown, notes = resolve_labels(SCHEME, ["Tillage", "old", "gone"])
    assert rubrics == {"Tillage": ["farm", "007"], "old": ["farm", "007"], "gone": []}
    assert not unknown
    assert "2 retired labels" in notes[0] and "no replacement: 'gone'" in notes[1]


def test_unknown_labels_get_one_summary():
    labels = ["farm", *["Farmnig"] * 1000, *(f"zzz{number}" for number in range(30))]
    rubrics, unknown, [note] = resolve_labels(SCHEME, labels)
    assert rubrics["Farmnig"] == [] and unknown["Farmnig"] == 1000
    assert "31 labels" in note and "1,030 times" in note and "and 23 more" in note
    assert "'Farmnig' (1,000 times; did you mean 'Farming'?)" in note


def test_it_is_an_error_if_no_label_resolves():
    with pytest.raises(SchemeError, match=r"None of the labels.*'Farmnig'"):
        resolve_labels(SCHEME, ["Farmnig", "x" * 1_000_000])
    assert resolve_labels(SCHEME, ["Farmnig"], strict=False).unknown == {"Farmnig": 1}
    assert resolve_labels(SCHEME, []) == ({}, {}, [])


@given(st.lists(st.text("abcčДдΣ ,.5", min_size=1).filter(str.strip), min_size=1, unique_by=fold))
def test_a_unique_name_resolves_in_any_case_and_form(names):
    scheme = Scheme(Rubric(f"#{row}", {"": name}) for row, name in enumerate(names))
    labels = [unicodedata.normalize("NFD", f" {name.upper()}") for name in names]
    rubrics = resolve_labels(scheme, labels).rubrics
    assert [rubrics[label] for label in labels] == [[f"#{row}"] for row in range(len(names))]


def test_paths_from_elsewhere_are_read_by_their_end_only_where_that_is_the_rule():
    rubrics, _, [note] = resolve_labels(SCHEME, ["2026/Law", "<http://y.org/007>", "farm"])
    assert (
        rubrics == {"2026/Law": ["law"], "<http://y.org/007>": ["007"], "farm": ["farm"]}
        and "2 labels" in note
    )
    assert resolve_labels(SCHEME, ["Order/Law", "farm", "007"]).unknown == {"Order/Law": 1}


def test_for_training_a_split_rubric_stays_itself():
    scheme = Scheme(
        [Rubric("birds", retired=True, replaced_by=("gulls", "owls")), Rubric("gulls"), Rubric("owls")]
    )
    assert resolve_labels(scheme, ["birds"]).rubrics == {"birds": ["gulls", "owls"]}
    resolution = resolve_labels(scheme, ["Birds", "Birds"], keep_split=True)
    assert resolution.rubrics == {"Birds": ["birds"]} and "(2 times; now gulls, owls)" in resolution.notes[0]
