"""The samples on which learning from few labels is measured. SetFit's environment imports this too."""

import random
from functools import cache

from benchmarks.common import corpus_folder, read_rows

UNFILED, TESTED = 3000, 600


@cache
def sides(name):
    """Return a random sample of each side."""
    both = [read_rows(corpus_folder(name) / f"{side}.jsonl.gz") for side in ("train", "test")]
    for rows in both:
        random.Random(0).shuffle(rows)
    return both[0][:UNFILED], both[1][:TESTED]


def training_corpus(name, filed, draw):
    """Return the training sample, of which only the first `filed` rows keep their labels.

    In one draw, a larger set of filed documents holds every smaller one.
    """
    rows = random.Random(draw).sample(sides(name)[0], len(sides(name)[0]))
    return rows[:filed] + [row | {"labels": None} for row in rows[filed:]]
