"""Kernels of `words.py`."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine

GAP, LETTER, MARK, UNSPACED = 0, 1, 2, 3
NEWLINE, PLUS, SHARP, COLON = 10, 43, 35, 58

EMPTY_KEY = np.uint64(0xCBF29CE484222325)
_PRIME = np.uint64(0x100000001B3)
_ONE = np.uint64(1)


@subroutine
def _mix(key: np.uint64, byte: int) -> np.uint64:
    """One step of FNV-1a."""
    return (key ^ np.uint64(byte)) * _PRIME


@subroutine
def character(text: Array, at: np.uint64, kinds: Array) -> tuple[int, np.uint64]:
    """Return the kind of the UTF-8 character at `at`, and where the next one starts."""
    code = np.int64(text[at])
    size = 1 + (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0)
    if size > 1:
        code &= 0x7F >> size
        for i in between(1, size):
            code = (code << 6) | (text[at + i] & 0x3F)
    return kinds[np.uint64(min(code, len(kinds) - 1))], at + np.uint64(size)  # type: ignore[arg-type]


@subroutine
def _skip_marks(text: Array, at: np.uint64, kinds: Array) -> np.uint64:
    while True:
        kind, after = character(text, at, kinds)
        if kind != MARK:
            return at
        at = after


@subroutine
def _joins_names(text: Array, at: np.uint64, folded: Array) -> bool:
    """Whether the colon at `at` is the first of two that stand between letters, as in std::map."""
    second = at + _ONE
    if at == 0 or text[second] != COLON:
        return False
    return folded[text[at - _ONE]] > 0 and folded[text[second + _ONE]] > 0


@kernel
def split(text: Array, ends: Array, kinds: Array, folded: Array, double_colons: bool, out: tuple) -> None:
    """Each text ends with a newline. `folded` has the small form of an ASCII letter or digit, else 0."""
    starts, first_lines, keys, begins, stops = out
    at, count = np.uint64(0), np.uint64(0)
    for document in range(len(ends)):
        end, first_line, paired = np.uint64(ends[document]), 0, False
        while at < end:
            begin, key, byte = at, EMPTY_KEY, text[at]
            if byte < 0x80 and not folded[byte]:
                if byte == NEWLINE and first_line == 0:
                    first_line = np.int64(count) - starts[document]
                at += _ONE
                if byte == COLON and double_colons and _joins_names(text, begin, folded):
                    at += _ONE
                    keys[count], begins[count], stops[count] = _mix(_mix(key, COLON), COLON), begin, at
                    count += _ONE
                continue
            kind, after = (LETTER, at) if byte < 0x80 else character(text, at, kinds)
            if kind == LETTER:
                while True:
                    while folded[text[at]]:
                        key = _mix(key, folded[text[at]])
                        at += _ONE
                    if text[at] < 0x80:
                        break
                    kind, after = character(text, at, kinds)
                    if kind != LETTER and kind != MARK:
                        break
                    for p in between(at, after):
                        key = _mix(key, text[p])
                    at = after
                if at - begin == _ONE and folded[byte] >= 97:  # C++, C#
                    while text[at] == SHARP or (text[at] == PLUS and not folded[text[at + _ONE]]):
                        key = _mix(key, text[at])
                        at += _ONE
                stop = at
            elif kind == UNSPACED:
                stop = at = _skip_marks(text, after, kinds)
                kind, after = character(text, at, kinds)
                was_paired, paired = paired, kind == UNSPACED
                if paired:
                    stop = _skip_marks(text, after, kinds)
                elif was_paired:
                    continue
                for p in between(begin, stop):
                    key = _mix(key, text[p])
            else:
                at = after
                continue
            keys[count], begins[count], stops[count] = key, begin, stop
            count += _ONE
        starts[document + 1], first_lines[document] = count, first_line


@kernel
def gather(text: Array, begins: Array, lengths: Array, out: Array) -> None:
    at = 0
    for word in range(len(begins)):
        for i in range(lengths[word]):
            out[at + i] = text[begins[word] + i]
        out[at + lengths[word]] = NEWLINE
        at += lengths[word] + 1


@kernel
def hash_lines(text: Array, keys: Array) -> None:
    key, line = EMPTY_KEY, 0
    for p in between(0, len(text)):
        if text[p] == NEWLINE:
            keys[line], key = key, EMPTY_KEY
            line += 1
        else:
            key = _mix(key, text[p])
