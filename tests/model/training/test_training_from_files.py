"""Training from files gives the model, the notes and the errors that the corpus in memory gives."""

import gzip
import json
import random
import tracemalloc

import polars as pl
import pytest

import rubrika
from rubrika import Corpus, Document, Executor, RubrikaError
from rubrika.corpus import corpus as corpus_module
from rubrika.corpus import partitions
from rubrika.model.recipes.files import read_recipe
from rubrika.model.training.examples import examples_of, read_examples
from rubrika.model.training.fitting import fit_examples
from tests.samples import sample_corpus, sample_scheme, write_jsonl

RECIPE = read_recipe("fast")
SOUND = '{"text": "wheat flour", "labels": ["wheat"]}\n' * 300


@pytest.fixture(autouse=True)
def small_partitions(monkeypatch):
    monkeypatch.setattr(partitions, "PARTITION_BYTES", 5000)
    monkeypatch.setattr(partitions, "PARTITION_ROWS", 37)


def untidy_records(seed):
    """Dates, blank texts, unfiled documents, unknown labels, and labels and repeated ids that come late."""
    rng = random.Random(seed)
    for number, document in enumerate(sample_corpus(400, seed)):
        record = {"text": document.text * (number % 50 > 0), "date": f"{1980 + number // 20}-01-01"}
        if number > 130:
            record["labels"] = rng.choices([document.labels, None, [], ["unheard"]], [20, 1, 1, 1])[0]
            record["text"] += f" only{number}"
        if number > 200 and rng.random() < 0.2:
            record[rng.choice(["id", "title", "author", "tags"])] = f"oil {number % 7}"
        yield record


