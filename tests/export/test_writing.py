import csv
import gzip
import io
import json
from datetime import date, datetime

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika import Result, RubrikaError, read_corpus, write_results
from rubrika.export.writing import FORMATS
from rubrika.inputs import excel, spreadsheets
from rubrika.policy.results import Broader
from tests.export.samples import DOCUMENTS, RESULTS, SCHEME, TRAP_RESULTS, TRAPS

REASON = "for: harvest +0.50; against: barrel -0.25; named: wheat; similar: d9 (0.40)"
HEADER = ("id", "status", "rubric", "name", "score", "assigned", "reason", "error", "filed", "confidence")
HEADER += ("broader", "broader_names", "broader_scores")
ROWS = [
    (*row, None, None, None)
    for row in [
        ("1", "filed", "wheat", "Pšenice", 0.97, True, REASON, None, True, 0.9),
        ("1", "filed", "007", "Oil, gas", 0.25, False, None, None, False, 0.9),
        ("2", "review", "007", "Oil, gas", 0.5, True, None, None, False, 0.4),
        ("3", "out_of_domain", None, None, None, None, None, None, None, 0),
        ("4", "unreadable", None, None, None, None, None, "a.csv, line 5: broken.", None, None),
    ]
]
STEPPED_BACK = Result(
    "5", "review", [], confidence=0.3, broader=[Broader("wheat", "Wheat", 0.95), Broader("007", "Oil", 0.9)]
)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def written(format_, results=RESULTS, stream=io.StringIO, **options):
    write_results(results, text := stream(), format_, **options)
    return text.getvalue()


def test_json_lines_have_the_documented_shape():
    lines = [json.loads(line) for line in written("jsonl").splitlines()]
    rubric = {"id": "007", "name": "Oil, gas", "score": 0.5, "assigned": True, "filed": False}
    nothing = {"rubrics": [], "confidence": 0, "broader": []}
    assert lines[1:] == [
        {"id": "2", "status": "review", "rubrics": [rubric], "confidence": 0.4, "broader": []},
        {"id": "3", "status": "out_of_domain"} | nothing,
        {"id": "4", "status": "unreadable", "error": "a.csv, line 5: broken."} | nothing,
    ]
    assert lines[0]["rubrics"][0]["reason"]["supporting"] == [{"text": "harvest", "weight": 0.5}]
    assert json.loads(written("json")) == lines


def test_the_table_for_people():
    assert written(None, [*RESULTS, STEPPED_BACK]).splitlines() == [
        "document  status         confidence  score  filed  assigned  rubric  name",
        "1         filed          0.90        0.970  yes    yes       wheat   Pšenice",
        "                                       for: harvest +0.50",
        "                                       against: barrel -0.25",
        "                                       named: wheat",
        "                                       similar: d9 (0.40)",
        "                                     0.250  no     no        007     Oil, gas",
        "2         review         0.40        0.500  no     yes       007     Oil, gas",
        "3         out_of_domain",
        "4         unreadable     a.csv, line 5: broken.",
        "5         review         0.30        0.950  yes    broader   wheat   Wheat",
        "                                     0.900  yes    broader   007     Oil",
    ]


def test_broader_rubrics_in_tables_and_in_annifs_format():
    expected = {"broader": "wheat | 007", "broader_names": "Wheat | Oil", "broader_scores": "0.950 | 0.900"}
    [row] = csv.DictReader(io.StringIO(written("csv", [STEPPED_BACK], documents=DOCUMENTS[:1])))
    assert (expected | {"confidence": "0.3", "title": "Crops"}).items() <= row.items()
    [row] = csv.DictReader(io.StringIO(written("csv", [STEPPED_BACK], keep_columns=True)))
    assert {(f"rubrika_{key}", cell) for key, cell in expected.items()} <= row.items()
    line = json.loads(written("annif", [STEPPED_BACK], scheme=SCHEME))
    assert [each["uri"] for each in line["broader"]] == [SCHEME["wheat"].uri, "007"]


def test_a_frame_stands_for_the_documents():
    frame = pl.DataFrame({"words": ["Crops"], "text": ["The harvest"]})
    table = written("csv", [STEPPED_BACK], documents=frame, read_options={"title_column": "words"})
    assert next(csv.DictReader(io.StringIO(table)))["title"] == "Crops"


def test_several_models_share_a_document():
    both = {"topics": RESULTS[:2], "classes": [RESULTS[0], Result("2", "filed", RESULTS[0].rubrics)]}
    first, second = map(json.loads, written("jsonl", both).splitlines())
    assert (first["status"], second["status"], second["models"]["classes"]["status"]) == (
        "filed",
        "review",
        "filed",
    )
    rows = csv.DictReader(io.StringIO(written("csv", both, only="review")))
    assert [(row["model"], row["rubric"]) for row in rows] == [
        ("topics", "007"),
        ("classes", "wheat"),
        ("classes", "007"),
    ]
    _, row = csv.DictReader(io.StringIO(written("csv", both, keep_columns=True)))
    assert (row["rubrika_topics_filed"], row["rubrika_classes_filed"]) == ("", "wheat")
    assert written("table", both).splitlines()[-6].split()[:2] == ["classes", "filed"]
    for format_, results, cause in (
        ("annif", both, "one model"),
        ("csv", both | {"short": RESULTS[:1]}, "one result"),
    ):
        with pytest.raises(RubrikaError, match=cause):
            written(format_, results)


