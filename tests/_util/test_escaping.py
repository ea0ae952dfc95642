import json

from hypothesis import given
from hypothesis import strategies as st

from rubrika._util.escaping import one_line, printable, printable_data


def test_controls_are_spelt_out_and_letters_are_left():
    assert printable("a\x1b[2J\x9b\u202e\r\tž\n") == "a\\x1b[2J\\x9b\\u202e\\r\tž\n"
    assert one_line("a\r\n\tb\x07\ud800") == "a b\\x07\\ud800"
    assert one_line("می\u200cروم") == "می\u200cروم"


@given(st.text())
def test_json_stays_valid(text):
    text += "\x9b\u202e"
    shown = printable_data(json.dumps(text, ensure_ascii=False))
    assert json.loads(shown) == text
    assert not {"\x9b", "\u202e"} & set(shown)
