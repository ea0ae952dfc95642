"""Titles, and prose that stands under an unusual name."""

import pytest

from rubrika import read_corpus, read_documents
from rubrika.errors import InputError

LONG = (
    "The mill on the river ground the rye of three villages until the flood of that spring "
    "took away its wheel and most of the weir."
)
LINES = ["Cannot log in", "Wrong invoice sent", "Parcel is late", "App crashes often"]


def read(rows, **options):
    corpus = read_corpus(rows, **options)
    return corpus[0], " ".join(corpus.notes)


def test_subject_lines_are_titles_and_subject_headings_are_labels():
    first, _ = read([{"Subject": line, "Description": "Help"} for line in LINES])
    assert (first.title, first.labels) == ("Cannot log in", None)
    for headings in (
        ["Civil law", "Civil law", "Tax law", "Tax law"],
        ["Owls; Bats", "Bees; Ants", "A; B", "C; D"],
    ):
        first, _ = read([{"Subject": heading, "Description": "A book"} for heading in headings])
        assert (first.title, first.labels[0]) in (("", "Civil law"), ("", "Owls"))


@pytest.mark.parametrize("name", ["Main title", "Book title", "post_title"])
def test_a_title_under_a_longer_name(name):
    assert read([{"Journal title": "J", name: "Mills", "Abstract": "a"}])[0].title == "Mills"


def test_the_columns_of_zotero():
    row = {"Key": "K1", "Title": "Mills", "Publication Title": "J", "Url": "", "Abstract Note": LONG}
    first, _ = read([row | {"Manual Tags": "rye; water", "Automatic Tags": "x"}])
    assert (first.title, first.text, first.labels) == ("Mills", LONG, ("rye", "water"))


@pytest.mark.parametrize(
    "rows",
    [
        [{"Title": "Mills", "Gist": LONG}, *[{"Title": "Rye", "Gist": ""}] * 9],
        [{"Title": "Mills", "Description": "xii, 240 p. ; 24 cm", "Gist": LONG}],
        [{"Title": "Mills", "Gist": "The mill on the river ground rye for years."}],
        [{"Abstract": LONG, "Gist": ""}, {"Abstract": "", "Gist": LONG}],
    ],
)
def test_no_record_is_filed_while_its_text_is_left_unread(rows):
    with pytest.raises(InputError, match="is 'Gist' the text"):
        list(read_documents(rows))
    assert not any(document.error for document in read_documents(rows, text_columns="Gist"))


def test_nor_is_one_whose_text_first_appears_late():
    *early, late = read_documents([*[{"Title": "Rye"}] * 150, {"Title": "Mills", "Gist": LONG}])
    assert not any(document.error for document in early)
    assert "item 151: is 'Gist' the text" in late.error


def test_every_unused_column_of_prose_is_named():
    row = {"Name of work": "A history of the mills", "text": "Rye", "Funding": LONG, "Shelf": "B 12"}
    _, notes = read([row | {"People": "Ann Smith, Jan Novak, Eva Mala"}])
    assert "the prose in 'Name of work', 'Funding' is not read" in notes
    assert "not read" not in read([{"text": LONG, "Shelf": "B 12"}])[1]


def test_the_html_of_a_post_is_reduced_to_its_words():
    assert read([{"Body": "<p>Rye &amp; <b>oats</b></p><p>Wheat</p>"}])[0].text == "Rye & oats\nWheat"
    assert read([{"text": "<p>Rye</p>"}])[0].text == "<p>Rye</p>"


@pytest.mark.parametrize("delimiter", "\t,;")
def test_a_table_named_txt_is_never_one_document(file, delimiter):
    path = file("a.txt", "Ref,Story,Kind\n1,Rye,a\n2,Oats,b\n".replace(",", delimiter))
    with pytest.raises(InputError, match="--text-column"):
        list(read_documents(path))
    assert [document.text for document in read_documents(path, text_columns="Story")] == ["Rye", "Oats"]


@pytest.mark.parametrize("prose", ["One, two\nThree, four\nFive, six\n", "\tOne\n\tTwo\n\tThree\n"])
def test_prose_is_no_table(file, prose):
    assert read_corpus(file("a.txt", prose))[0].text == prose
