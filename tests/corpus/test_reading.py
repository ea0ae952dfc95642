"""Sources, backlogs, standard input and the commands' options."""

import gzip
import io
import json
import sys
from typing import Any

import pytest
import typer
from typer.testing import CliRunner

from rubrika import read_corpus, read_documents
from rubrika.cli.corpus_options import load_corpus, with_read_options
from rubrika.corpus.options import ReadOptions
from rubrika.corpus.reading import layout_of, source_format
from rubrika.errors import InputError

BROKEN = '{"text": "a"}\n\n{"text": "b\n[1]\n{"id": "9"}\n{"text": "c"}\n'


def test_a_broken_line_stops_a_corpus(file):
    with pytest.raises(InputError, match=r"a\.jsonl, line 3: broken JSON"):
        read_corpus(file("a.jsonl", BROKEN))


def test_a_broken_line_keeps_its_place_in_a_backlog(file):
    documents = list(read_documents(file("a.jsonl", BROKEN)))
    assert [d.id for d in documents] == ["1", "2", "3", "9", "5"]
    assert [d.text for d in documents] == ["a", "", "", "", "c"]
    assert all(f"line {line}:" in d.error for line, d in enumerate(documents[1:4], 3))


@pytest.mark.parametrize(("name", "form"), [("a.csv", b"%s\n"), ("a.jsonl", b'{"text": "%s"}\n')])
def test_a_line_in_another_encoding_keeps_its_place(file, name, form):
    lines = [b"text", "žluťoučký kůň".encode(), "kůň".encode("cp1250"), b"end"]
    *_, sound, damaged, last = read_documents(file(name, b"".join(form % line for line in lines)))
    assert (sound.text, last.text) == ("žluťoučký kůň", "end")
    assert "line 3: some bytes do not fit" in damaged.error


def test_a_cut_off_gzip(file):
    packed = gzip.compress("".join(f'{{"text": "{n} {"wheat " * 50}"}}\n' for n in range(20_000)).encode())
    path = file("a.jsonl.gz", packed[: len(packed) // 2])
    with pytest.raises(InputError, match=r"a\.jsonl\.gz.*cut off"):
        read_corpus(path)
    *sound, last = read_documents(path)
    assert len(sound) > 5000
    assert "cut off" in last.error


def test_among_several_files_an_unreadable_one_keeps_its_place(file):
    paths = [
        file("a.txt", "one"),
        file("b.pdf", "no PDF"),
        file("c.doc", "old"),
        file("d.csv", "text\ntwo\n"),
    ]
    documents = list(read_documents(*paths))
    assert [d.id for d in documents] == [*map(str, paths[:3]), f"{paths[3]}:1"]
    assert [bool(d.error) for d in documents] == [False, True, True, False]
    assert list(read_documents(paths)) == documents
    with pytest.raises(InputError, match="damaged"):
        list(read_documents(paths[1]))


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", "id,text\n"), ("a.jsonl", "\ufeff\n"), ("a.json", "[]")]
)
def test_a_file_without_documents(file, name, content):
    for read in (read_corpus, read_documents):
        with pytest.raises(InputError, match="holds no documents"):
            list(read(file(name, content)))


def test_a_missing_file_is_refused_before_anything_is_read(file):
    with pytest.raises(InputError, match=r"nowhere\.csv: no such file"):
        read_documents(file("a.txt", "one"), "nowhere.csv")


@pytest.mark.parametrize(
    ("typed", "options", "texts"),
    [
        (b'{"text": "a"}\n{"text": "b"}\n', {}, ["a", "b"]),
        (gzip.compress(b'{"text": "a"}', mtime=0), {}, ["a"]),
        (b"One story,\nin two lines", {}, ["One story,\nin two lines"]),
        (b"{Braces} are prose", {}, ["{Braces} are prose"]),
        (b"Source:\thttp://x/1\nOne\nstory", {}, ["Source:\thttp://x/1\nOne\nstory"]),
        (b"a\n\nb\n", {"input_format": "lines"}, ["a", "b"]),
        (b"id,text\n1,a\n", {}, ["a"]),
        (b"Not a table", {"text_columns": "story"}, ["Not a table"]),
    ],
)
def test_standard_input(monkeypatch, typed, options, texts):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
    assert [document.text for document in read_documents("-", **options)] == texts


def test_notes_reach_the_caller(file):
    notes = []
    list(read_documents(file("a.csv", "Headline\na\n"), notes=notes))
    assert notes[0].endswith("title from 'Headline'.")
    assert read_corpus([{"id": "7", "text": "a"}] * 2).notes[-1].endswith("more than one document: '7'.")


def test_source_format(file, tmp_path):
    assert [source_format(source) for source in (file("a.csv", "text"), tmp_path, ["a"])] == [
        "table",
        None,
        None,
    ]


def test_a_command_takes_every_reading_option(file):
    app = typer.Typer(rich_markup_mode=None)

    @app.command()
    @with_read_options
    def command(paths: list[str], read_options: dict[str, Any], top: int = 1) -> None:
        print(json.dumps([top, read_options, load_corpus(paths, read_options)[0].text]))

    path = str(file("a.csv", "x,y\none,two\n"))
    result = CliRunner().invoke(app, [path, "--text-column", "x", "--text-column", "y", "--top", "2"])
    assert json.loads(result.stdout) == [2, {"text_columns": ["x", "y"]}, "one\ntwo"]
    assert "text from 'x', 'y'" in result.stderr
    typed = set(ReadOptions.__struct_fields__) - {"keep_records", "scheme"}  # those serve only programs
    assert {option.name for option in typer.main.get_command(app).params} >= typed


def test_annifs_own_corpus(shared):
    folder = shared / "annif/archaeology"
    short, full = read_corpus(folder / "documents.tsv"), read_corpus(folder / "fulltext")
    assert (len(short.filed()), len(full.filed())) == (6404, 28)
    assert all(label.startswith("http://") for label in [*short.labels(), *full.labels()])


def test_a_cell_that_was_guarded_against_formulas_reads_back_as_it_was(tmp_path):
    (path := tmp_path / "guarded.csv").write_text("id,text\n'-x,'=wheat\n'y,'tis so\n")
    assert [(doc.id, doc.text) for doc in read_corpus(path)] == [("-x", "=wheat"), ("'y", "'tis so")]


def test_a_document_tells_where_it_was_read_and_whether_its_id_is_its_own(file, tmp_path):
    table, text, broken = file("a.csv", "id,text\n1,a\n,b\n"), file("b.txt", "c"), file("c.pdf", "no")
    expected = [(str(table), 1, True), (str(table), 2, False), (str(text), 0, False), (str(broken), 0, False)]
    for sources in ([table, text, broken], [tmp_path]):
        documents = list(read_documents(*sources, keep_records=True))
        assert [document.origin for document in documents] == expected
        assert {type(document.id) for document in documents} == {str}


def test_the_columns_of_a_file_that_cannot_be_read_as_it_is(file):
    layout = layout_of(file("a.csv", "Ref,Story,tags\n1,a,b\n"))
    assert (layout.columns, layout.texts, layout.labels) == (["Ref", "Story", "tags"], [], ["tags"])
    assert layout_of(file("a.txt", "Prose")) is None
