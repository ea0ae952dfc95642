"""A library whose documents show their class plainly, and their leaf only sometimes."""

import random
from itertools import product

import pytest

import rubrika
from rubrika import Corpus, Document, Rubric, Scheme
from rubrika.scheme.scheme import Collection

LEAVES = ["".join(parts) for parts in product("abc", "pq", "xy")]


def words_of(id_, rng, count):
    return [f"{id_}{rng.randrange(12)}w" for _ in range(count)]


def shelved(size, seed):
    rng, documents = random.Random(seed), []
    for number in range(size):
        leaves = rng.sample(LEAVES, rng.choice([1, 1, 2]))
        words = words_of("any", rng, 5)
        for leaf in leaves:
            plain = rng.choice([1, 2, 2, 3, 3, 3])
            words += [word for depth in range(1, plain + 1) for word in words_of(leaf[:depth], rng, 4)]
        rng.shuffle(words)
        documents.append(Document(f"d{number}", " ".join(words), tuple(leaves)))
    return Corpus(documents)


def shelves(root=None):
    ids = sorted({leaf[:depth] for leaf in LEAVES for depth in (1, 2, 3)})
    rubrics = [Rubric(id_, parents=tuple(filter(None, [id_[:-1] or root]))) for id_ in ids]
    picks = Collection("picks", {"en": "Staff picks"}, ("ap", "bqx"))
    return Scheme([*rubrics, *([Rubric(root)] if root else [])], collections=[picks])


@pytest.fixture(scope="session")
def library():
    return rubrika.train(shelved(1200, 0), scheme=shelves(), language="en")


@pytest.fixture(scope="session")
def backlog():
    return shelved(1000, 1)
