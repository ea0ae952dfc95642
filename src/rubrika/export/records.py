"""Plain records written as JSON Lines or as a table."""

from collections.abc import Iterable
from operator import attrgetter
from typing import IO

import msgspec

from rubrika.inputs.spreadsheets import SHEET_FORMATS, Columns, write_sheet

RECORD_FORMATS = ("jsonl", *SHEET_FORMATS)


def write_records(file: IO[bytes], format: str, columns: Columns, records: Iterable[msgspec.Struct]) -> None:
    """JSON Lines has all of a record's fields, and a table those that `columns` names."""
    if format == "jsonl":
        encode = msgspec.json.Encoder().encode
        for record in records:
            file.write(encode(record) + b"\n")
    else:
        write_sheet(file, format, columns, map(attrgetter(*columns), records))
