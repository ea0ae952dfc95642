import gzip
import tarfile

import pytest

from rubrika import Document, read_corpus
from rubrika.errors import InputError
from tests.corpus.writers import story

LONG = "word " * 30
SGML = '<!DOCTYPE lewis SYSTEM "lewis.dtd">\n' + "".join(
    [
        story(1, "ZÜRICH <ABC>", LONG, ["oil", "gas"]),
        story(2, "NO TOPIC", LONG),
        story(3, "NOT INDEXED", LONG, indexed="NO"),
        story(4, "BYPASSED", LONG, indexed="BYPASS"),
        story(5, "SHORT", "word", ["oil"], side="TEST"),
        story(15001, "LATE", LONG, ["oil"], side="NOT-USED"),
    ]
)


@pytest.fixture
def sgml(file):
    return file("all/reut2-000.sgm", SGML.encode("latin-1"))


def test_stories(sgml):
    corpus = read_corpus(sgml)
    metadata = {"date": "1987-03-03", "places": "uk"}
    assert corpus[0] == Document("1", LONG.strip(), ("oil", "gas"), "ZÜRICH <ABC>", metadata)
    assert [document.labels for document in corpus][1:4] == [(), None, None]
    assert read_corpus(sgml, label_columns="places")[0].labels == ("uk",)


@pytest.mark.parametrize(
    ("split", "train", "test"), [("lewis", "1 2 3", "5"), ("apte", "1 2", "5"), ("sychra", "1", "15001")]
)
def test_splits(sgml, split, train, test):
    assert [d.id for d in read_corpus(sgml, split=split).filed()] == train.split()
    assert [d.id for d in read_corpus(sgml, split=split, side="test").filed()] == test.split()


def test_gzipped_in_a_folder_and_as_a_tarball(sgml, file, tmp_path):
    file("all/README.txt", "Not a story")
    with tarfile.open(tmp_path / "reuters21578.tar.gz", "w:gz") as archive:
        archive.add(sgml.parent, "reuters")
    packed = file("reut2-000.sgm.gz", gzip.compress(sgml.read_bytes()))
    for source in (packed, sgml.parent, tmp_path / "reuters21578.tar.gz"):
        assert read_corpus(source).documents == read_corpus(sgml).documents


def test_xml_with_cdata(file):
    markup = "<r><REUTERS NEWID='1'><TEXT><BODY><![CDATA[a <b> &amp;]]></BODY></TEXT></REUTERS></r>"
    assert read_corpus(file("a.xml", markup))[0].text == "a <b> &amp;"


def test_a_cut_off_story(file):
    with pytest.raises(InputError, match="line 47: the story is cut off"):
        read_corpus(file("reut2-000.sgm", SGML[:-30]))


@pytest.mark.parametrize(
    ("split", "sizes"), [("lewis", [13_625, 6188]), ("apte", [9603, 3299]), ("sychra", [6847, 2994])]
)
def test_the_published_sizes(shared, split, sizes):
    folder = shared / "corpora/reuters21578"
    assert [len(read_corpus(folder, split=split, side=side)) for side in ("train", "test")] == sizes


def test_the_text_is_that_of_another_conversion(shared):
    ours = {d.id: d for d in read_corpus(shared / "corpora/reuters21578", split="apte", side="test")}
    for theirs in read_corpus(shared / "corpora/r90/test.jsonl.gz"):
        assert set(theirs.labels) <= set(ours[theirs.id].labels)
        assert theirs.text.split() == ours[theirs.id].full_text.split()
