"""Spelling out control characters, so that a user's text cannot drive a terminal or break a line."""

import re

# All controls but the tab and the line feed; marks that reverse the order of text; lone surrogates.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def printable_data(text: str) -> str:
    """Like `printable`, but with escapes that leave JSON valid."""
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def one_line(text: str) -> str:
    return text if text.isprintable() else printable(" ".join(text.split()))
