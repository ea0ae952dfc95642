import pytest

from rubrika import Document, read_corpus, read_documents
from rubrika.errors import InputError
from rubrika.inputs.marc.reading import marc_records
from tests.corpus.writers import marc_record, write_marc_records

URI = "http://example.org/rye"
BOOK = marc_record(
    "007",
    ("008", "240325s2023    xr            000 0 cze d"),
    ("080", "a", "633.14"),
    ("100", "a", "Ústav zemědělství,"),
    ("245", "a", "Žito :", "b", "pěstování /", "c", "not the title"),
    ("264", "b", "Academia,"),
    ("520", "a", "O žitu."),
    ("650", "a", "Rye.", "0", URI),
    ("650", "a", "Grain trade.", "x", "History."),
    ("650", "a", "Guessed", "8", "1\\p"),
    ("651", "a", "Washington, D.C."),
    ("653", "a", "obilí"),
    ("8830", "8", "1\\p", "a", "a program"),
)


@pytest.mark.parametrize("name", ["a.mrc", "a.xml"])
def test_a_record(tmp_path, name):
    corpus = read_corpus(write_marc_records([BOOK], tmp_path / name))
    metadata = {
        "author": "Ústav zemědělství",
        "keywords": "obilí",
        "publisher": "Academia",
        "date": "2023",
        "language": "cze",
    }
    assert corpus.documents == [
        Document(
            "007", "O žitu.", (URI, "Grain trade--History", "Washington, D.C."), "Žito : pěstování", metadata
        )
    ]
    assert corpus.scheme[URI].name() == "Rye"
    assert "For udc (1), give --vocabulary" in corpus.notes[1]


def test_other_fields_as_labels(tmp_path):
    path = write_marc_records([BOOK], tmp_path / "a.mrc")
    assert read_corpus(path, label_columns=["080", "650$a"])[0].labels == ("633.14", "Rye", "Grain trade")
    with pytest.raises(InputError, match="'subject' is not a MARC field"):
        read_corpus(path, label_columns="subject")


def test_class_numbers_serve_where_there_are_no_subjects(tmp_path):
    records = [
        marc_record("1", ("245", "a", "Rye"), ("082", "a", "633.10")),
        marc_record("2", ("245", "a", "New")),
    ]
    assert [d.labels for d in read_corpus(write_marc_records(records, tmp_path / "a.mrc"))] == [
        ("633.10",),
        None,
    ]


@pytest.mark.parametrize(
    ("title", "saved"),
    [
        ("Café über Dvořák", b"Caf\xe2e \xe8uber Dvo\xe9r\xe2ak"),
        ("Dějiny českých zemí", "utf-8"),
        ("Dějiny pěstování žita", "cp1250"),
        ("История России", "cp1251"),
    ],
)
def test_a_leader_that_says_marc8(file, title, saved):
    saved = saved if isinstance(saved, bytes) else title.encode(saved)
    data = marc_record("1", ("245", "a", "~" * len(saved))).as_marc().replace(b"~" * len(saved), saved)
    assert read_corpus(file("a.mrc", data[:9] + b" " + data[10:]))[0].title == title


def test_records_pair_with_documents_past_a_damaged_one(file):
    sound = BOOK.as_marc()
    path = file("a.mrc", sound + b"\r\n" + sound[:30] + b"\x1d" + sound + sound[:50])
    assert [record is None for record in marc_records(path)] == [False, True, False, True]
    assert [d.error is not None for d in read_documents(path)] == [False, True, False, True]
    with pytest.raises(InputError, match=r"a\.mrc, record 2: damaged"):
        read_corpus(path)


def test_marcxml_from_a_harvest(file):
    record = '<m:record><m:datafield tag="245"><m:subfield code="a">Rye</m:subfield></m:datafield></m:record>'
    wrapped = f"<record><header/><metadata>{record}</metadata></record>"
    path = file("a.xml", f'<OAI-PMH xmlns:m="http://www.loc.gov/MARC21/slim">{wrapped * 2}</OAI-PMH>')
    assert [document.title for document in read_corpus(path)] == ["Rye", "Rye"]