def lines_of(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def from_files(paths, scheme=None, language="en", recipe=RECIPE, **options):
    notes = []
    examples = read_examples(
        paths, options, scheme, recipe, language, Executor(2), lambda *n: notes.extend(n)
    )
    return examples, notes


def check_same_model(paths, scheme=None, **options):
    corpus = rubrika.read_corpus(*paths, **options)
    expected = rubrika.train(corpus, scheme, recipe=RECIPE, language="en")
    examples, notes = from_files(paths, scheme, **options)
    model, _ = fit_examples(examples, RECIPE, Executor(2))
    assert notes == corpus.notes
    assert model.summary == expected.summary
    assert model.fingerprint == expected.fingerprint
    return "\n".join(notes + model.summary.notes)


@pytest.mark.parametrize(("seed", "options"), [(0, {}), (1, {"label_columns": "labels"})])
def test_untidy_json_lines(tmp_path, seed, options):
    (path := tmp_path / "filed.jsonl").write_text(lines_of(untidy_records(seed)))
    notes = check_same_model([path], sample_scheme(), **options)
    for expected in ("more than one document", "Without any text", "'unheard'", "Not yet filed", "periods"):
        assert expected in notes


def test_documents_with_only_unknown_labels_leave_no_trace(tmp_path):
    known = list(sample_corpus(200))
    strange = [Document(f"x{n}", f"Zebra {n} the Wheat", ("zebras",)) for n in range(60)]
    path = write_jsonl(strange[:40] + known[:50] + strange[40:] + known[50:], tmp_path / "filed.jsonl")
    examples, _ = from_files([path], sample_scheme())
    expected = examples_of(Corpus(known), sample_scheme(), RECIPE, "en", Executor(1))
    assert (
        examples.documents.analyser.vocabulary.spellings == expected.documents.analyser.vocabulary.spellings
    )
    assert examples.documents.terms.tolist() == expected.documents.terms.tolist()


def test_several_sources_of_every_kind(tmp_path):
    records = list(untidy_records(2))
    table = pl.DataFrame([{"text": one["text"], "labels": one["labels"]} for one in records[140:]])
    (tmp_path / "a.jsonl").write_text(lines_of(records))
    (tmp_path / "b.csv").write_text("abstract,category\nwheat flour,wheat\n")
    (tmp_path / "c.jsonl.gz").write_bytes(gzip.compress(lines_of(records[150:]).encode()))
    table.write_parquet(tmp_path / "d.parquet", row_group_size=50)
    check_same_model([*sorted(tmp_path.iterdir()), [("crude oil", ["oil"])]])


def test_a_copy_in_a_late_folder_adds_its_label(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus_module, "_BLOCK_DOCUMENTS", 2)
    for number, document in enumerate(sample_corpus(40)):
        for label in document.labels:
            (tmp_path / label).mkdir(exist_ok=True)
            (tmp_path / label / f"{number}.txt").write_text(document.text)
    assert "count as more labels" in check_same_model([tmp_path])


@pytest.mark.parametrize(
    ("contents", "options", "cause"),
    [
        ([SOUND + '{"text": "cut\n' + SOUND + "7\n"], {}, "line 301"),
        ([SOUND + '{"other": 1}\n', "["], {}, "0.jsonl, line 301"),
        ([SOUND, ""], {}, "empty"),
        ([SOUND], {"label_columns": "topic"}, "no column 'topic'"),
        (['{"prose": "wheat"}\n' * 999], {}, "--text-column"),
        (['{"text": "wheat"}\n' * 999], {}, "No document has a label"),
        (['{"text": "", "labels": "a"}\n{"text": "-", "labels": "b"}\n' * 500], {}, "any words"),
        (["\n" * 20_000], {}, "no documents"),
        ([lines_of({"text": "t", "labels": x} for x in ["a"] * 300 + ["b"] * 300 + ["a, b"])], {}, "several"),
    ],
)
def test_the_first_fault_is_told_in_the_same_words(tmp_path, contents, options, cause):
    paths = [tmp_path / f"{number}.jsonl" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_text(content)
    with pytest.raises(RubrikaError, match=cause) as expected:
        rubrika.train(rubrika.read_corpus(*paths, **options), language="en")
    with pytest.raises(RubrikaError) as found:
        from_files(paths, **options)
    assert str(found.value) == str(expected.value)


def test_the_samples_do_not_depend_on_the_cuts(tmp_path, monkeypatch):
    samples = []
    monkeypatch.setattr(
        "rubrika.model.training.examples.detect_languages", lambda texts: samples.append(texts) or ["en"]
    )
    monkeypatch.setattr("rubrika.model.training.examples._UNFILED_TEXTS", 50)
    (path := tmp_path / "filed.jsonl").write_text(lines_of(untidy_records(3)))
    examples, _ = from_files([path], sample_scheme(), None)
    expected = examples_of(rubrika.read_corpus(path), sample_scheme(), RECIPE, None, Executor(1))
    assert samples[0] == samples[1]
    assert 200 < len(samples[0]) < len(examples.ids)
    assert examples.unfiled_documents.terms.tolist() == expected.unfiled_documents.terms.tolist()
    assert len(examples.unfiled_documents) == 50


def test_an_expert_that_needs_texts_gets_them(tmp_path, monkeypatch):
    monkeypatch.setattr("rubrika.experts.linear.svm.Svm.needs_text", True)
    path = write_jsonl(corpus := sample_corpus(100), tmp_path / "filed.jsonl")
    assert from_files([path])[0].documents.texts.tolist() == [document.text for document in corpus]


@pytest.mark.parametrize("partition_bytes", [200_000, 10**9])
def test_texts_do_not_stay_in_memory(tmp_path, monkeypatch, partition_bytes):
    monkeypatch.setattr(partitions, "PARTITION_BYTES", partition_bytes)
    monkeypatch.setattr(corpus_module, "_BLOCK_CHARACTERS", 100_000)
    from_files([write_jsonl(sample_corpus(50), tmp_path / "warm.jsonl")])
    (path := tmp_path / "filed.jsonl").write_text(
        lines_of([{"text": "w" * 20_000, "labels": x} for x in "ab"] * 750)
    )
    tracemalloc.start()
    try:
        from_files([path])
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 2
    finally:
        tracemalloc.stop()
