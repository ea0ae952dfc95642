"""What every combiner in the registry must do."""

import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import rubrika
from rubrika import Corpus, Document, Rubric, Scheme
from rubrika.combiners.combiner import parts_of
from rubrika.combiners.registry import COMBINERS
from rubrika.experts.evidence import pick
from rubrika.model.recipes.files import read_recipe
from rubrika.model.training.fitting import fit
from rubrika.scheme.revision import revise
from tests.samples import sample_corpus, sample_scheme

CORPUS, UNSEEN = sample_corpus(300), sample_corpus(100, seed=1)
TEXTS = [document.text for document in UNSEEN]

pytestmark = pytest.mark.parametrize("name", list(COMBINERS))


def train(name, validation="folds", corpus=CORPUS, threads=1):
    experts = ["svm"] if name == "lone" else ["svm", "neighbours", "von_mises_fisher"]
    tables = {
        "experts": {expert: {} for expert in experts},
        "combiner": {"method": name},
        "validation": {"method": validation, "folds": 3},
    }
    return fit(corpus, sample_scheme(), read_recipe(tables), "en", rubrika.Executor(threads))


trained = cache(train)


def evidence_of(model, texts=TEXTS):
    return model.pipeline.gather(model.pipeline.analyser.analyse(texts))


@pytest.mark.parametrize("validation", ["folds", "hold_out", "resubstitution"])
def test_files_well_with_each_way_of_estimating_quality(name, validation):
    model = trained(name, validation).model
    assert rubrika.evaluate(model, UNSEEN).micro_f1 > 0.85
    assert model.summary.estimate.micro_f1 > 0.85
    assert (model.summary.estimate.documents < len(CORPUS) / 2) == (validation == "hold_out")


def test_gives_a_probability_for_each_pair(name):
    model = trained(name).model
    for texts in (TEXTS, [""], []):
        evidence = evidence_of(model, texts)
        combined = model.pipeline.combiner.combine(evidence)
        assert combined.probabilities.shape == evidence.shortlist.shape
        assert combined.probabilities.dtype == np.float32
        assert ((combined.probabilities >= 0) & (combined.probabilities <= 1)).all()
        if combined.accepted is not None:
            assert (combined.accepted.shape, combined.accepted.dtype) == (evidence.shortlist.shape, bool)


def test_probabilities_add_up_to_about_the_number_of_labels(name):
    model = trained(name).model
    total = model.pipeline.combiner.combine(evidence_of(model)).probabilities.sum()
    assert total == pytest.approx(sum(len(document.labels) for document in UNSEEN), rel=0.12)


def test_depends_on_neither_the_block_nor_the_order_of_the_shortlist(name):
    model = trained(name).model
    combiner, evidence = model.pipeline.combiner, evidence_of(model)
    whole = combiner.combine(evidence).probabilities
    np.testing.assert_allclose(
        combiner.combine(evidence.take(slice(7, 8))).probabilities, whole[7:8], atol=1e-5
    )
    order = np.tile(np.arange(whole.shape[1])[::-1], (len(whole), 1))
    np.testing.assert_allclose(
        combiner.combine(evidence.narrowed(order)).probabilities, pick(whole, order), atol=0.02
    )


def test_is_the_same_after_saving_or_pickling_and_on_more_threads(name, tmp_path):
    model = trained(name).model
    model.save(tmp_path / "model.rubrika")
    assert rubrika.load(tmp_path / "model.rubrika").classify(TEXTS, top=5) == model.classify(TEXTS, top=5)
    combiner, evidence = model.pipeline.combiner, evidence_of(model)
    sent = pickle.loads(pickle.dumps(combiner))
    np.testing.assert_array_equal(
        sent.combine(evidence).probabilities, combiner.combine(evidence).probabilities
    )
    assert train(name, threads=2).model.fingerprint == model.fingerprint


def test_a_held_out_verdict_hardly_heeds_its_own_labels(name):
    """Fitted on the documents that it judges, it would be spoilt for them by their scrambled labels."""
    model, held_out, _ = trained(name)
    training, rows = held_out.training, np.flatnonzero(parts_of(held_out.training, 4) == 0)
    source = np.arange(len(training))
    source[rows] = np.roll(rows, 1)
    before, after = (
        model.recipe.new_combiner().fit_held_out(held_out.evidence, labelled).probabilities
        for labelled in (training, replace(training, labels=training.labels.take(source)))
    )
    change = abs(after - before).mean(1)
    assert change[rows].mean() < np.delete(change, rows).mean() / 3


def test_takes_a_rubric_added_after_training(name):
    model = trained(name).model
    grown = model.with_scheme(revise(model.scheme, Scheme([*model.scheme, Rubric("sport", {"en": "Sport"})])))
    results = grown.classify(TEXTS, top=10)
    assert not any("sport" in result.assigned for result in results)
    assert rubrika.evaluate(grown, UNSEEN).micro_f1 > 0.85


@pytest.mark.parametrize("size", [1, 2, 12])
def test_learns_from_a_few_documents(name, size):
    corpus = Corpus([*CORPUS.documents[: size - 1], Document("last", "wheat flour", ("wheat",))])
    results = train(name, corpus=corpus).model.classify(["wheat flour", *TEXTS[:5]], top=9)
    assert results[0].rubrics
    assert all(0 <= rubric.score <= 1 for result in results for rubric in result.rubrics)
