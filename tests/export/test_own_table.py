"""`keep_columns` gives each cell back. openpyxl and Polars are the independent readers."""

import csv
import re
import zipfile
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from rubrika import Result, read_corpus, write_results
from rubrika.inputs.excel import write_excel
from rubrika.policy.results import Suggestion

CELLS = [
    (7, "000"),
    (54.1, "00.00"),
    (1.234e-10, "General"),
    (-1 / 3, "0.00"),
    (123456789012345, "0"),
    (True, "General"),
    (datetime(2024, 3, 5), "yyyy-mm-dd"),
    (datetime(2024, 3, 5, 14, 30, 15), "yyyy-mm-dd hh:mm:ss"),
    (time(14, 30), "hh:mm"),
    (timedelta(hours=36), "[h]:mm"),
    ("1234", "@"),
    ("TRUE", "@"),
    ("2024-03-05 00:00:00", "@"),
    (" -x ", "@"),
]


def kept(source, name, count, **options):
    results = [
        Result(str(n), "filed", [Suggestion("a", "=A<&", 0.5, True, filed=True)]) for n in range(count)
    ]
    write_results(results, source.with_name(name), sources=source, keep_columns=True, **options)
    return source.with_name(name)


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "Read me"
    sheet = book.create_sheet("Backlog & more")
    sheet.append(["Our backlog"])
    sheet.append([])
    sheet.append(["text", " cell ", "derived"])
    for line, (value, format_) in enumerate(CELLS, 4):
        sheet.append(["Herons", value])
        sheet.cell(line, 2).number_format = format_
    sheet["C4"], sheet["C5"] = "=B4*2", "#N/A"
    sheet["F4"].number_format = "0.0"
    book.save(tmp_path / "in.xlsx")
    return tmp_path / "in.xlsx"


def cells_of(path):
    book = openpyxl.load_workbook(path)
    return {
        (sheet.title, cell.coordinate): (cell.value, cell.data_type, cell.number_format)
        for sheet in book
        for row in sheet
        for cell in row
        if cell.value is not None
    }


def test_a_workbook_gains_columns_and_loses_nothing(workbook):
    after = cells_of(output := kept(workbook, "out.xlsx", len(CELLS)))
    assert cells_of(workbook).items() <= after.items()
    assert [after["Backlog & more", name][:2] for name in ("D3", "D4", "F4", "G17")] == [
        ("rubrika_status", "s"),
        ("filed", "s"),
        ("=A<&", "s"),
        ("0.500", "s"),
    ]
    assert cells_of(kept(output, "again.xlsx", len(CELLS))) == after


def test_earlier_results_give_way_and_a_column_added_after_them_stays(workbook):
    book = openpyxl.load_workbook(output := kept(workbook, "out.xlsx", len(CELLS)))
    sheet = book["Backlog & more"]
    sheet["P3"], sheet["P5"], sheet["A6"] = "checked", "yes", 'Herons r="D6"'
    book.save(output)
    before = cells_of(output)
    sheet["D5"], sheet["H5"], sheet["D6"], sheet["H7"], sheet["O8"] = "stale", "stale", None, "stale", "stale"
    book.save(output)
    assert cells_of(kept(output, "again.xlsx", len(CELLS))) == before


def test_a_sheet_with_prefixes_and_without_cell_numbers(workbook):
    with (
        zipfile.ZipFile(workbook) as book,
        zipfile.ZipFile(other := workbook.with_name("x.xlsx"), "w") as copy,
    ):
        for name in book.namelist():
            content = book.read(name)
            if name.endswith("sheet2.xml"):
                content = re.sub(rb"<(/?)(?=\w)", rb"<\1x:", content).replace(b"xmlns=", b"xmlns:x=")
                content = re.sub(rb' r="[ABC]\d+"', b"", content)
            copy.writestr(name, content)
    assert cells_of(kept(other, "a.xlsx", len(CELLS))) == cells_of(kept(workbook, "b.xlsx", len(CELLS)))


def test_chosen_rows_of_a_workbook_keep_their_types(workbook):
    header, *rows = openpyxl.load_workbook(kept(workbook, "out.xlsx", len(CELLS), only="filed")).active.values
    assert header[1] == " cell "
    assert [(row[1], row[1] is True) for row in rows] == [(value, value is True) for value, _ in CELLS]


