"""Phone numbers and e-mail addresses. Each is read as one word, so that a model can keep it to itself."""

import re
from functools import cache

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.text import _contacts

GLUES = (_contacts.GLUE, _contacts.GLUED_AT)
_CONTACT = re.compile(rf"@|\d{{{_contacts.LEAST_DIGITS}}}")
_FIRST_UNSPACED = 0xE00
"""In scripts from here on, words may touch an address without a space."""


def join_contacts(text: Array) -> None:
    """Glue each contact's parts together in UTF-8 text. No character changes its place or length."""
    _contacts.join_contacts(text, _kinds())


def without_glue(words: str) -> str:
    return words.replace(chr(_contacts.GLUE), "").replace(chr(_contacts.GLUED_AT), "@")


def is_contact(word: str) -> bool:
    return not word.isalpha() and _CONTACT.search(word) is not None


@cache
def _kinds() -> Array:
    characters = np.arange(0x10001, dtype=np.uint32).view("U1")
    kinds = np.zeros(len(characters), np.uint8)
    kinds[:_FIRST_UNSPACED][np.strings.isalpha(characters[:_FIRST_UNSPACED])] = _contacts.LETTER
    kinds[np.strings.isdecimal(characters)] = _contacts.DIGIT
    marks = {
        _contacts.BETWEEN_DIGITS: " /()\u00a0\u2007\u2009\u202f\u2010\u2011\u2012\u2013\u2212\uff0d",
        _contacts.IN_ADDRESS: "_+%'" + "".join(map(chr, (*range(0x300, 0x370), *GLUES))),
        _contacts.ANYWHERE: ".-",
    }
    for kind, some in marks.items():
        kinds[list(map(ord, some))] = kind
    return kinds
