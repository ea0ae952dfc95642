import pytest

from rubrika import read_corpus, read_documents
from rubrika.errors import InputError
from tests.corpus.writers import write_pdf_lines


def filing(corpus):
    return {document.id: document.labels for document in corpus}


def test_the_tree_is_the_hierarchy(file, tmp_path):
    for name in (
        "grain/a.txt",
        "grain/wheat/b.txt",
        "oil/wheat/c",
        "loose.txt",
        ".git/d",
        "oil/Thumbs.db",
        "oil/a.annif",
    ):
        file(name, f"Text of {name}")
    (tmp_path / "oil/loop").symlink_to(tmp_path)
    corpus = read_corpus(tmp_path)
    assert filing(corpus) == {
        "loose.txt": None,
        "grain/a.txt": ("grain",),
        "grain/wheat/b.txt": ("grain/wheat",),
        "oil/wheat/c": ("oil/wheat",),
    }
    assert corpus.scheme.ids == ["grain", "grain/wheat", "oil", "oil/wheat"]
    assert (corpus.scheme["oil/wheat"].name(), corpus.scheme["oil/wheat"].parents) == ("wheat", ("oil",))


def test_a_file_copied_to_two_folders_has_both_labels(file, tmp_path):
    for name, text in [("gas/1.txt", "Same"), ("oil/1.txt", "Same"), ("tin/1.txt", "Other")]:
        file(name, text)
    assert filing(read_corpus(tmp_path)) == {"gas/1.txt": ("gas", "oil"), "tin/1.txt": ("tin",)}
    assert len(list(read_documents(tmp_path))) == 3


def test_a_pdf_without_text_is_named(file, tmp_path):
    file("oil/z.txt", "Crude")
    write_pdf_lines([], tmp_path / "oil/scan.pdf")
    corpus = read_corpus(tmp_path)
    assert filing(corpus) == {"oil/z.txt": ("oil",)}
    assert any("scan.pdf: the PDF has no text" in note for note in corpus.notes)
    assert [(d.id, bool(d.error)) for d in read_documents(tmp_path)] == [
        ("oil/scan.pdf", True),
        ("oil/z.txt", False),
    ]


def test_annifs_full_text_folder(file, tmp_path):
    file("a.txt", "One")
    file("a.tsv", "<http://x/1>\tfirst\n<http://x/2>\n")
    file("a.key", "ignored")
    file("b.txt", "Two")
    file("b.key", "\ufeffLaw; history\r\ncrude oil\r\n")
    file("c.txt", "Three")
    file("d.json", '{"text": "Four", "subjects": [{"label": "gas"}]}')
    corpus = read_corpus(tmp_path)
    assert filing(corpus) == {
        "a.txt": ("http://x/1", "http://x/2"),
        "b.txt": ("Law; history", "crude oil"),
        "c.txt": None,
        "d.json": ("gas",),
    }
    assert corpus.scheme is None


def test_tables_in_a_folder_keep_their_own_labels(file, tmp_path):
    file("2024/a.csv", "text,labels\none,x\ntwo,\n")
    file("2024/a.tsv", "text\tlabels\nthree\ty\n")
    file("settings.json", '{"colour": "blue"}')
    assert filing(read_corpus(tmp_path)) == {
        "2024/a.csv:1": ("x",),
        "2024/a.csv:2": None,
        "2024/a.tsv:1": ("y",),
    }


def test_a_broken_table_in_a_folder_is_an_error(file, tmp_path):
    file("a.txt", "Sound")
    file("b.jsonl.gz", b"\x1f\x8b\x08 cut off")
    with pytest.raises(InputError, match=r"b\.jsonl\.gz.*cut off"):
        read_corpus(tmp_path)


def test_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match="the folder holds no documents"):
        read_corpus(tmp_path)
