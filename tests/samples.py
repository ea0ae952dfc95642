"""The sample corpus, and writing it to a file."""

import json

from rubrika.testing.samples import COMMON, TOPICS, sample_corpus, sample_scheme

__all__ = ["COMMON", "TOPICS", "sample_corpus", "sample_scheme", "write_jsonl"]


def write_jsonl(corpus, path):
    rows = ({"id": doc.id, "text": doc.text, "labels": doc.labels} for doc in corpus)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path
