"""The promise, against simulated documents whose true precision is known."""

import numpy as np
import pytest
from scipy.stats import binomtest

import rubrika
from rubrika.executor import Executor
from rubrika.kernels.rows import Rows
from rubrika.model.recipes.files import read_recipe
from rubrika.model.training.fitting import fit
from rubrika.policy.bounds import allowing_for_change, effective_sizes, lower_bound, ratio_interval
from rubrika.policy.filing_curve import filing_curve
from rubrika.policy.promise import NEVER, make_promise
from rubrika.policy.validation_record import ValidationRecord
from tests.samples import sample_corpus

NONE = np.empty(0, np.int32)


def record_of(probabilities, truth, groups=None):
    probabilities = np.asarray(probabilities, np.float32)
    rubrics = np.broadcast_to(np.arange(probabilities.shape[1]), probabilities.shape)
    candidates, labels = (
        Rows.from_cells(rubrics, table, rubrics.shape[1]) for table in (probabilities, truth)
    )
    groups = np.arange(len(labels)) if groups is None else groups
    return ValidationRecord(candidates, candidates.values > 0.5, labels, groups)


def simulated(size, seed, flattery=0.0):
    """Return a record, and each candidate's true chance of being right."""
    rng = np.random.default_rng(seed)
    probabilities = rng.beta(0.1, 0.2, (size, 3)).clip(1e-4, 1)
    chances = probabilities * (1 - flattery)
    return record_of(probabilities, rng.random(chances.shape) < chances), chances.ravel()


@pytest.mark.parametrize(("hits", "trials"), [(0, 10), (7, 10), (95, 100), (400, 400)])
def test_the_bound_is_wilsons(hits, trials):
    interval = binomtest(hits, trials, alternative="greater").proportion_ci(0.95, "wilsoncc")
    assert lower_bound(np.array(hits / trials), np.array(trials)) == pytest.approx(interval.low, abs=1e-4)


def test_copies_count_once():
    hits = (np.random.default_rng(0).random(300) < 0.8).astype(float)
    alone = effective_sizes(hits, np.ones(300), np.arange(300))[-1]
    copied = effective_sizes(np.tile(hits, 5), np.ones(1500), np.tile(np.arange(300), 5))[-1]
    assert alone == pytest.approx(300)
    assert copied == pytest.approx(300)


def test_the_interval_covers_the_truth_when_trials_fail_together():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(300):
        trials = rng.integers(1, 10, 200).astype(float)
        low, high = ratio_interval(trials * (rng.random(200) < 0.8), trials)
        covered += low <= 0.8 <= high
    assert 0.93 <= covered / 300 <= 0.99


def test_a_corpus_that_changes_as_it_goes_is_weaker_evidence():
    rng, places = np.random.default_rng(0), np.arange(4000) / 4000
    changing = (rng.random(4000) < 1 - 0.2 * places).astype(float)
    sizes = [
        allowing_for_change(np.arange(1.0, 4001), hits, np.ones(4000), places)[-1]
        for hits in (rng.permutation(changing), changing)
    ]
    assert sizes[0] > 2000
    assert sizes[1] < 300


@pytest.mark.parametrize("flattery", [0, 0.03])
def test_the_promise_is_broken_no_more_than_once_in_twenty(flattery):
    world, chances = simulated(50_000, 0, flattery)
    made, right, confidences = (
        world.count(world.assigned),
        world.count(world.assigned * chances),
        world.confidences(),
    )
    broken, shares = 0, []
    for seed in range(1, 101):
        promise, least, _ = make_promise(simulated(1500, seed, flattery)[0], 0.93, None, 0.2, NONE)
        filed = confidences >= least
        broken += right[filed].sum() < 0.93 * made[filed].sum()
        shares.append(promise.share_filed)
    assert broken <= 7
    assert np.median(shares) > 0.25


def test_a_promised_recall_is_reached_on_other_documents():
    world, _ = simulated(50_000, 0)
    recalls = []
    for seed in range(1, 41):
        cut = make_promise(simulated(1000, seed)[0], None, 0.97, 0.2, NONE)[2]
        recalls.append((world.right & world.assigning_from(cut).assigned).sum() / world.right.sum())
    assert np.count_nonzero(np.array(recalls) < 0.97) <= 3
    assert np.median(recalls) < 0.985


def test_a_stricter_promise_files_less():
    record = simulated(5000, 0)[0]
    promises = [make_promise(record, target, None, 0.2, NONE)[0] for target in (0.9, 0.95, 0.98, 0.9999)]
    shares = [promise.share_filed for promise in promises]
    assert shares[0] > shares[1] > shares[2] > shares[3] == 0
    assert ["out of reach" in promise.lines()[0] for promise in promises] == [False, False, False, True]
    assert make_promise(record, promises[3].best_precision, None, 0.2, NONE)[0].share_filed > 0


def test_a_few_faultless_documents_are_too_little_evidence():
    promise, least, _ = make_promise(
        record_of(np.full((30, 1), 0.99), np.ones((30, 1))), 0.95, None, 0.2, NONE
    )
    assert least == NEVER
    assert "out of reach" in promise.lines()[0]


def test_a_document_that_may_lack_a_rubric_goes_to_review_first():
    whole, doubtful = record_of([[0.99, 0.01], [0.99, 0.45]], np.ones((2, 2))).confidences()
    assert whole == pytest.approx(2 * 0.99 / 1.99)
    assert doubtful == pytest.approx(2 * 0.99 / 2.44)


def test_the_curve_ends_with_every_assignment():
    model, held_out, _ = fit(sample_corpus(200), None, read_recipe("default"), "en", Executor(1))
    curve = filing_curve(ValidationRecord.of(held_out))
    assert (np.diff(curve.share_filed) > 0).all()
    assert (curve.lower_bound < curve.precision).all()
    assert curve.precision[-1] == pytest.approx(model.summary.estimate.precision)


def test_scores_that_were_not_held_out_promise_nothing():
    settings = {"validation.method": "resubstitution", "policy.precision": 0.8}
    model = rubrika.train(sample_corpus(200), language="en", settings=settings)
    assert model.promise.share_filed == 0
    assert "flatters" in model.summary.estimate.line()


@pytest.mark.shared
def test_reuters(reuters):
    model, test = reuters
    results = model.with_promise(0.95).classify(test)
    filed = [(doc, result) for doc, result in zip(test, results, strict=True) if result.status == "filed"]
    assert len(filed) >= 0.8 * len(test)
    assert np.mean([id_ in doc.labels for doc, result in filed for id_ in result.assigned]) >= 0.94


@pytest.mark.shared
def test_a_spam_filter_spares_real_messages(shared):
    folder = shared / "corpora" / "sms-spam"
    model = rubrika.train(folder / "train.jsonl.gz", language="en").with_policy(
        never_suggest="ham", precision=0.97
    )
    test = rubrika.read_corpus(folder / "test.jsonl.gz")
    blocked = [
        doc.labels for doc, result in zip(test, model.classify(test), strict=True) if result.status == "filed"
    ]
    assert blocked.count(("spam",)) >= 0.8 * list(test.labels()).count("spam")
    assert blocked.count(("ham",)) <= 0.03 * len(blocked)
