"""RIS, MEDLINE, Web of Science, EndNote and BibTeX."""

import textwrap

import pytest
import rispy
from hypothesis import given
from hypothesis import strategies as st

from rubrika import read_corpus, read_documents
from rubrika.corpus.readers.tagged import ENDNOTE, MEDLINE, RIS, WOS, tagged_records

FILES = {
    "a.ris": """Provider: A library
Content: text/plain

TY  - JOUR
ID  - 7
T1  - Mills of
the Sázava
AB  - Rye was ground.
N2  - Rye was ground.
KW  - Water mills
rye
ER  -

TY  - BOOK
ID  - 8
TI  - Bees
ER  -
""",
    "a.nbib": """
PMID- 7
TI  - Mills of
      the Sázava
AB  - Rye was ground.
MH  - *Water mills/history
MH  - rye

PMID- 8
TI  - Bees
""",
    "a.ciw": """FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Novak, J
   Mala, E
TI Mills of
   the Sázava
ID FLOUR
AB Rye was ground.
WC Water
   mills; rye
UT 7
ER

PT B
TI Bees
UT 8
ER

EF""",
    "a.enw": """%0 Journal Article
%T Mills of the Sázava
%X Rye was ground.
%K Water mills
rye
%M 7

%0 Book
%T Bees
%M 8
""",
    "a.bib": r"""% Encoding: UTF-8
@string{rye = "Rye was ground."}
@Article{7,
  Title = {Mills of
           the {S{\'a}zava}},
  abstract = rye,
  keywords = "Water mills, rye",
}
@comment{jabref-meta: databaseType:bibtex;}
@book{8, title = {\emph{Bees}}}
""",
    "a.tsv": "PT\tTI\tID\tAB\tWC\tUT\nJ\tMills of the Sázava\tFLOUR\tRye was ground.\tWater mills; rye\t7\t\n"
    "B\tBees\t\t\t\t8\t\n",
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_each_record_is_a_document(file, name, as_text, encoding, end):
    path = file("export.txt" if as_text else name, FILES[name].replace("\n", end).encode(encoding))
    assert [(d.id, d.title, d.text, d.labels) for d in read_corpus(path)] == [
        ("7", "Mills of the Sázava", "Rye was ground.", ("Water mills", "rye")),
        ("8", "Bees", "", None),
    ]


def test_a_tag_names_a_column(file):
    assert read_corpus(file("a.txt", FILES["a.ciw"]), label_columns="ID")[0].labels == ("FLOUR",)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ris", "TY  - JOUR\nTI  - Rye\nER  - \nTY  - JOUR\nTI  - Oa", "line 4: the record is cut off"),
        ("a.bib", "@book{a, title={Rye}}\n@book{b, title={Oa", "line 2: the entry is broken"),
    ],
)
def test_a_record_that_is_cut_off_keeps_its_place(file, name, content, cause, capsys):
    sound, broken = read_documents(file(name, content))
    assert (sound.title, cause in broken.error, capsys.readouterr().err) == ("Rye", True, "")


def test_bibtex_keeps_bare_signs_and_entries_whose_keys_repeat(file):
    path = file("a.bib", r"@book{a, title={5% of R&D in \textit{Z\"urich}}} @book{a, title={50\% {DNA}}}")
    assert [document.title for document in read_corpus(path)] == ["5% of R&D in Zürich", "50% DNA"]


phrases = st.lists(st.text("abčAB1-%;", min_size=1, max_size=6), min_size=1, max_size=12).map(" ".join)


@given(st.lists(st.tuples(phrases, phrases, st.lists(phrases, max_size=3)), min_size=1, max_size=4))
def test_ris_is_read_as_rispy_wrote_it(records):
    entries = [{"title": title, "abstract": text, "keywords": words} for title, text, words in records]
    found = [tags for _, tags, _ in tagged_records(RIS, rispy.dumps(entries).splitlines())]
    assert [(*tags["TI"], *tags["AB"], tags.get("KW", [])) for tags in found] == records


@pytest.mark.parametrize(
    ("dialect", "form", "tag"),
    [(RIS, "{}  - ", "AB"), (MEDLINE, "{:4}- ", "AB"), (WOS, "{} ", "AB"), (ENDNOTE, "{} ", "%X")],
)
@given(records=st.lists(st.lists(phrases, min_size=1, max_size=3), min_size=1, max_size=4))
def test_no_wrapped_or_repeated_field_is_lost(dialect, form, tag, records):
    lines = []
    for values in records:
        lines.append(form.format(dialect.first) + "1")
        for value in values:
            wrapping = {"subsequent_indent": " " * 6, "break_on_hyphens": False, "break_long_words": False}
            lines += textwrap.wrap(value, 20, initial_indent=form.format(tag), **wrapping)
        lines += [form.format(dialect.last)] if dialect.last else [""]
    assert [(tags[tag], fault) for _, tags, fault in tagged_records(dialect, lines)] == [
        (r, None) for r in records
    ]
