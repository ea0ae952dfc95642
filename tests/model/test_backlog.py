"""Partitions give what the whole file gives."""

import gzip
import json
import random

import polars as pl
import pytest

import rubrika
from rubrika import Executor
from rubrika.corpus import partitions
from rubrika.corpus.options import ReadContext, ReadOptions
from rubrika.errors import InputError
from rubrika.model.backlog import classify_files
from tests.samples import sample_corpus

TEXTS = [document.text for document in sample_corpus(260, seed=5)]


@pytest.fixture(autouse=True)
def small_partitions(monkeypatch):
    monkeypatch.setattr(partitions, "PARTITION_BYTES", 5000)
    monkeypatch.setattr(partitions, "PARTITION_ROWS", 37)


def untidy_lines(seed):
    """No ids at first, blank and broken lines, a line longer than a partition, and columns that come late."""
    rng, lines = random.Random(seed), []
    for number, text in enumerate(TEXTS):
        record = {"text": f"{text} žluťoučký" * (60 if number == 130 else 1)}
        if number > 120 and rng.random() < 0.1:
            record[rng.choice(["id", "document_id", "title", "abstract", "author"])] = f"oil {number}"
        lines.append(json.dumps(record, ensure_ascii=False))
        lines += rng.choices([[], [""], ['{"text": "cut'], ["7"], ['{"other": 1}']], [20, 1, 1, 1, 1])[0]
    return lines


def in_partitions(path, **options):
    settings = ReadOptions.parse(options)
    [parts] = partitions.survey([partitions.cut(path, settings)], settings, Executor(1))
    reading = ReadContext(settings, backlog=True)
    return len(parts), [document for part in parts for document in partitions.read_partition(part, reading)]


@pytest.mark.parametrize(
    ("seed", "end", "mark"), [(0, "\n", ""), (1, "\r\n", "\ufeff"), (2, "\r", ""), (3, "\n", "")]
)
def test_json_lines(tmp_path, monkeypatch, seed, end, mark):
    monkeypatch.setattr(partitions, "PARTITION_BYTES", 1500 + 997 * seed)
    path = tmp_path / "backlog.jsonl"
    path.write_bytes((mark + end.join(untidy_lines(seed)) + end * (seed % 2)).encode())
    count, documents = in_partitions(path)
    assert count > 10
    assert documents == list(rubrika.read_documents(path))
    assert any(document.error for document in documents)


def test_a_cut_may_fall_on_any_byte(tmp_path, monkeypatch):
    path = tmp_path / "backlog.jsonl"
    path.write_bytes('{"text":"ž"}\r\n\n{"text":"b"}\n{"text":"c"}'.encode())
    for size in range(1, 45):
        monkeypatch.setattr(partitions, "PARTITION_BYTES", size)
        assert in_partitions(path)[1] == list(rubrika.read_documents(path))


def test_parquet_with_empty_rows_and_named_columns(tmp_path):
    texts = [None if number % 17 == 3 else text for number, text in enumerate(TEXTS)]
    pl.DataFrame({"prose": texts, "year": [text and 1999 for text in texts]}).write_parquet(
        path := tmp_path / "backlog.parquet", row_group_size=50
    )
    assert in_partitions(path, text_columns="prose") == (
        8,
        list(rubrika.read_documents(path, text_columns="prose")),
    )


def test_several_sources_of_every_kind_from_any_point(tmp_path, model):
    text = "\n".join(untidy_lines(0))
    files = {
        "a.jsonl": text.encode(),
        "b.jsonl.gz": gzip.compress(text.encode()),
        "c.jsonl": text.encode("cp1250"),
        "d.json": json.dumps([{"text": text} for text in TEXTS[:5]]).encode(),
        "e.csv": b"text\nwheat flour\n",
        "f.jsonl": b'{"unusual": "wheat"}\n',
        "g.parquet": b"PAR1\x15 cut off",
        "h.jsonl": text.encode("utf-16"),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    paths = [str(tmp_path / name) for name in files]
    expected, notes = model.classify(rubrika.read_documents(*paths), top=2, explain=True), []
    for skip in (0, 150, 700, len(expected)):
        results = classify_files(
            model, *paths, executor=Executor(2), top=2, explain=True, skip=skip, notes=notes
        )
        assert list(results) == expected[skip:]
    [sent] = {note for note in notes if "sent to the workers" in note}
    assert [name in sent for name in ("a.jsonl", "b.jsonl", "c.jsonl")] == [False, False, True]


def test_a_lone_file_without_text_is_refused_as_ever(tmp_path, model):
    (path := tmp_path / "backlog.jsonl").write_text('{"unusual": "wheat"}\n' * 999)
    with pytest.raises(InputError, match="--text-column"):
        list(classify_files(model, path, executor=Executor(1)))


def test_a_file_that_changes_during_the_run_is_refused(tmp_path, model):
    (path := tmp_path / "backlog.jsonl").write_text("\n".join(untidy_lines(0)), "utf-8")
    results = classify_files(model, path, executor=Executor(1))
    next(results)
    path.write_text('{"text": "wheat"}')
    with pytest.raises(InputError, match="changed during the run"):
        list(results)
