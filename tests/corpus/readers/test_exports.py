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


def test_a_table_with_spaced_bars_is_not_one_text(file):
    with pytest.raises(RubrikaError, match="'Ref', 'Story'"):
        read_corpus(file("a.txt", "Ref | Story\n1 | Bees swarm\n2 | Mills grind\n"))


def test_titles(file):
    books = "PMID- 1\nBTI - Insects\n\nPMID- 2\nTI  - Bees\nBTI - Insects\n"
    assert [one.title for one in read_corpus(file("a.nbib", books))] == ["Insects", "Bees"]
    headlines = [{"role": "sub", "value": "At last"}, {"role": "main", "value": "Bees swarm"}]
    assert read_corpus([{"uri": "urn:1", "headlines": headlines}])[0].title == "Bees swarm"
    post = {"title": {"rendered": "Bees &amp; mills"}, "content": {"rendered": "<p>Both hum.</p>"}}
    assert read_corpus([post])[0].title == "Bees & mills"
