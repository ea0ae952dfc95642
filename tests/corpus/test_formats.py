"""What holds for every format."""

import contextlib
import random
import subprocess
import sys
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rubrika import Document, read_corpus, read_documents
from rubrika.errors import InputError
from tests.corpus.writers import FOLDERS, LINES, RECORDS, WITH_IDS, write_document

DOCUMENTS = [
    Document("007", 'Sklizeň "pšenice"; 5 < 7, a & b', ("obilí", "01.50"), "Žito"),
    Document("8", "Цена на нефть\nупала", ("нефть",), "Нефть"),
]
WRITERS = WITH_IDS | LINES | RECORDS
words = st.text("abcžЖ5,;\"'<&\\", min_size=1, max_size=6).map("x{}y".format)
texts = st.lists(words, min_size=1, max_size=5).map(" ".join)
labels = st.lists(st.text("abž01", min_size=1, max_size=4), min_size=1, max_size=3, unique=True).map(tuple)
documents = st.lists(
    st.builds(Document, st.text("019a", min_size=1), texts, labels, texts),
    min_size=1,
    max_size=4,
    unique_by=lambda one: one.id,
)


def written(name, items, folder):
    (WRITERS | FOLDERS)[name](items, folder / name)
    return folder / name


@pytest.mark.parametrize("name", WITH_IDS)
@settings(max_examples=15)
@given(items=st.just(DOCUMENTS) | documents)
def test_documents_come_back_as_they_were_written(name, items, tmp_path_factory):
    corpus = read_corpus(written(name, items, tmp_path_factory.mktemp("corpus")))
    assert [Document(d.id, d.text, d.labels, d.title) for d in corpus] == items


@pytest.mark.parametrize("name", LINES)
@given(items=documents)
def test_lines_come_back_as_they_were_written(name, items, tmp_path_factory):
    corpus = read_corpus(written(name, items, tmp_path_factory.mktemp("corpus")))
    assert [(d.text, d.labels) for d in corpus] == [(d.text, d.labels) for d in items]


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_of_each_kind(name, tmp_path):
    items = [Document("", "Café prices\nrose & fell", ("coffee",), "News")]
    [document] = read_corpus(written(name, items, tmp_path))
    assert (document.id, document.text) == (f"coffee/000000.{name}", items[0].text)
    assert document.labels == ("coffee",)


@pytest.mark.parametrize("name", WRITERS)
def test_the_format_is_told_without_a_suffix(name, tmp_path):
    path = written(name, DOCUMENTS, tmp_path)
    expected = read_corpus(path).documents
    assert read_corpus(path.rename(tmp_path / "export")).documents == expected


@pytest.mark.parametrize("name", [*WRITERS, *(f"one.{suffix}" for suffix in FOLDERS)])
def test_a_damaged_file_gives_documents_or_a_message_that_names_it(name, tmp_path):
    path = tmp_path / name
    written(name, DOCUMENTS, tmp_path) if name in WRITERS else write_document(DOCUMENTS[0], path)
    sound, rng = path.read_bytes(), random.Random(0)
    for _ in range(40):
        at = rng.randrange(len(sound))
        path.write_bytes(sound[:at] + rng.choice([b"", rng.randbytes(2) + sound[at + 2 :], sound[at + 9 :]]))
        try:
            errors = [document.error for document in read_documents(path) if document.error]
        except InputError as error:
            errors = [str(error)]
        assert all(name in error for error in errors)


@pytest.mark.parametrize("name", [*WRITERS, "a.txt", "a.pdf", "a.docx", "a.html", "a.eml", "a.tar", "a"])
@pytest.mark.parametrize("content", [b"", random.Random(0).randbytes(4000)], ids=["empty", "binary"])
def test_an_empty_or_binary_file_is_refused(name, content, file):
    with pytest.raises(InputError, match=name):
        read_corpus(file(name, content))


@pytest.mark.parametrize(
    "name", ["corpus.jsonl.gz", "corpus.csv", "corpus.parquet", "reuters.xml", *LINES, "txt", "html", "docx"]
)
def test_a_20_mb_document_with_a_1_mb_word(name, tmp_path):
    text = "x" * (1 << 20) + " wheat, harvest" * 1_300_000
    assert read_corpus(written(name, [Document("1", text, ("a",), "T")], tmp_path))[0].text == text


@pytest.mark.parametrize("name", ["corpus.jsonl.gz", "corpus.csv", "corpus.mrc", "annif.tsv"])
def test_a_backlog_is_not_held_in_memory(name, tmp_path):
    def peak(count):
        path = written(name, [Document("1", "wheat " * 400, ("a",), "T")] * count, tmp_path)
        with contextlib.ExitStack() as stack:
            tracemalloc.start()
            stack.callback(tracemalloc.stop)
            assert sum(1 for _ in read_documents(path)) == count
            return tracemalloc.get_traced_memory()[1]

    assert peak(3600) < 1.5 * peak(1200)


def test_json_lines_and_text_import_nothing_heavy(file):
    paths = [
        str(file("a.jsonl", '{"text": "kůň"}')),
        str(file("b.txt", "kůň")),
        str(file("c.csv", "text\nkůň")),
    ]
    script = f"import rubrika, sys; list(rubrika.read_documents(*{paths})); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"polars", "lxml", "chardet", "numpy", "pymarc", "selectolax"} & set(modules.split())
