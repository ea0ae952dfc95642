import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika import Rubric, Scheme
from rubrika.errors import RecipeError
from rubrika.experts.negatives.chain import parse_chain
from rubrika.experts.negatives.selection import Negatives
from rubrika.model.recipes.files import read_recipe
from rubrika.text.features import Features
from tests.experts.training_sets import corpus_set, training_set
from tests.samples import sample_corpus, sample_scheme

SCHEME = Scheme(
    [
        Rubric("crops"),
        Rubric("fuels"),
        Rubric("wheat", parents=("crops",)),
        Rubric("durum", parents=("wheat",)),
        Rubric("maize", parents=("crops", "fuels")),
        Rubric("popcorn", parents=("maize",)),
        Rubric("oil", parents=("fuels",)),
    ]
)
DOCUMENTS = [
    ("wheat flour bread", ["wheat"]),
    ("wheat harvest", ["wheat"]),
    ("wheat flour bread", []),
    ("maize harvest wheat flour", ["maize"]),
    ("crude oil barrel harvest", ["oil"]),
    ("butter salt", ["popcorn"]),
    ("pasta", ["durum"]),
]


def kept(*chain, rubric="wheat", **changes):
    training = replace(training_set(*zip(*DOCUMENTS, strict=True), SCHEME, negatives=chain), **changes)
    return Negatives(training).of(SCHEME.positions[rubric]).tolist()


@pytest.fixture(scope="module")
def news():
    return corpus_set(sample_corpus(300), sample_scheme())


def selected(training, *chain, rubric="wheat"):
    return Negatives(replace(training, negatives=chain)).of(training.scheme.positions[rubric])


@pytest.mark.parametrize(
    ("chain", "rows"),
    [
        ([], [2, 3, 4, 5, 6]),
        (["negative"], [2, 3, 4, 5, 6]),
        (["common(99)"], [3, 4, 5, 6]),
        (["common(75)"], [3, 4, 5, 6]),
        (["common(74)"], [4, 5, 6]),
        (["common(0)"], [5, 6]),
        (["dsim(0)"], [2, 3, 4, 5, 6]),
        (["dsim(0.01)"], [3, 4, 5, 6]),
        (["dsim(1)"], [5, 6]),
        (["rsim(0.5)"], [2, 4, 5, 6]),
        (["sib"], [3, 5]),
        (["near(2)"], [2, 3]),
        (["far(3)"], [4, 5, 6]),
        (["near(2)", "common(99)"], [3]),
        (["common(99)", "near(2)"], [3, 4]),
        (["sib", "far(1)"], [5]),
    ],
)
def test_worked_example(chain, rows):
    assert kept(*chain) == rows


def test_siblings_come_through_every_parent_and_roots_are_siblings():
    assert kept("sib", rubric="maize") == [0, 1, 4, 6]
    assert kept("sib", rubric="fuels") == [0, 1, 6]


def test_an_operator_that_would_leave_nothing_is_skipped():
    assert kept("sib", rubric="durum") == [0, 1, 2, 3, 4, 5]
    assert len(kept("sib", "random(2, 100)", rubric="durum")) == 2
    assert kept("near(1)", "common(50)") == [2]


def test_shortlisted_keeps_the_documents_that_list_the_rubric():
    wheat, oil = SCHEME.positions["wheat"], SCHEME.positions["oil"]
    shortlist = np.array([[wheat], [oil], [wheat], [wheat], [oil], [oil], [wheat]], np.int32)
    assert kept("shortlisted", shortlist=shortlist) == [2, 3, 6]
    assert kept("shortlisted", "dsim(0.01)", shortlist=shortlist) == [3, 6]
    assert kept("shortlisted", rubric="maize", shortlist=shortlist) == []
    assert kept("shortlisted", shortlist=None) == [2, 3, 4, 5, 6]


@given(distance=st.floats(0, 0.9), rubric=st.sampled_from(["wheat", "oil", "rates"]))
def test_distances_agree_with_dense_cosines(news, distance, rubric):
    vectors, labels = news.features(Features()).scipy().toarray(), news.labels.scipy().toarray()
    inside = labels[:, news.scheme.positions[rubric]] > 0
    centroids = labels.T @ vectors
    centroids /= np.linalg.norm(centroids, axis=1, keepdims=True).clip(1e-9)
    nearest = {
        "dsim": (vectors @ vectors[inside].T).max(1),
        "rsim": (labels * (centroids @ centroids[news.scheme.positions[rubric]])).max(1),
    }
    for operator, cosines in nearest.items():
        expected = ~inside & (1 - cosines >= distance)
        found = np.isin(np.arange(len(news)), selected(news, f"{operator}({distance})", rubric=rubric))
        clear = abs(1 - cosines - distance) > 1e-4
        assert (found == (expected if expected.any() else ~inside))[clear].all()


def test_a_sample_has_the_papers_size_and_passes_the_earlier_operators(news):
    positives, allowed = news.sizes[news.scheme.positions["wheat"]], selected(news, "dsim(0.55)")
    assert 20 < len(allowed) < len(news) - positives
    assert len(selected(news, "random(2, 1000)")) == 2 * positives
    assert len(selected(news, "random(50, 1000)")) == len(news) - positives
    for size in (1, 5, 20, 1000):
        sample = selected(news, "dsim(0.55)", f"random(50, {size})")
        assert len(sample) == min(size, len(allowed))
        assert np.isin(sample, allowed).all()
        assert (np.diff(sample) > 0).all()


def test_a_sample_is_even_and_differs_between_rubrics():
    texts, labels = ["word"] * 240, [[f"r{row}"] if row < 200 else [] for row in range(240)]
    negatives = Negatives(training_set(texts, labels, negatives=("common(100)", "random(30, 100)")))
    counts = np.bincount(np.concatenate([negatives.of(rubric) for rubric in range(200)]), minlength=240)
    assert counts.min() > 8
    assert counts.max() < 45


def test_is_the_same_in_any_thread_and_after_pickling(news):
    chain = "shortlisted", "rsim(0.1)", "sib", "common(99)", "dsim(0.4)", "near(50)", "random(0.5, 20)"
    negatives, rubrics = Negatives(replace(news, negatives=chain)), list(range(news.rubric_count))
    expected = [negatives.of(rubric).tolist() for rubric in rubrics]
    with ThreadPoolExecutor(4) as pool:
        for source in (negatives, pickle.loads(pickle.dumps(negatives))):
            assert [rows.tolist() for rows in pool.map(source.of, rubrics * 5)] == expected * 5


def test_spaces_and_empty_brackets_are_allowed():
    assert kept(" sib() ", "far ( 1 )") == [5]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("comon(95)", "Did you mean 'common'"),
        ("", "unknown operator"),
        ("common", r'Write "common\(95\)"'),
        ("common(101)", "from 0 to 100"),
        ("common(95", "is not valid"),
        ("common(most)", "is not valid"),
        ("dsim(nan)", "from 0 to 1"),
        ("near(inf)", "1 or more"),
        ("random(20)", r'Write "random\(20, 7000\)"'),
        ("random(0, 10)", "above 0"),
        ("sib(2)", "takes no number"),
    ],
)
def test_a_bad_step_is_refused_with_its_remedy(step, message):
    with pytest.raises(RecipeError, match=message):
        parse_chain((step,))
    with pytest.raises(RecipeError, match=r"negatives\.chain"):
        read_recipe("svm", {"negatives.chain": [step]})