def test_every_sheet_format_holds_the_same_rows(tmp_path):
    for name in "r.csv", "r.tsv", "r.xlsx", "r.parquet", "r.csv.gz":
        counts = write_results(iter(RESULTS), tmp_path / name)
        assert counts == {"filed": 1, "review": 1, "out_of_domain": 1, "unreadable": 1}
    frame = pl.read_parquet(tmp_path / "r.parquet")
    assert (tuple(frame.columns), frame.rows()) == (HEADER, ROWS)
    assert pl.read_csv(tmp_path / "r.csv", schema=frame.schema).rows() == ROWS
    assert pl.read_csv(tmp_path / "r.tsv", schema=frame.schema, separator="\t").rows() == ROWS
    assert list(openpyxl.load_workbook(tmp_path / "r.xlsx").active.values) == [HEADER, *ROWS]
    assert gzip.decompress((tmp_path / "r.csv.gz").read_bytes()) == (tmp_path / "r.csv").read_bytes()


def test_excel_goes_on_to_a_further_sheet(tmp_path, monkeypatch):
    monkeypatch.setattr(excel, "_EXCEL_ROWS", 4)
    write_results(RESULTS, tmp_path / "r.xlsx")
    sheets = [list(sheet.values) for sheet in openpyxl.load_workbook(tmp_path / "r.xlsx")]
    assert sheets == [[HEADER, *ROWS[:3]], [HEADER, *ROWS[3:]]]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    write_results(TRAP_RESULTS[:-1], tmp_path / "r.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "r.xlsx").active["D"][1:]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (t, "s", None) for t in TRAPS[:-1]
    ]
    names = [row["name"] for row in csv.DictReader(io.StringIO(written("csv", TRAP_RESULTS)))]
    assert names == [*(f"'{trap}" for trap in TRAPS[:5]), *TRAPS[5:]]


@given(st.text("'=+-@ \t\r1.a"))
def test_guarding_a_cell_can_be_undone(cell):
    guarded = spreadsheets.guard(cell)
    assert spreadsheets.unguard(guarded) == cell
    assert not guarded.lstrip().startswith(("=", "@"))
    if guarded.startswith(("+", "-")):
        assert float(guarded) == float(cell)


@pytest.mark.parametrize("format_", ["table", "csv", "jsonl", "annif", "marcxml"])
def test_text_cannot_drive_a_terminal(format_):
    shown = written(format_, TRAP_RESULTS, Terminal)
    assert "[2J" in shown and "\x1b" not in shown and "\x9b" not in shown


@pytest.mark.parametrize("format_", FORMATS)
def test_a_failure_leaves_the_old_file_and_no_other(tmp_path, format_):
    def failing():
        yield from RESULTS
        raise KeyboardInterrupt

    path = tmp_path / "out"
    assert not write_results([], path, format_)
    old = path.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        write_results(failing(), path, format_)
    assert path.read_bytes() == old and list(tmp_path.iterdir()) == [path]


def test_an_input_is_never_overwritten(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("text\nkeep")
    (tmp_path / "link.csv").symlink_to(source)
    for destination, sources in (source, source), (tmp_path / "link.csv", [source]), (source, [tmp_path]):
        with pytest.raises(RubrikaError, match="among the inputs"):
            write_results(RESULTS, destination, sources=sources)
    assert source.read_text() == "text\nkeep"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("r.dat", {}, "implies no format"),
        ("r.csv", {"format": "jsnl"}, "Did you mean 'jsonl'"),
        ("r.jsonl", {"keep_columns": True}, "no columns"),
        ("", {}, "folder"),
        ("r.csv", {"only": "filled"}, "Did you mean 'filed'"),
        ("r.annif", {"documents": DOCUMENTS[:2]}, "one result for each document"),
    ],
)
def test_wrong_arguments(tmp_path, name, options, message):
    with pytest.raises(RubrikaError, match=message):
        write_results(RESULTS, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_binary_format_is_kept_off_the_terminal():
    with pytest.raises(RubrikaError, match="not text"):
        written("xlsx", stream=Terminal)


def test_own_csv_keeps_its_rows_and_dialect(tmp_path):
    source, output = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text(
        'Backlog\n\nID;Text;Cena\n1;"Dva\nřádky";-5\n;;\n2;=1+1;01.50\n3;?;\n4;a;b;c\n', encoding="utf-8"
    )
    write_results(RESULTS, output, sources=source, keep_columns=True)
    assert output.read_bytes().startswith(b"\xef\xbb\xbfID;Text;Cena;rubrika_status;")
    with output.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file, delimiter=";"))
    assert [row[:10] for row in rows[1:]] == [
        [
            "1",
            "Dva\nřádky",
            "-5",
            "filed",
            "wheat",
            "Pšenice",
            "0.970",
            "Oil, gas (0.250)",
            f"Pšenice ({REASON})",
            "",
        ],
        ["2", "=1+1", "01.50", "review", "007", "Oil, gas", "0.500", "", "", ""],
        ["3", "?", "", "out_of_domain", "", "", "", "", "", ""],
        ["4", "a", "b;c", "unreadable", "", "", "", "", "", "a.csv, line 5: broken."],
    ]
    assert [document.labels for document in read_corpus(output)] == [None] * 4
    write_results(RESULTS, tmp_path / "again.csv", sources=output, keep_columns=True)
    assert (tmp_path / "again.csv").read_bytes() == output.read_bytes()


