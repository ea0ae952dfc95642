import pytest

from rubrika import read_corpus
from rubrika.studies.selection import select
from tests.samples import sample_corpus, write_jsonl


@pytest.fixture
def backlog(tmp_path):
    return write_jsonl(sample_corpus(80, seed=5), tmp_path / "backlog.jsonl")


@pytest.mark.parametrize("name", ["next.jsonl", "next.csv", "next.xlsx"])
def test_the_output_is_a_corpus_waiting_for_labels(cli, model, model_path, backlog, name):
    output = backlog.with_name(name)
    assert cli("select", model_path, backlog, "--count", 7, "-o", output).status == 0
    expected = [(one.document.id, one.document.text, None) for one in select(model, read_corpus(backlog), 7)]
    assert [(one.id, one.text, one.labels) for one in read_corpus(output)] == expected


def test_the_table(cli, model_path, backlog):
    header, *rows = cli("select", model_path, backlog, "--count", 3).out.splitlines()
    assert (header.split(), len(rows)) == (["id", "score", "suggested", "text"], 3)


def test_refusals(cli, model_path, backlog):
    assert cli("select", model_path, backlog, "-o", backlog).status == 2
    assert cli("select", model_path, backlog, "--count", 0).status == 2
    assert "no such file" in cli("select", model_path, backlog.with_name("absent.csv")).err
