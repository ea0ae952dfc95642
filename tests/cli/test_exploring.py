import csv
import json
import shutil
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

import rubrika
from tests.samples import sample_corpus, write_jsonl

LETTERS = Path(__file__).resolve().parents[2] / "examples" / "letters"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lines_of(text):
    return [json.loads(line) for line in text.splitlines()]


def test_each_document_gets_a_line_in_order(cli):
    rows = lines_of(cli("cluster", LETTERS, "--clusters", 4, "--format", "jsonl").out)
    assert [row["id"] for row in rows] == [f"{number:02}.txt" for number in range(1, 33)]
    assert set(rows[0]) == {"id", "cluster"}
    # The letters take the four subjects in turn.
    clusters = [row["cluster"] for row in rows]
    assert (sorted(clusters[:4]), clusters) == ([1, 2, 3, 4], clusters[:4] * 8)
    cli("cluster", LETTERS, "-o", "clusters.csv")
    assert [
        int(row["cluster"]) for row in csv.DictReader(Path("clusters.csv").read_text().split())
    ] == clusters


def test_the_table_and_json_show_the_tree(cli):
    arguments = "cluster", LETTERS, "--method", "bisecting", "--no-refine", "--typical", 1
    described, table = json.loads(cli(*arguments, "--format", "json").out), cli(*arguments).out
    assert (len(described["clusters"]), len(described["branches"])) == (4, 2)
    for cluster in described["clusters"]:
        indent = "|   " if "parent" in cluster else ""
        assert f"{indent}{cluster['number']}. {', '.join(cluster['keywords'])}" in table
        assert cluster["typical"][0]["id"] in table


@pytest.mark.parametrize(("scheme", "corpus"), [("s.csv", "d.jsonl"), ("s.xlsx", "d.csv")])
def test_train_takes_the_drafts_as_they_are(cli, scheme, corpus):
    cli("cluster", LETTERS, "--method", "bisecting", "--draft-scheme", scheme, "--draft-corpus", corpus)
    for learnt_from in ([corpus], []):
        assert cli("train", *learnt_from, "--scheme", scheme, "-o", "m.rubrika").status == 0
        model = rubrika.load("m.rubrika")
        assert len(model.scheme) == 6
        assert "bus" in model.classify("The bus left its passengers at the stop.", top=1)[0].rubrics[0].name


def test_the_report_keeps_text_as_text(cli):
    rows = [
        {"id": f"<i>{n}", "text": f"<script>alert(1)</script> {('oil', 'rye')[n % 2]} {n}"} for n in range(6)
    ]
    Path("odd.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert cli("cluster", "odd.jsonl", "--language", "en", "--report", "map.html").status == 0
    page = LexborHTMLParser(Path("map.html").read_text())
    assert (len(page.css(".map .disc")), len(page.css(".map circle")), page.css("script")) == (2, 8, [])
    assert all(page.css_first(link.attributes["href"]) for link in page.css(".map a"))
    assert "<i>0" in page.css_first("#cluster-1").text() + page.css_first("#cluster-2").text()


def test_proposals_extend_the_scheme_of_a_model(cli, model_path):
    drafts = "--draft-scheme", "s.csv", "--draft-corpus", "d.jsonl"
    assert "out of domain" in cli("cluster", LETTERS, "--model", model_path, "-k", 4, *drafts).err
    filed = write_jsonl(sample_corpus(60), Path("filed.jsonl"))
    assert cli("train", filed, "d.jsonl", "--scheme", "s.csv", "-o", "new.rubrika").status == 0
    assert len(rubrika.load("new.rubrika").scheme) == 9 + 4


def test_no_proposal_writes_no_draft(cli, model_path):
    Path("one.txt").write_text("The wheat harvest gave flour, officials said in a report today.")
    outcome = cli(
        "cluster", "one.txt", "--model", model_path, "--draft-scheme", "s.csv", "--report", "r.html"
    )
    assert (outcome.status, Path("s.csv").exists()) == (0, False)
    assert "no rubric to propose" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cluster", "-k", 33], "at least 33 documents"),
        (["cluster", "--method", "ward"], "Choose from"),
        (["cluster", "--evenness", 2], "method scad"),
        (["cluster", "--doubtful"], "--model"),
        (["cluster", "--draft-scheme", "s.ttl"], ".csv"),
        (["cluster", "--draft-scheme", "a.csv", "--draft-corpus", "a.csv"], "two outputs"),
        (["cluster", "-o", "letters/01.txt"], "among the inputs"),
        (["summarise", "-o", "letters/01.txt"], "among the inputs"),
        (["summarise", "--format", "xlsx"], "-o"),
    ],
)
def test_refusals(cli, arguments, message):
    shutil.copytree(LETTERS, "letters")
    outcome = cli(*arguments, "letters")
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_summaries_are_the_documents_own_sentences(cli, model_path):
    for options in ([], ["--model", model_path]):
        rows = lines_of(cli("summarise", LETTERS, "--sentences", 1, "--format", "jsonl", *options).out)
        assert len(rows) == 32
        for row in rows:
            ((start, end),) = row["places"]
            assert (LETTERS / row["id"]).read_text()[start:end] == row["summary"]


def test_summarise_goes_on_past_an_unreadable_document(cli):
    Path("some.jsonl").write_text(
        '{"id": "a", "text": "=1+1 \\u001b[2J"}\n{broken\n{"id": "c", "text": "Oil."}\n'
    )
    outcome = cli("summarise", "some.jsonl", "--language", "en")
    assert outcome.status == 1
    assert "line 2" in outcome.err
    assert outcome.out.splitlines()[::2] == ["a: =1+1 \\x1b[2J", "c: Oil."]
    cli("summarise", "some.jsonl", "--language", "en", "-o", "out.csv")
    assert Path("out.csv").read_text().splitlines()[1].startswith("a,'=1+1")
