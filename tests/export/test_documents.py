import pytest

from rubrika import Document, read_corpus
from rubrika.export.documents import write_corpus

DOCUMENTS = [
    Document("007", 'Two\nlines, "quoted"', ("grain", "01.50"), "Žito", {"author": "Čapek"}),
    Document("b", "No rubric applies", ()),
    Document("c", "Not yet filed"),
    Document("d", "Awkward labels", ("a|b", "Law; civil", "Paris, France")),
    Document("e", "Like a formula", ("=x",)),
]


@pytest.mark.parametrize("ending", ["jsonl", "jsonl.gz", "csv", "tsv", "xlsx", "parquet"])
def test_a_written_corpus_reads_back_the_same(ending, tmp_path):
    write_corpus(DOCUMENTS, tmp_path / f"copy.{ending}")
    assert read_corpus(tmp_path / f"copy.{ending}").documents == DOCUMENTS
