"""Workbooks in each format.

xlwt wrote catalogue.xls and pyxlsbwriter catalogue.xlsb, with the same sheets. LibreOffice wrote classes.xls,
classes.xlsx, classes.ods and codes.ods, and SheetJS classes.xlsb.
"""

import csv
import io
import re
import shutil
import struct
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils import get_column_letter

from rubrika import Document, Result, read_corpus, read_documents, write_results
from rubrika.errors import InputError
from rubrika.inputs.opening import open_input
from rubrika.inputs.sheet_cells import cell_name, xlsx_cells
from rubrika.inputs.workbooks import Workbook

FIXTURES = Path(__file__).with_name("fixtures")
DOCUMENTS = [
    Document("007", "Wheat\nand rye", ("grain", "crops"), "Žluťoučký kůň", {"date": "2024-01-02"}),
    Document("9780123456789", "Crude oil", ("54.72",), "Нефть", {"date": "1999"}),
    Document("3", "Not yet filed"),
]


@pytest.fixture(params=["catalogue.xls", "catalogue.xlsb"])
def workbook(request):
    return FIXTURES / request.param


def test_the_visible_sheet_with_a_header_is_read(workbook):
    corpus = read_corpus(workbook)
    assert corpus.documents == DOCUMENTS
    assert any(note.endswith("read the sheet 'Records', and not 'About'.") for note in corpus.notes)
    assert read_corpus(workbook, sheet="Hidden")[0].text == "an old draft"


def test_it_is_known_without_its_suffix(workbook, tmp_path):
    assert read_corpus(shutil.copy(workbook, tmp_path / "download")).documents == DOCUMENTS


def test_one_that_is_cut_off_is_unreadable_and_the_backlog_goes_on(workbook, tmp_path):
    data, cut = workbook.read_bytes(), tmp_path / workbook.name
    for size in (600, 3000, 4200, 4500):
        cut.write_bytes(data[:size])
        first, *rest = read_documents(cut, workbook)
        assert "damaged" in first.error
        assert rest == DOCUMENTS


def test_its_columns_go_to_a_csv_that_excel_opens(workbook, tmp_path):
    results = [Result(document.id, "review", []) for document in DOCUMENTS]
    write_results(results, output := tmp_path / "filed.csv", sources=workbook, keep_columns=True)
    assert output.read_bytes().startswith("\ufeffid,Název,text,labels,date,rubrika_status".encode())


@pytest.mark.parametrize(
    "start", ["<html><body><table>", '\ufeff<?xml version="1.0"?>\n<Workbook>', "<table>"]
)
def test_markup_named_as_a_workbook_is_told_as_such(tmp_path, start):
    (path := tmp_path / "export.xls").write_text(f"{start}<tr><td>text</td></tr>", "utf-8")
    with pytest.raises(InputError, match=r"HTML or XML.*save it as XLSX"):
        read_corpus(path)


def test_tabbed_text_named_as_a_workbook_is_read(tmp_path):
    (path := tmp_path / "export.xls").write_text("id\ttext\n1\t<b>Wheat</b>\n")
    assert read_corpus(path).documents == [Document("1", "<b>Wheat</b>")]


