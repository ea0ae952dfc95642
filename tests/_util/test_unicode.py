import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika._util.unicode import normalise

FORMS = ["NFC", "NFD", "NFKC", "NFKD"]


@given(st.sampled_from(FORMS), st.lists(st.text("aeč\u0301\u0316\u030c①ｶ\uff9e한", max_size=30)))
def test_real_text_gets_its_normal_form(form, words):
    text = " ".join(words)
    assert normalise(form, text) == unicodedata.normalize(form, text)


@pytest.mark.parametrize("marks", ["\u0301\u0316", "\u0301\uff9e", "\u0f73", "\U0001d16d\U0001d165"])
def test_a_long_run_of_marks_is_sorted_in_short_pieces(marks, monkeypatch):
    sizes, normalize = [], unicodedata.normalize
    monkeypatch.setattr(
        unicodedata, "normalize", lambda form, text: sizes.append(len(text)) or normalize(form, text)
    )
    result = normalise("NFKD", "a" + marks * 5000)
    assert max(sizes) < 40
    assert sorted(result) == sorted("a" + normalize("NFKD", marks) * 5000)
