"""A corpus folder as the benchmarks see it."""

import csv
from functools import cached_property

from benchmarks.common import WORK, corpus_folder, read_rows


class Benchmark:
    """The two sides of a corpus, and the folder where its models and measurements are kept."""

    def __init__(self, name):
        self.folder = corpus_folder(name)
        self.name = self.folder.name
        self.work = WORK / self.name
        self.work.mkdir(parents=True, exist_ok=True)

    @cached_property
    def train(self):
        return read_rows(self.folder / "train.jsonl.gz")

    @cached_property
    def test(self):
        return read_rows(self.folder / "test.jsonl.gz")

    @cached_property
    def labels(self):
        """The labels that the training side has."""
        return {label for row in self.train for label in row["labels"]}

    @cached_property
    def language(self):
        """The peers must be told it."""
        import py3langid

        return py3langid.classify(" ".join(row["text"][:200] for row in self.train[::10]))[0]

    @cached_property
    def typical_text(self):
        """The test document of median length."""
        return sorted((row["text"] for row in self.test), key=len)[len(self.test) // 2]

    def table(self, name):
        """Return the rows of a table beside the corpus, or none if it is absent."""
        if not (self.folder / name).exists():
            return []
        with (self.folder / name).open(encoding="utf-8", newline="") as lines:
            return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