def xlsx(path, cells, dimension=None):
    book = openpyxl.Workbook()
    for place, value in {"A1": "id", "B1": "text", "A2": "a", "B2": "Wheat", **cells}.items():
        book.active[place], book.active[place].number_format = (
            value if isinstance(value, tuple) else (value, "General")
        )
    book.save(path)
    if dimension:
        rewrite(
            path,
            "xl/worksheets/sheet1.xml",
            lambda xml: re.sub(rb'(?<=dimension ref=")[^"]*', dimension, xml),
        )
    return path


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as old:
        parts = {part: old.read(part) for part in old.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for part, content in parts.items():
            new.writestr(part, change(content) if part == name else content)


def ods(path, last_rows):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    rows = [
        f"<table:table-row>{cell(a)}{cell(b)}</table:table-row>" for a, b in [("id", "text"), ("a", "Wheat")]
    ]
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = "".join(rows) + last_rows.format(cell("x"))
        archive.writestr("content.xml", f'<d><table:table table:name="A">{table}</table:table></d>')
    return path


@pytest.mark.parametrize("dimension", [None, b"A1:B2"])
@pytest.mark.parametrize("place", ["XFD1048576", "XFD1", "CV1048576"])
def test_a_stray_cell_far_from_the_table_is_named_and_left_out(tmp_path, place, dimension):
    corpus = read_corpus(xlsx(tmp_path / "a.xlsx", {place: "x"}, dimension))
    assert corpus.documents == [Document("a", "Wheat")]
    assert f"far from the table, in {place}." in " ".join(corpus.notes)


def test_a_stray_cell_in_opendocument(tmp_path):
    far = (
        '<table:table-row table:number-rows-repeated="1048573"><table:table-cell/></table:table-row>'
        '<table:table-row><table:table-cell table:number-columns-repeated="16383"/>{}</table:table-row>'
    )
    corpus = read_corpus(ods(tmp_path / "a.ods", far))
    assert corpus.documents == [Document("a", "Wheat")]
    assert "XFD1048576" in " ".join(corpus.notes)


def test_an_error_in_opendocument_keeps_its_text(tmp_path):
    kind = 'office:value-type="string" office:string-value="" calcext:value-type="error"'
    error = f"<table:table-cell {kind}><text:p>#N/A</text:p></table:table-cell>"
    with open_input(ods(tmp_path / "a.ods", f"<table:table-row>{{}}{error}</table:table-row>")) as file:
        assert dict(Workbook(file).sheets("A"))["A"][-1].values == ["x", "#N/A"]


def test_a_stray_cell_in_a_binary_workbook(tmp_path):
    row = b"\x00\x11" + struct.pack("<I13x", 1_048_575)
    number = b"\x05\x10" + struct.pack("<IId", 16_383, 0, 1.0)
    end_of_cells = b"\x92\x01\x00"
    path = shutil.copy(FIXTURES / "catalogue.xlsb", tmp_path / "a.xlsb")
    rewrite(
        path, "xl/worksheets/sheet2.bin", lambda part: part.replace(end_of_cells, row + number + end_of_cells)
    )
    corpus = read_corpus(path)
    assert corpus.documents == DOCUMENTS
    assert "XFD1048576" in " ".join(corpus.notes)


def test_a_record_far_below_the_others_is_read(tmp_path):
    assert len(read_corpus(xlsx(tmp_path / "a.xlsx", {"A90000": "b", "B90000": "Rye"}))) == 2


def test_scattered_cells_are_refused_and_the_folder_goes_on(tmp_path):
    xlsx(tmp_path / "a.xlsx", {f"{get_column_letter(150 * n)}{900 * n}": "x" for n in range(1, 100)})
    (tmp_path / "b.txt").write_text("Rye")
    scattered, sound = read_documents(tmp_path)
    assert "scattered as far as UYD89100" in scattered.error
    assert sound.text == "Rye"


def test_numbers_keep_the_zeros_that_they_are_shown_with(tmp_path):
    shown = {"54.10": (54.1, "00.00"), "007": (7, "000"), "6.00": (6, "0.00"), "54.125": (54.125, "0.00")}
    shown |= {"0.3": (0.1 + 0.2, "General"), "1.234e-10": (1.234e-10, "0.00")}
    path = xlsx(tmp_path / "a.xlsx", {f"A{row}": cell for row, cell in enumerate(shown.values(), 3)})
    assert [document.id for document in read_corpus(path)][1:] == list(shown)
    number = '<table:table-cell office:value-type="float" office:value="54.1">'
    number += "<text:p>54,10</text:p></table:table-cell>"
    assert (
        read_corpus(ods(tmp_path / "a.ods", f"<table:table-row>{number}</table:table-row>"))[1].id == "54.10"
    )


@pytest.mark.parametrize("suffix", ["xls", "xlsb", "xlsx", "ods"])
def test_every_format_keeps_zeros_and_errors(suffix, tmp_path):
    corpus = read_corpus(path := FIXTURES / f"classes.{suffix}")
    assert [document.id for document in corpus] == ["0007", "0008", "9", "10", "11", "12", "13"]
    assert list(corpus.labels()) == ["004", "510.10", "004.6", "54.10", "005", "4"]
    assert (corpus[5].labels, corpus[6].text) == (None, "")
    results = [Result(document.id, "review", []) for document in corpus]
    write_results(results, output := tmp_path / "filed.csv", sources=path, keep_columns=True)
    rows = [row[1:4] for row in csv.reader(output.read_text("utf-8-sig").splitlines())]
    assert rows[1] == ["0007", "Computers", "004"]
    assert rows[-2:] == [["12", "Not found", "#N/A"], ["13", "#DIV/0!", "4"]]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (4, "000.###", "004"),
        (4.6, "000.0??", "004.6"),
        (54.1, "#,##0.00", "54.10"),
        (54.1, "0.00_ ", "54.10"),
        (4, '[$-409]000;-000;"none";@', "004"),
        (-4, "000", "-004"),
        (1000, "#,##0", "1000"),
        (0.5, "0.00%", "0.5"),
        (4, "0.00E+00", "4"),
        (5410, r"00\.00", "54.10"),
        (7, '"ID-"0000', "ID-0007"),
        (3178471, "0000-0000", "0317-8471"),
        (123456, '00"/"00;@', "1234/56"),
        (12, '[$-409]"A0;"000_)', "A0;012"),
        (4, r"000\ ", "004"),
        (4.5, '"ID-"0000', "4.5"),
        (1200, '"$"#,##0', "1200"),
    ],
)
def test_the_ways_to_spell_a_format(tmp_path, value, code, shown):
    assert read_corpus(xlsx(tmp_path / "a.xlsx", {"A2": (value, code)}))[0].id == shown