def test_own_workbook_keeps_numbers_dates_and_codes(tmp_path):
    rows = [
        ("id", "text", "price", "added"),
        *((f"00{n}", "Text", n + 0.5, datetime(2026, 1, n)) for n in (1, 2, 3, 4)),
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    write_results(
        RESULTS, tmp_path / "out.xlsx", sources=tmp_path / "in.xlsx", keep_columns=True, only="review"
    )
    found = [row[:6] for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active.values]
    assert found == [(*rows[0], "rubrika_status", "rubrika_rubrics"), (*rows[2], "review", "007")]


def test_own_parquet_keeps_its_types(tmp_path):
    frame = pl.DataFrame(
        {"text": list("abcd"), "n": range(4), "day": [date(2026, 1, 1)] * 4, "tags": [["x"]] * 4}
    )
    frame.write_parquet(tmp_path / "in.parquet")
    write_results(RESULTS, tmp_path / "out.parquet", sources=tmp_path / "in.parquet", keep_columns=True)
    found = pl.read_parquet(tmp_path / "out.parquet")
    assert found.select(frame.columns).equals(frame)
    assert found["rubrika_status"].to_list() == [result.status for result in RESULTS]


def test_documents_stand_in_for_a_source_table():
    rows = list(csv.reader(io.StringIO(written("csv", documents=DOCUMENTS, keep_columns=True))))
    assert rows[1][:7] == ["1", "Crops", "The harvest", "wheat", '{"year":"2020"}', "filed", "wheat"]


def test_a_text_too_long_for_excel_is_refused_not_cut(tmp_path):
    with pytest.raises(RubrikaError, match="Row 2: A text has 40,000 characters"):
        write_results([Result("x" * 40_000, "review", [])], tmp_path / "r.xlsx")


def test_annif_json_lines():
    uri = SCHEME["wheat"].uri
    assert json.loads(
        written("annif", documents=DOCUMENTS, scheme=SCHEME, language="cs").splitlines()[0]
    ) == {
        "text": "The harvest",
        "document_id": "1",
        "metadata": {"year": "2020", "title": "Crops"},
        "subjects": [{"uri": uri, "label": "Pšenice"}],
        "results": [
            {"uri": uri, "label": "Pšenice", "notation": "01.50", "score": 0.97, "filed": True},
            {"uri": "007", "label": "Oil, gas", "notation": None, "score": 0.25, "filed": False},
        ],
        "broader": [],
        "confidence": 0.9,
    }


def test_annif_folder(tmp_path):
    write_results(
        [Result("sub/a.txt", "filed", RESULTS[0].rubrics)], f"{tmp_path}/new/", "annif", scheme=SCHEME
    )
    assert (tmp_path / "new/sub/a.annif").read_text(encoding="utf-8") == (
        "<http://zbw.eu/stw/descriptor/1>\tPšenice\t01.50\t0.9700\n<007>\tOil, gas\t0.2500\n"
    )
    for ids, message in (["../out"], "inside"), (["b.txt", "b.json"], "Two documents"):
        with pytest.raises(RubrikaError, match=message):
            write_results([Result(id_, "filed", []) for id_ in ids], tmp_path / "new", "annif")
    assert not (tmp_path / "out.annif").exists()
    (tmp_path / "new/c.annif").write_text("My own notes")
    with pytest.raises(RubrikaError, match="would be lost"):
        write_results([Result("c.txt", "filed", [])], tmp_path / "new", "annif")


def test_a_late_wide_row_of_a_table_without_a_header_keeps_its_cells(tmp_path):
    source, output = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text("a,Wheat\n" * 40 + "b,Oil,late,wide\n", encoding="utf-8")
    options = {"text_columns": ["2"]}
    write_results([RESULTS[2]] * 41, output, sources=source, read_options=options, keep_columns=True)
    header, first, *_, last = csv.reader(output.read_text(encoding="utf-8").splitlines())
    assert header[:5] == ["1", "2", "3", "4", "rubrika_status"]
    assert first[:5] == ["a", "Wheat", "", "", "out_of_domain"]
    assert last[:5] == ["b", "Oil", "late", "wide", "out_of_domain"]
