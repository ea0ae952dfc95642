"""What training tells of the corpus and of the quality to expect."""

import random

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.metrics import f1_score, precision_recall_fscore_support

import rubrika
from rubrika import Corpus
from rubrika.executor import Executor
from rubrika.model.recipes.files import read_recipe
from rubrika.model.training.fitting import fit
from tests.samples import TOPICS, sample_corpus


def mislabelled(size):
    rng = random.Random(0)
    return [
        replace(document, labels=(rng.choice(list(TOPICS)),)) if rng.random() < 0.2 else document
        for document in sample_corpus(size)
    ]


def test_the_estimate_is_scikit_learns_on_the_held_out_table():
    model, held_out, _ = fit(Corpus(mislabelled(200)), None, read_recipe("default"), "en", Executor(1))
    truth = held_out.labels.scipy().toarray()
    assigned = held_out.decisions.assigned_rows(truth.shape[1]).scipy().toarray()
    estimate = model.summary.estimate
    micro = precision_recall_fscore_support(truth, assigned, average="micro")[:3]
    assert (estimate.precision, estimate.recall, estimate.micro_f1) == pytest.approx(micro)
    assert estimate.macro_f1 == pytest.approx(f1_score(truth, assigned, average="macro"))
    assert estimate.interval[0] < estimate.micro_f1 < estimate.interval[1] < 0.95


def test_copies_neither_flatter_the_estimate_nor_narrow_its_interval():
    plain, copied = (
        rubrika.train(mislabelled(200) * times, language="en").summary.estimate for times in (1, 4)
    )
    assert copied.micro_f1 < plain.interval[1]
    assert np.ptp(copied.interval) > 0.8 * np.ptp(plain.interval)


def test_the_summary_tells_of_empty_and_clashing_labels():
    documents = sample_corpus(40).documents
    extra = [replace(documents[0], labels=()), replace(documents[1], labels=("x",)), documents[2]]
    extra = [replace(one, id=f"again {one.id}") for one in extra]
    text = "\n".join(rubrika.train(documents + extra, language="en").summary.lines())
    assert "no rubric, which teach that none applies: 1 of 43" in text
    assert "more than once with different labels: 2." in text


def test_too_few_documents_give_no_estimate():
    summary = rubrika.train(sample_corpus(10), language="en").summary
    assert summary.estimate is None
    assert any("needs at least 20" in line for line in summary.lines())


@pytest.mark.shared
def test_reuters_is_estimated_and_calibrated(reuters):
    model, test = reuters
    results = zip(test, model.classify(test, top=20), strict=True)
    cells = [
        (one.score, one.assigned, one.id in doc.labels) for doc, result in results for one in result.rubrics
    ]
    scores, assigned, truth = np.array(cells).T
    micro_f1 = 2 * (assigned * truth).sum() / (assigned.sum() + len(list(test.labels())))
    assert model.summary.estimate.micro_f1 == pytest.approx(micro_f1, abs=0.02)
    errors = np.bincount((scores * 10).astype(int), (scores - truth) * (scores > 0.1))
    assert np.abs(errors).sum() / (scores > 0.1).sum() <= 0.03
