import csv
import io
import zipfile
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika.errors import InputError
from rubrika.inputs import limits
from rubrika.inputs.delimited import split_rows
from rubrika.inputs.tables import column_key, read_table
from tests.corpus.writers import write_sheets

ROWS = [["007", "Wheat, durum", "01.50"], ["8", "Oil", ""]]


def table_of(tmp_path, content, name="t.csv", **options):
    (tmp_path / name).write_bytes(content.encode())
    return read_table(tmp_path / name, **options)


@pytest.mark.parametrize("names", [(), ("id", "name")])
@pytest.mark.parametrize(
    "content",
    [
        'id,name,code\n007,"Wheat, durum",01.50\n8,Oil,\n',
        "id;name;code\n007;Wheat, durum;01.50\n8;Oil;\n",
        "id\tname\tcode\n007\tWheat, durum\t01.50\n8\tOil\n",
        "sep=|\nid|name|code\n007|Wheat, durum|01.50\n8|Oil|\n",
        'id, name, code\n007, "Wheat, durum", 01.50\n8, Oil,\n',
        "Export of 2024;;\n;;\n id ;name;code\n\n007;Wheat, durum;01.50\n;;\n8;Oil;;;\n\n",
        "id;name;code\n007;Wheat, durum;01.50\n\ufeffid;name;code\n8;Oil;\n",
    ],
)
def test_tables_as_offices_save_them(tmp_path, content, names):
    table = table_of(tmp_path, content, names=names)
    assert (table.header, table.rows) == (["id", "name", "code"], ROWS)


def test_a_row_is_placed_by_the_line_it_starts_on(tmp_path):
    table = table_of(tmp_path, 'Title\n\nid,text\n1,"a\nb"\n\n2,c\n')
    assert table.rows == [["1", "a\nb"], ["2", "c"]]
    assert table.place(1).endswith("t.csv, line 7")
    assert "line 3 is the header" in table.notes[0]


def test_without_a_header(tmp_path):
    for options in ({"header": False}, {"header": None, "names": ["id"]}):
        table = table_of(tmp_path, "a\tb\nc\td\te\n", "t.tsv", **options)
        assert (table.has_header, table.header) == (False, ["1", "2", "3"])
        assert table.rows == [["a", "b", ""], ["c", "d", "e"]]


def test_columns_are_found_whatever_their_spelling(tmp_path):
    assert column_key("NÁZEV_DÍLA ") == column_key("nazev dila")


def test_commas_in_a_lone_column_are_text(tmp_path):
    table = table_of(tmp_path, "text\nWheat, durum\nOil, crude\nGas, natural\n", names=["text"])
    assert table.rows == [["Wheat, durum"], ["Oil, crude"], ["Gas, natural"]]


def test_stray_quotes_in_tsv_are_text(tmp_path):
    rows = [
        ["1", '"Open', "a"],
        ["2", 'a 5" disk"', "b"],
        ["3", '"Go" he said', "c"],
        ["4", '"Open', "d"],
        ["5", 'shut"', "e"],
    ]
    assert table_of(tmp_path, "id\ttext\tx\n" + "\n".join(map("\t".join, rows)), "t.tsv").rows == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text\n1,a\n2,"open\n3,b\n', "line 3: a quoted cell is not closed"),
        ("id,text\n1,a\n2,b, c\n", "line 3: 3 cells under a header of 2"),
        ("\n \n", "the table is empty"),
    ],
)
def test_a_malformed_table_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        table_of(tmp_path, content, names=["id", "text"])


@given(st.lists(st.lists(st.text("a,;\"\n' "), min_size=2, max_size=4)), st.sampled_from(",;|"))
def test_rows_are_those_that_were_written(rows, delimiter):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
    assert [row.cells for row in split_rows(io.StringIO(written.getvalue()), delimiter)] == rows


@given(st.lists(st.text('a,"\t')), st.sampled_from(",\t"))
def test_no_letter_or_line_is_lost_however_quotes_fall(lines, delimiter):
    rows = list(split_rows([line + "\n" for line in lines], delimiter))
    assert sum("".join(row.cells).count("a") for row in rows) == "".join(lines).count("a")
    assert sum(1 + "".join(row.cells).count("\n") for row in rows) == len(lines)


def test_rows_after_a_long_unclosed_quote_keep_their_lines():
    rows = list(split_rows(['"open\n', *["a,b\n"] * 3000], ","))
    assert [row.line for row in rows] == list(range(1, 3002))
    assert [row.line for row in rows if row.fault] == [1]


def test_excel_cells_and_the_choice_of_sheet(tmp_path):
    data = [[], ["Export"], ["id", "name"], ["007", 1733228918], [8, 1.5], [], [9, datetime(2024, 3, 25)]]
    path = write_sheets({"Read me": [["Notes"]], "Data": data}, tmp_path / "t.xlsx")
    table = read_table(path, names=["id"])
    assert table.rows == [["007", "1733228918"], ["8", "1.5"], ["9", "2024-03-25"]]
    assert table.place(2).endswith("row 7")
    assert "read the sheet 'Data', and not 'Read me'" in table.notes[0]
    assert read_table(path, sheet="Read me").header == ["Notes"]
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read_table(path, sheet="data")


def test_an_opendocument_sheet(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    rows = "".join(
        f"<table:table-row>{cell(a)}{cell(b)}</table:table-row>" for a, b in [("id", "x"), ("007", "y")]
    )
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<d><table:table table:name="A">{rows}</table:table></d>')
    assert read_table(tmp_path / "t.ods").rows == [["007", "y"]]


def test_a_workbook_is_limited_in_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MEGABYTE)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * (4 * limits.MEGABYTE))
    with pytest.raises(InputError, match="unpacks to over 1 MB"):
        read_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ('"1","On "Towns for People"","x"', ["1", 'On "Towns for People"', "x"]),
        ('"1","On "Towns", 2020","a ""b"""', ["1", 'On "Towns", 2020', 'a "b"']),
        ('1,"He said "go" and left",x', ["1", 'He said "go" and left', "x"]),
        ('"1","A disk of 5"","x"', ["1", 'A disk of 5"', "x"]),
    ],
)
def test_marks_inside_a_quoted_cell_that_are_not_doubled(tmp_path, line, cells):
    assert table_of(tmp_path, f'id,text,x\n{line}\n"2","b","y"\n').rows == [cells, ["2", "b", "y"]]
