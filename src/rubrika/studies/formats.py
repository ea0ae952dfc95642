"""The format in which findings are written."""

from collections.abc import Sequence
from os import PathLike
from typing import IO, Any

from rubrika._util.files import StrPath
from rubrika.errors import InputError, offer_choices
from rubrika.export.documents import format_by_name


def choose_format(destination: StrPath | IO[Any], given: str | None, formats: Sequence[str]) -> str:
    """Check the format given. Without one, a file's name tells it, and a stream gets JSON Lines."""
    if not given:
        return format_by_name(destination, formats) if isinstance(destination, str | PathLike) else "jsonl"
    if given not in formats:
        raise InputError(f"Unknown format {given!r}. {offer_choices(given, formats)}")
    return given
