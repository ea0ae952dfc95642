"""The limits on input. All are far above real use; docs/reference/formats.md states them."""

from rubrika.errors import InputError

MEGABYTE = 1 << 20

DOCUMENT_BYTES = 256 * MEGABYTE
"""One document: a file that holds one, a line, or a cell."""

UNPACKED_BYTES = 256 * MEGABYTE
UNPACKED_RATIO = 200
"""A packed file may unpack to `UNPACKED_BYTES`, or to this many times its size if that is more."""

SHEET_CELLS = 10_000_000
SHEET_SPARSENESS = 50
"""A sheet's cells may span `SHEET_CELLS` places, or this many times their number if that is more."""

NESTING = 200
"""Levels of XML elements, JSON values or folders."""

HTML_NESTING = 5000
"""Higher, since sloppy pages leave many elements unclosed."""


def check_document_size(size: int, place: str) -> None:
    if size > DOCUMENT_BYTES:
        raise InputError(
            f"{place}: over the limit of {DOCUMENT_BYTES // MEGABYTE} MB for one document. Split it up."
        )


def check_unpacked_size(unpacked: int, packed: int, place: str) -> None:
    if unpacked > max(UNPACKED_BYTES, UNPACKED_RATIO * packed):
        raise InputError(
            f"{place}: unpacks to over {UNPACKED_BYTES // MEGABYTE} MB and over {UNPACKED_RATIO} times its "
            "size, which is the limit. If you trust it, unpack it yourself."
        )


def too_deep(place: str, limit: int = NESTING) -> InputError:
    return InputError(f"{place}: nested deeper than the limit of {limit:,} levels. Flatten it.")
