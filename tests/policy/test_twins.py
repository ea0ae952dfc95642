"""Documents that have a filed near-copy."""

import random
from copy import copy

import numpy as np
import pytest
from msgspec.structs import replace

import rubrika
from rubrika import Document, Rubric, Scheme
from rubrika.model.model import Model
from rubrika.scheme.revision import revise

SHELVES = [f"shelf{n}" for n in range(6)]


def books(count, seed):
    """Each has words of its own, and a word that gives its shelf away half the time."""
    rng = random.Random(seed)
    words = ["".join(random.Random(n).choices("bcdfgklmnprstvz", k=6)) for n in range(1500)]
    for n in range(count):
        shelf = rng.randrange(6)
        clue = words[shelf if rng.random() < 0.5 else rng.randrange(6)]
        yield Document(f"{seed}-{n}", " ".join([clue, *rng.sample(words[6:], 30)]), (SHELVES[shelf],))


def reprint(book):
    return replace(book, id=f"{book.id} again", text=book.text.rsplit(" ", 1)[0])


BOOKS = list(books(700, 0))
REPRINTS = [reprint(book) for book in BOOKS[100:200]]


def train(more, **options):
    return rubrika.train([*BOOKS, *more], language="en", **options)


@pytest.fixture(scope="module")
def model():
    return train(map(reprint, BOOKS[:50]))


def test_a_reprint_is_filed_as_its_twin_was_and_a_new_book_is_not(model, tmp_path):
    model.with_promise(0.85).save(tmp_path / "books.rubrika")
    promised = rubrika.load(tmp_path / "books.rubrika")
    results = promised.classify(REPRINTS, top=6)
    assert (
        np.mean([result.filed == list(book.labels) for book, result in zip(REPRINTS, results, strict=True)])
        > 0.9
    )
    assert all(sum(one.score for one in result.rubrics) <= 1.0001 for result in results)
    assert sum(bool(result.filed) for result in promised.classify(list(books(200, 1)))) <= 4


def test_twins_change_no_assignment(model):
    plain = copy(model.policy)
    plain.twins_ = None
    backlog = [*REPRINTS, *books(100, 1)]
    raised, usual = (one.classify(backlog) for one in (model, Model(model.pipeline, plain, model.summary)))
    assert [result.assigned for result in raised] == [result.assigned for result in usual]
    assert raised[0].rubrics[0].score > usual[0].rubrics[0].score


def test_twins_do_not_pay_for_the_errors_of_a_backlog_that_has_none(model):
    """Pooled with the twins, many new books could be filed at 58%."""
    new = list(books(400, 2))
    results = model.with_promise(0.7).classify(new)
    right = [id_ in book.labels for book, result in zip(new, results, strict=True) for id_ in result.filed]
    assert len(right) < 20 or np.mean(right) > 0.65


@pytest.mark.parametrize("kind", ["filed at random", "a doubled file", "too few"])
def test_twins_that_show_nothing_are_not_followed(kind):
    rng = random.Random(0)
    more = {
        "filed at random": [replace(reprint(book), labels=(rng.choice(SHELVES),)) for book in BOOKS[:50]],
        "a doubled file": map(reprint, BOOKS),
        "too few": map(reprint, BOOKS[:10]),
    }
    assert train(more[kind]).policy.twins.trust_ is None


def test_twins_that_disagree_or_that_a_model_labelled_are_not_followed():
    other = {shelf: (SHELVES[n - 1],) for n, shelf in enumerate(SHELVES)}
    taught = [replace(book, metadata={"labelled_by_model": "teacher"}) for book in books(10, 3)]
    disputed = replace(reprint(BOOKS[100]), labels=other[BOOKS[100].labels[0]])
    model = train([*map(reprint, BOOKS[:45]), disputed, *taught])
    usual, *others = model.classify([REPRINTS[1], REPRINTS[0], *map(reprint, taught)], top=1)
    assert max(result.rubrics[0].score for result in others) < 0.9 < usual.rubrics[0].score


def test_a_rule_outranks_a_twin():
    book = next(book for book in REPRINTS if book.labels != ("shelf0",))
    settings = {"experts.rules.rules": f"force shelf0: {book.text.split()[1]} AND {book.text.split()[2]}"}
    (result,) = train(map(reprint, BOOKS[:50]), settings=settings).classify(book)
    assert result.assigned == ["shelf0"]


def test_a_retired_rubric_passes_to_its_successor(model):
    book = REPRINTS[0]
    (old,) = book.labels
    rubrics = [
        replace(one, retired=True, replaced_by=("new",)) if one.id == old else one for one in model.scheme
    ]
    revised = model.with_scheme(revise(model.scheme, Scheme([*rubrics, Rubric("new")])))
    assert revised.classify(book)[0].assigned == ["new"]
