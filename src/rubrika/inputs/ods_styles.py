"""Which cells of an OpenDocument sheet show a code. Only its style tells 510.100 from half a million."""

import re
from bisect import bisect_left

_STYLE_START = re.compile(rb"<(?:style:style|number:\w+-style)(?= )")
_NAME = re.compile(rb' style:name="([^"]*)"')
# A format with sections applies its first to positive numbers.
_FORMAT = re.compile(rb' style:(?:data|apply)-style-name="([^"]*)"')
_PARENT = re.compile(rb' style:parent-style-name="([^"]*)"')
_OWN = re.compile(rb' table:style-name="([^"]*)"')
_DEFAULT = re.compile(rb' table:default-cell-style-name="([^"]*)"')


def code_styles(styles: bytes, content: bytes) -> set[bytes]:
    """Return the names of the styles that set text between a number's digits."""
    codes: set[bytes] = set()
    for style in _STYLE_START.split(styles + content[: content.find(b"<office:body")]):
        base = _named(_FORMAT, style) or _named(_PARENT, style)
        if b"<number:embedded-text" in style or base in codes:
            codes.add(_named(_NAME, style))
        else:
            codes.discard(_named(_NAME, style))
    return codes - {b""}


class ColumnStyles:
    """A cell that names no style has its column's."""

    def __init__(self) -> None:
        self._ends: list[int] = [0]
        self._styles: list[bytes] = [b""]

    def add(self, attributes: bytes, repeats: int) -> None:
        self._ends.append(self._ends[-1] + repeats)
        self._styles.append(_named(_DEFAULT, attributes))

    def of_cell(self, attributes: bytes, column: int) -> bytes:
        run = bisect_left(self._ends, column)
        return _named(_OWN, attributes) or (self._styles[run] if run < len(self._styles) else b"")


def _named(attribute: re.Pattern[bytes], text: bytes) -> bytes:
    return found[1] if (found := attribute.search(text)) else b""
