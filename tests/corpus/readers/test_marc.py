from xml.sax.saxutils import escape

import pytest

from rubrika import Document, Result, Rubric, Scheme, read_corpus, read_documents, write_results
from rubrika.errors import InputError
from rubrika.inputs.marc.reading import marc_records
from tests.corpus.writers import marc_record, write_marc_records
from tests.scheme.catalogues import UNIMARC, lines_in, record, save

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


MIXED = [
    "082 04 $a332.1/0943$a[Fic]",
    "084 __ $aQK 300$2rvk",
    "084 __ $a83.70$2bkl",
    "092 __ $a330.1$bX",
    "245 10 $aBanken",
    "650 _0 $aGift",
    "650 _0 $aBanks$xHistory$y20th century.",
    "650 _7 $0(DE-588)1-1$aBank$gMöbel$2gnd",
    "650 _7 $aBanks$0(OCoLC)fst00000042$2fast",
    "655 _7 $aMaps$2lcgft",
    "689 00 $Dg$a\x98Der\x9c Harz",
    "689 01 $Az$aGeschichte 1900",
    "690 __ $aOurs",
]


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({"vocabulary": "lcsh"}, ("Gift", "Banks--History--20th century")),
        ({"vocabulary": "lcsh", "depth": 2}, ("Gift", "Banks--History")),
        ({"vocabulary": "gnd"}, ("https://d-nb.info/gnd/1-1", "Der Harz")),
        ({"vocabulary": "fast"}, ("http://id.worldcat.org/fast/42",)),
        ({"vocabulary": "lcgft"}, ("Maps",)),
        ({"vocabulary": "bk"}, ("83.70",)),
        ({"vocabulary": "ddc", "depth": 4}, ("332.1",)),
        ({"label_columns": "082"}, ("332.10943",)),
        ({"label_columns": "092", "vocabulary": "ddc", "depth": 3}, ("330",)),
        ({"label_columns": "690"}, ("Ours",)),
        ({"scheme": Scheme([Rubric("QK 300"), Rubric("ST 250")])}, ("QK 300",)),
        (
            {"scheme": Scheme([Rubric("gnd:2-2", {"": "Gift"}), Rubric("gnd:3-3", {"": "Bank (Möbel)"})])},
            ("Bank (Möbel) [https://d-nb.info/gnd/1-1]", "Der Harz"),
        ),
    ],
)
def test_labels_come_from_one_vocabulary(tmp_path, options, labels):
    assert read_corpus(save(tmp_path / "a.mrc", MIXED), **options)[0].labels == labels


def test_mixed_vocabularies_stop_training_but_not_classifying(tmp_path):
    path = save(tmp_path / "a.mrc", MIXED)
    with pytest.raises(InputError, match=r"gnd \(2\), lcsh \(2\), fast \(1\); and also ddc .* --vocabulary"):
        read_corpus(path)
    with pytest.raises(InputError, match=r"bk \(1\), rvk \(1\)"):
        read_corpus(path, label_columns="084")
    with pytest.raises(InputError, match="no heading is from mesh"):
        read_corpus(path, vocabulary="mesh")
    assert [(document.title, document.labels) for document in read_documents(path)] == [("Banken", None)]


def test_a_second_vocabulary_in_a_later_file_is_noticed(tmp_path):
    first = save(tmp_path / "a.mrc", ["245 00 $aA", "650 _0 $aGift"])
    with pytest.raises(InputError, match=r"b\.mrc: the records mix"):
        read_corpus(first, save(tmp_path / "b.mrc", ["245 00 $aB", "650 _7 $aGift$2gnd"]))


def test_a_heading_with_and_without_its_identifier_is_one_rubric(tmp_path):
    lines = ["650 _7 $aBank$2gnd", "650 _7 $aBank.$0(DE-588)1-1$2gnd"]
    corpus = read_corpus(save(tmp_path / "a.mrc", *(["245 00 $aA", line] for line in lines)))
    assert set(corpus.labels()) == set(corpus.scheme.ids) == {"https://d-nb.info/gnd/1-1"}


def test_subdivisions_that_the_scheme_lacks_are_dropped_and_told(tmp_path):
    scheme = Scheme([Rubric("mesh:D1", {"": "Birds"})])
    corpus = read_corpus(save(tmp_path / "a.mrc", ["245 00 $aA", "650 12 $aBirds$xvirology"]), scheme=scheme)
    assert corpus[0].labels == ("mesh:D1",) and "'Birds--virology' as 'Birds'" in corpus.notes[1]


def test_titles_of_archives_and_in_other_scripts(tmp_path):
    archive = ["245 10 $k<<The>> letters,$f1961."]
    russian = ["245 10 $6880-01$aPtitsy /", "880 10 $6245-01/(N$aПтицы /", "880 __ $6520-00$aО цаплях."]
    russian += ["880 _4 $6650-00$aЦапли"]
    first, second = read_corpus(save(tmp_path / "a.xml", archive, russian))
    assert (first.title, second.full_text, second.labels) == (
        "The letters",
        "Ptitsy = Птицы\nО цаплях.",
        ("Цапли",),
    )


def test_deleted_and_authority_records_are_no_documents_and_pass_through(tmp_path):
    others = [
        record("001 x", "245 00 $aGone", leader=f"00000{kind}m a2200000 i 4500") for kind in ("da", "nz")
    ]
    path = save(tmp_path / "a.mrc", others[0], ["001 1", "245 00 $aKept"], others[1])
    assert [document.id for document in read_corpus(path)] == ["1"]
    write_results([Result("1", "review", [])], tmp_path / "out.mrc", sources=path)
    assert (tmp_path / "out.mrc").read_bytes() == path.read_bytes()
    with pytest.raises(InputError, match="only 1 deleted record and 1 authority"):
        read_corpus(save(tmp_path / "b.mrc", *others))


def test_sru_with_records_packed_as_strings(file):
    inner = '<?xml version="1.0"?><record xmlns="http://www.loc.gov/MARC21/slim"><datafield tag="245">'
    packed = escape(inner + '<subfield code="a">Žito &amp; rye</subfield></datafield></record>')
    path = file("a.xml", f"<response><record><recordData>{packed}</recordData></record></response>")
    assert [document.title for document in read_corpus(path)] == ["Žito & rye"]


def test_unimarc_in_iso_5426_comes_back_declared_as_unicode(file, tmp_path):
    coded = "100 __ $a20200101d1999    u  y0frey0103    ba"
    lines = [
        "001 1",
        coded,
        "101 0_ $afre",
        "200 1_ $a~~~~~~~~~~~~~~~~$eguide",
        "330 __ $aUn texte",
        "606 __ $aOiseaux",
    ]
    data = record(*lines, leader=UNIMARC).as_marc().replace(b"~" * 16, b"\x88Le \x89h\xc2eron, \xfauf")
    path = file("a.mrc", data[:9] + b" " + data[10:])
    expected = Document(
        "1",
        "Un texte",
        ("Oiseaux",),
        "Le héron, œuf guide",
        {"date": "1999", "language": "fre", "type": "book"},
    )
    assert read_corpus(path).documents == [expected]
    write_results([Result("1", "review", [])], output := tmp_path / "out.mrc", sources=path)
    assert lines_in(output)[0][1] == coded.replace("0103", "50  ") and output.read_bytes()[9:10] == b" "
    assert read_corpus(output).documents == [expected]
