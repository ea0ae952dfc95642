import csv
import json

import pytest
from msgspec.structs import replace

from rubrika import read_corpus
from tests.samples import sample_corpus, write_jsonl

BAD_ID = "=1+1\x1b[2J"


@pytest.fixture
def filed(tmp_path):
    documents = sample_corpus(400, single=True).documents
    row = next(row for row, document in enumerate(documents) if document.labels == ("wheat",))
    documents[row] = replace(documents[row], id=BAD_ID, labels=("rates",))
    return write_jsonl(documents, tmp_path / "filed.jsonl")


def test_jsonl_has_exactly_four_keys(cli, filed):
    lines = [json.loads(line) for line in cli("audit", filed, "--format", "jsonl").out.splitlines()]
    assert all(list(line) == ["id", "rubric", "kind", "score"] for line in lines)
    assert {(line["id"], line["rubric"], line["kind"]) for line in lines[:2]} == {
        (BAD_ID, "rates", "wrong"),
        (BAD_ID, "wheat", "missing"),
    }
    explained = cli("audit", filed, "--format", "jsonl", "--explain", "--min-score", 0.5).out
    assert json.loads(explained.splitlines()[0])["reason"].startswith("Held out")


def test_the_table_and_json(cli, filed):
    table = cli("audit", filed)
    assert "=1+1\\x1b[2J  rates" in table.out
    assert "Audited 400 documents" in table.err
    whole = json.loads(cli("audit", filed, "--format", "json").out)
    assert list(whole) == ["documents", "findings", "clashes", "pairs", "thin_rubrics", "notes"]


def test_files_are_written_and_the_input_is_not(cli, filed, tmp_path):
    before = filed.read_bytes()
    findings, report, copy = (tmp_path / name for name in ("findings.csv", "audit.html", "copy.jsonl"))
    outcome = cli("audit", filed, "-o", findings, "--report", report, "--repair", copy)
    assert (outcome.status, outcome.out) == (0, "")
    assert next(csv.DictReader(findings.read_text(encoding="utf-8").splitlines()))["id"] == f"'{BAD_ID}"
    assert 'id="repair"' in report.read_text(encoding="utf-8")
    changed = [new for old, new in zip(read_corpus(filed), read_corpus(copy), strict=True) if old != new]
    assert [(document.id, document.labels) for document in changed] == [(BAD_ID, ("wheat",))]
    assert filed.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--repair filed.jsonl", "would be overwritten"),
        ("--repair link.jsonl", "would be overwritten"),
        ("--report filed.jsonl", "would be overwritten"),
        ("-o same.csv --repair ./same.csv", "two outputs"),
        ("--repair copy.doc", "implies no format"),
        ("--format jsnl", "Did you mean 'jsonl'"),
        ("--format xlsx", "not text"),
        ("-o nowhere/findings.csv", "cannot be written"),
    ],
)
def test_bad_outputs_are_refused(cli, filed, monkeypatch, arguments, message):
    monkeypatch.chdir(filed.parent)
    filed.with_name("link.jsonl").symlink_to(filed)
    outcome = cli("audit", filed, *arguments.split())
    assert outcome.status == 2
    assert message in outcome.err


def test_evaluate_writes_a_report_beside_its_json(cli, model_path, filed, tmp_path):
    outcome = cli("evaluate", model_path, filed, "--json", "--report", tmp_path / "page.html")
    assert f"{json.loads(outcome.out)['micro_f1']:.1%}" in (tmp_path / "page.html").read_text(
        encoding="utf-8"
    )
    assert cli("evaluate", model_path, filed, "--report", filed).status == 2