def test_a_workbook_as_csv_has_its_zeros_and_all_its_digits(workbook):
    with kept(workbook, "out.csv", len(CELLS)).open(encoding="utf-8-sig") as file:
        _, *cells = (row[1] for row in csv.reader(file))
    assert cells[:6] == ["007", "54.10", "1.234e-10", repr(-1 / 3), "123456789012345", "true"]
    assert cells[6:10] == ["2024-03-05", "2024-03-05T14:30:15", "14:30:00", "36:00:00"]
    assert cells[-1] == "' -x "


def test_a_workbook_as_parquet(tmp_path):
    book = openpyxl.Workbook()
    rows = [("a", 1, 0.5, True, datetime(2024, 3, 5, 1), 1), ("b", None, 2, False, datetime(2024, 3, 6), "x")]
    for row in ("text", "n", "share", "ok", "when", "mixed"), *rows:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    frame = pl.read_parquet(kept(tmp_path / "in.xlsx", "out.parquet", 2))
    assert frame[:, :6].rows() == [(*rows[0][:5], "1"), rows[1]]
    assert frame.dtypes[1:4] == [pl.Int64, pl.Float64, pl.Boolean]


def test_parquet_as_a_workbook(tmp_path):
    moment = datetime(2024, 3, 5, 1, tzinfo=UTC)
    same = {"text": "1234", "tiny": 1.234e-10, "ok": False, "at": time(1, 2), "price": Decimal("1.25")}
    changed = {"id": 2**62 + 1, "day": date(1850, 1, 2), "zoned": moment, "tags": ["a"]}
    pl.DataFrame([same | changed]).write_parquet(tmp_path / "in.parquet")
    _, row = openpyxl.load_workbook(kept(tmp_path / "in.parquet", "out.xlsx", 1)).active.values
    assert row[:9] == (*same.values(), str(2**62 + 1), "1850-01-02", moment.isoformat(), '["a"]')


@pytest.mark.parametrize("separator", [",", "\t"])
def test_the_cells_of_a_text_file_go_back_as_they_stood(tmp_path, separator):
    rows = [
        ["text", " phone", "", "phone"],
        ["- Herons", "+420 123", "'@anna", "007"],
        ["a", "b", "c", "d", "e"],
    ]
    suffix = "csv" if separator == "," else "tsv"
    (source := tmp_path / f"in.{suffix}").write_text("\n".join(map(separator.join, rows)))
    after = list(csv.reader(kept(source, f"out.{suffix}", 2).read_text().splitlines(), delimiter=separator))
    assert [row[:4] for row in after] == [*rows[:2], ["a", "b", "c", f"d{separator}e"]]
    assert after[1][6] == "'=A<&"
    _, first, _ = openpyxl.load_workbook(kept(source, "out.xlsx", 2)).active.values
    assert first[:4] == ("- Herons", "+420 123", "@anna", "007")


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    st.lists(
        st.text(min_size=1)
        | st.sampled_from(["_x0041_", "a\r\nb", "<r>x</r>"])
        | st.floats(allow_nan=False, allow_infinity=False)
        | st.booleans(),
        min_size=1,
        max_size=30,
    )
)
def test_any_row_is_read_back_from_a_new_workbook(tmp_path_factory, row):
    with (path := tmp_path_factory.mktemp("excel") / "a.xlsx").open("wb") as file:
        write_excel(file, ["x"] * len(row), [row])
    _, found = openpyxl.load_workbook(path).active.values
    assert [unescape(cell) if isinstance(cell, str) else cell for cell in found] == row


def test_an_error_comes_back_as_it_was_shown_and_is_no_label_or_id(tmp_path):
    book = openpyxl.Workbook()
    for row in ["id", "text", "label"], ["#N/A", "Herons", "#REF!"]:
        book.active.append(row)
    book.save(source := tmp_path / "in.xlsx")
    assert kept(source, "out.csv", 1).read_text().splitlines()[1].startswith("#N/A,Herons,#REF!,")
    assert [(one.id, one.labels) for one in read_corpus(source)] == [("1", None)]