@pytest.mark.parametrize(
    ("value", "shown", "read"),
    [
        (1000, "1,000", "1000"),
        (1234.5, "1.234,50", "1234.50"),
        (1, "1,000", "1.000"),
        (9.999, "10", "9.999"),
        (5410, "54.10", "54.10"),
        (7, "R&amp;D-0007", "R&D-0007"),
        (3178471, "0317-8471", "0317-8471"),
        (1200, "$1,200", "1200"),
        (4, "4.00E+00", "4"),
    ],
)
def test_opendocument_keeps_the_text_of_a_code_but_no_mark_of_thousands(tmp_path, value, shown, read):
    cell = f'<table:table-cell office:value-type="float" office:value="{value}"><text:p>{shown}</text:p>'
    path = ods(tmp_path / "a.ods", f"<table:table-row>{cell}</table:table-cell></table:table-row>")
    assert read_corpus(path)[1].id == read


def test_in_opendocument_the_style_tells_a_code_from_an_amount():
    """The ids have styles of their own, and the labels their column's. The third id is an amount."""
    corpus = read_corpus(FIXTURES / "codes.ods")
    ids = ["510.100", "001.100", "510100", "ID-100.200", "510.101", "510 102", "1200", "510.103"]
    assert [document.id for document in corpus] == ids
    assert [document.labels for document in corpus] == [("620.100",), ("004.600",)] * 4


def test_a_cell_without_a_style_has_the_first(tmp_path):
    path = xlsx(tmp_path / "a.xlsx", {"A2": 5})
    first = rb'(<cellXfs[^>]*><xf numFmtId=")0'
    rewrite(path, "xl/styles.xml", lambda xml: re.sub(first, rb"\g<1>2", xml))
    assert read_corpus(path)[0].id == "5.00"


def test_numbers_of_xls_whose_formats_are_damaged_are_refused(tmp_path):
    data, font = (FIXTURES / "classes.xls").read_bytes(), b"\x31\x00\x1a\x00"
    at = data.index(font) + len(font) + 14  # the length of the font's name, and whether it is UTF-16
    (path := tmp_path / "a.xls").write_bytes(data[:at] + b"\x05\x01\x00\xd8\x00\xd8" + data[at + 6 :])
    with pytest.raises(InputError, match=r"number formats of the sheet .* cannot be read.*as XLSX"):
        read_corpus(path)


def test_the_errors_of_newer_excel_keep_their_text(tmp_path):
    path = xlsx(tmp_path / "a.xlsx", {"B2": "#N/A"})
    rewrite(path, "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"#N/A", b"#SPILL!"))
    with open_input(path) as file:
        assert dict(Workbook(file).sheets(None))["Sheet"][-1].values == ["a", "#SPILL!"]


@given(
    st.dictionaries(
        st.tuples(st.integers(1, 1_048_576), st.integers(1, 16_384)), st.text("a<c r=\"'>/"), max_size=5
    )
)
@settings(max_examples=20)
def test_the_cells_are_found_where_they_were_written(cells):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for (row, column), text in cells.items():
        book.active.cell(row, column, f"x{text}")
    book.save(saved)
    part = zipfile.ZipFile(saved).read("xl/worksheets/sheet1.xml")
    assert {(cell.row, cell.column) for cell in xlsx_cells(part)} == set(cells)
    assert all(cell_name(row, column) == f"{get_column_letter(column)}{row}" for row, column in cells)
