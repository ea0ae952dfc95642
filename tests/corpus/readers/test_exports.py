"""Exports that wrap their records, or look like one text: each record is a document."""

import json

import pandas as pd
import pytest

from rubrika import RubrikaError, read_corpus

RECORDS = [{"text": "Bees swarm", "labels": ["bees"]}, {"text": "Mills grind", "labels": ["mills"]}]
WRAPPED = {
    "solr": {"responseHeader": {"status": 0}, "response": {"numFound": 2, "docs": RECORDS}},
    "elasticsearch": {"took": 1, "hits": {"hits": [{"_id": "a", "_source": one} for one in RECORDS]}},
    "pandas, split": json.loads(pd.DataFrame(RECORDS).to_json(orient="split")),
    "sides": {"train": RECORDS[:1], "test": RECORDS[1:], "classes": [{"description": "Of bees"}]},
}


@pytest.mark.parametrize("kind", WRAPPED)
def test_wrapped_records(file, kind):
    corpus = read_corpus(file("a.json", json.dumps(WRAPPED[kind])))
    assert [{"text": one.text, "labels": list(one.labels)} for one in corpus] == RECORDS


def test_refworks(file):
    text = "RT Journal Article\nT1 Bees\nAB They swarm\nK1 bees\nK1 honey\n\nRT Book, Whole\nT1 Mills\n"
    documents = [(one.title, one.text, one.labels) for one in read_corpus(file("a.txt", text))]
    assert documents == [("Bees", "They swarm", ("bees", "honey")), ("Mills", "", None)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Ref | Story\n1 | Bees swarm\n2 | Mills grind\n", "'Ref', 'Story'"),
        ("Ref\tStory\tDesk\n1\tBees swarm\n2\tMills grind\tcity\n", "'Ref', 'Story', 'Desk'"),
        ("Export of May\n\nRef\tStory\tDesk\n1\tBees swarm\tfarm\n2\tMills grind\tcity\n", "--text-column"),
        ("=LDR  00000nam a2200000 a 4500\n=001  1\n=245  00$aBees\n", "MARC as text"),
        ("000000001 FMT   L BK\n000000001 24510 L $$aBees\n", "Aleph"),
        ("003@ $0123\n021A $aBees\n", "PICA"),
        ("Database: MEDLINE\n\n<1>\nUI  - 123\nTI  - Bees\n", "Ovid"),
    ],
)
def test_records_are_not_taken_for_one_text(file, text, cause):
    with pytest.raises(RubrikaError, match=cause):
        read_corpus(file("a.txt", text))


def test_numbered_paragraphs_are_one_text(file):
    assert len(read_corpus(file("a.txt", "Ruling\n1.\tBees swarm.\n2.\tMills grind.\n3.\tSo held.\n"))) == 1


def test_titles(file):
    books = "PMID- 1\nBTI - Insects\n\nPMID- 2\nTI  - Bees\nBTI - Insects\n"
    assert [one.title for one in read_corpus(file("a.nbib", books))] == ["Insects", "Bees"]
    headlines = [{"role": "sub", "value": "At last"}, {"role": "main", "value": "Bees swarm"}]
    assert read_corpus([{"uri": "urn:1", "headlines": headlines}])[0].title == "Bees swarm"
    post = {"title": {"rendered": "Bees &amp; mills"}, "content": {"rendered": "<p>Both hum.</p>"}}
    assert read_corpus([post])[0].title == "Bees & mills"


def test_wordpress_escapes_its_names_and_may_put_the_excerpt_first(file):
    item = (
        "<title><![CDATA[Bees &amp; mills]]></title><e:encoded>Both</e:encoded>"
        "<c:encoded>Both hum.</c:encoded><category><![CDATA[Food &amp; drink]]></category>"
    )
    [post] = read_corpus(file("a.xml", f'<rss xmlns:c="c" xmlns:e="e"><item>{item}</item></rss>'))
    assert (post.title, post.text, post.labels) == ("Bees & mills", "Both hum.", ("Food & drink",))


def test_the_kind_of_an_atom_entry_is_no_label(file):
    kinds = '<category scheme="http://example.org/2005#kind" term="post"/><category term="bees"/>'
    [entry] = read_corpus(file("a.xml", f"<feed><entry><title>Bees\n  swarm</title>{kinds}</entry></feed>"))
    assert (entry.title, entry.labels) == ("Bees swarm", ("bees",))
