import pytest

from rubrika import Document, read_corpus
from rubrika.export.documents import write_corpus

DOCUMENTS = [
    Document("007", 'Two\nlines, "quoted"', ("grain", "01.50"), "Žito", {"author": "Čapek"}),
    Document("b", "No rubric applies", ()),
    Document("c", "Not yet filed"),
    Document("d", "Awkward labels", ("a|b", "Law; civil", "Paris, France")),
    Document("e", "Like a formula", ("=x",)),
    Document("f", "Like a list", ("<a><b>",)),
]


@pytest.mark.parametrize("ending", ["jsonl", "jsonl.gz", "csv", "tsv", "xlsx", "parquet"])
def test_a_written_corpus_reads_back_the_same(ending, tmp_path):
    write_corpus(DOCUMENTS, tmp_path / f"copy.{ending}")
    assert read_corpus(tmp_path / f"copy.{ending}").documents == DOCUMENTS


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
@pytest.mark.parametrize(
    "field", ["labels", "subject_uris", "description", "text", "document_id", "headline", "subject"]
)
def test_metadata_does_not_come_back_as_text_or_labels(tmp_path, field, suffix):
    metadata = {field: "other", "tags": "kept", "author": "Ann"}
    write_corpus([Document("1", "Wheat", ("grain",), metadata=metadata)], path := tmp_path / f"a.{suffix}")
    expected = {f"metadata.{field}": "other", "tags": "kept", "author": "Ann"}
    assert read_corpus(path).documents == [Document("1", "Wheat", ("grain",), metadata=expected)]


@pytest.mark.parametrize("ending", ["jsonl", "csv", "tsv", "xlsx", "parquet"])
def test_no_rubric_applies_comes_back_though_no_document_has_a_label(ending, tmp_path):
    rejected = read_corpus([{"text": "Wheat", "label": "oil", "answer": "reject"}])
    write_corpus(rejected, path := tmp_path / f"a.{ending}")
    assert [document.labels for document in read_corpus(path)] == [()]
