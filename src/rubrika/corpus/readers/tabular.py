"""Tables, and Annif's TSV, which has no header and no quoting."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rubrika._util.files import StrPath
from rubrika.corpus.columns import USUAL_NAMES, named_columns
from rubrika.corpus.corpus import Document
from rubrika.corpus.formats import format_of
from rubrika.corpus.options import ReadContext, ReadOptions
from rubrika.corpus.records import Record, read_records, unreadable
from rubrika.inputs.decoding import BAD_BYTES, DamagedLine, text_lines
from rubrika.inputs.delimited import Row
from rubrika.inputs.opening import Input, open_input
from rubrika.inputs.spreadsheets import unguard
from rubrika.inputs.tables import Table, distinct_names, open_table

_QUOTED = re.compile(r'"(?>[^"]++|"")*+"')


@contextmanager
def open_source_table(path: StrPath, **options: Any) -> Iterator[tuple[Table, Iterator[Row]]]:
    """Yield a corpus table's own header, and a row for each document that is read with these options.

    The row of an unreadable document is there too, with the cells that could be made out.
    """
    settings = ReadOptions.parse(options)
    with open_input(path) as file:
        yield (_open_annif if format_of(file, settings) == "annif" else _open)(file, settings)


def read_table_documents(file: Input, reading: ReadContext) -> Iterator[Document]:
    return _documents(*_open(file, reading.options), reading)


def read_annif_tsv(file: Input, reading: ReadContext) -> Iterator[Document]:
    return _documents(*_open_annif(file, reading.options), reading)


def _open(file: Input, options: ReadOptions) -> tuple[Table, Iterator[Row]]:
    named = named_columns(options)
    # Columns given by number alone may well have no header.
    numbered = bool(named) and all(map(str.isdecimal, named))
    return open_table(
        file,
        header=None if numbered else True,
        names=[*USUAL_NAMES, *(name for name in named if not name.isdecimal())],
        encoding=options.encoding,
        sheet=options.sheet,
    )


def _open_annif(file: Input, options: ReadOptions) -> tuple[Table, Iterator[Row]]:
    rows = (
        Row(
            number,
            [_unquoted(text), _unquoted(uris.strip())],
            BAD_BYTES if isinstance(line, DamagedLine) else None,
        )
        for number, line in enumerate(text_lines(file, options.encoding), 1)
        if line.strip()
        for text, _, uris in [line.removesuffix("\n").partition("\t")]
    )
    return Table(file.name, ["text", "subject_uris"], has_header=False, delimiter="\t"), rows


def _unquoted(cell: str) -> str:
    """Undo the quoting of a spreadsheet that saved the file, and leave other quotation marks alone."""
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def _unguarded(row: Row) -> Row:
    """Rubrika's own CSV guards a cell such as "-x" against being taken for a formula."""
    for position, cell in enumerate(row.cells):
        if cell and cell[0] == "'":
            row.cells[position] = unguard(cell)
    return row


def _documents(table: Table, rows: Iterator[Row], reading: ReadContext) -> Iterator[Document]:
    header = distinct_names(table.header)
    if table.delimiter:
        rows = map(_unguarded, rows)
    records: Iterator[Record] = (
        (
            line,
            unreadable(table.place_of_line(line), fault) if fault else dict(zip(header, cells, strict=False)),
        )
        for line, cells, fault, _ in rows
    )
    return read_records(records, table.name, table.place_of_line, reading, header)
