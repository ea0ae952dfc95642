"""Kernels of `contacts.py`."""

from typing import Any

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import kernel, subroutine
from rubrika.text._words import character

OTHER, DIGIT, LETTER, BETWEEN_DIGITS, IN_ADDRESS, ANYWHERE = range(6)
GLUE, GLUED_AT = 1, 2
"""Bytes that the splitter takes for letters."""
LEAST_DIGITS = 7
_AT, _SPACE = 64, 32
_WIDEST_GAP = 3
_LONGEST_PART = 254


@subroutine
def _kind_at(text: Array, at: int, kinds: Array) -> tuple[int, Any]:
    """Return a character's kind, and where the next one starts."""
    kind, after = character(text, np.uint64(at), kinds)
    return kind, np.int64(after)


@subroutine
def _glue(text: Array, begin: int, end: int, kinds: Array) -> None:
    """Replace all but letters and digits by invisible characters of the same length in bytes."""
    at = begin
    while at < end:
        kind, after = _kind_at(text, at, kinds)
        size = after - at
        if kind != DIGIT and kind != LETTER:
            if size == 1:
                text[at] = GLUED_AT if text[at] == _AT else GLUE
            elif size == 2:  # a soft hyphen
                text[at], text[at + 1] = 0xC2, 0xAD
            else:  # a word joiner
                text[at], text[at + 1], text[at + 2] = 0xE2, 0x81, 0xA0
        at += size


@subroutine
def _join_number(text: Array, begin: int, kinds: Array) -> int:
    """Join the groups of digits that start here, unless they are few or all years. Return their end."""
    at, end, digits, group, gap, years = begin, begin, 0, 0, 0, True
    while gap <= _WIDEST_GAP:
        kind, after = _kind_at(text, at, kinds)
        if kind == DIGIT:
            if group == 0:
                century = 10 * (text[at] - 48) + text[at + 1] - 48
                years &= 10 <= century <= 20
            digits, group, gap, end = digits + 1, group + 1, 0, after
        else:
            years &= group == 0 or group == 4
            group, gap = 0, gap + 1
            if kind != BETWEEN_DIGITS and kind != ANYWHERE:
                break
        at = after
    if digits >= LEAST_DIGITS and not years:
        _glue(text, begin, end, kinds)
    return end


@subroutine
def _address_edge(text: Array, sign: int, step: int, kinds: Array) -> int:
    """Return where the last letter or digit of an address starts, walking away from its @."""
    at, edge = sign + step, sign
    while at >= 0 and abs(at - sign) < _LONGEST_PART:
        if text[at] & 0xC0 != 0x80:
            kind = _kind_at(text, at, kinds)[0]
            if kind in (DIGIT, LETTER):
                edge = at
            elif kind != IN_ADDRESS and kind != ANYWHERE:
                break
        at += step
    return edge


@kernel
def join_contacts(text: Array, kinds: Array) -> None:
    """The text ends with a newline."""
    at, done = 0, 0
    while at < len(text):
        byte = text[at]
        if GLUE <= byte <= GLUED_AT:
            text[at] = _SPACE
        elif byte == _AT:
            first, last = _address_edge(text, at, -1, kinds), _address_edge(text, at, 1, kinds)
            if first < at < last:
                _glue(text, max(first, done), last, kinds)
                at = done = last
        elif (48 <= byte <= 57 or byte >= 0xD9) and _kind_at(text, at, kinds)[0] == DIGIT:
            at = _join_number(text, at, kinds) - 1
        at += 1
