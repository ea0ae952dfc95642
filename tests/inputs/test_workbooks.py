"""Excel's binary formats. xlwt wrote the XLS fixture and pyxlsbwriter the XLSB, with the same sheets."""

import shutil
from pathlib import Path

import pytest

from rubrika import Document, Result, read_corpus, read_documents, write_results
from rubrika.errors import InputError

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
