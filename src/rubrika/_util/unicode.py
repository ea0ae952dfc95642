"""Unicode's normal forms, in linear time."""

import re
import unicodedata
from itertools import pairwise
from typing import Literal

# Python sorts a run of combining marks in quadratic time. No language has more than 30 in a row
# (Unicode Standard Annex 15), so a longer run is sorted in pieces. Two half-width marks count as letters.
_RUN = re.compile(r"(?:[^\w\x00-\u02ff]|[\uff9e\uff9f]){32}")


def normalise(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    if unicodedata.is_normalized(form, text):
        return text
    edges = pairwise([0, *(run.end() for run in _RUN.finditer(text)), len(text)])
    return "".join([unicodedata.normalize(form, text[start:end]) for start, end in edges])
