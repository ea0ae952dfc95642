"""The promise, against simulated documents whose true precision is known."""

import numpy as np
import pytest
from scipy.stats import binom, binomtest

import rubrika
from rubrika.kernels.rows import Rows
from rubrika.policy.bounds import (
    LEAST_CORRECTION,
    allowing_for_change,
    effective_sizes,
    lower_bound,
    ratio_interval,
)
from rubrika.policy.decisions import Decisions
from rubrika.policy.filing.confidence import expected_f1
from rubrika.policy.filing.scope import Scope
from rubrika.policy.filing.trial import Trial
from rubrika.policy.other_subjects import Suspicion
from rubrika.policy.promise import make_promise
from rubrika.policy.settings import PolicySettings
from rubrika.policy.validation_record import ValidationRecord
from tests.samples import sample_corpus


def promise_on(record, other_subjects=0.0, **asked):
    """Return the promise and the rule."""
    settings, none = PolicySettings(**asked), np.zeros(record.labels.width, bool)
    scope = Scope(settings, None, ~none, none, none, exclusive=False)
    return make_promise(
        record, scope, settings, lambda scope, cut: Trial(record, scope, "weakest", other_subjects, cut), None
    )


def record_of(probabilities, truth, groups=None):
    probabilities = np.asarray(probabilities, np.float32)
    rubrics = np.broadcast_to(np.arange(probabilities.shape[1]), probabilities.shape)
    candidates, labels = (
        Rows.from_cells(rubrics, table, rubrics.shape[1]) for table in (probabilities, truth)
    )
    groups = np.arange(len(labels)) if groups is None else groups
    return ValidationRecord(candidates, candidates.values > 0.5, labels, groups, *Suspicion.none(len(labels)))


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


@pytest.mark.parametrize("precision", [0.9, 0.95, 0.99])
def test_the_least_correction_passes_a_rule_at_the_promise_once_in_twenty_at_most(precision):
    for size in range(20, 1500, 13):
        hits = np.arange(size + 1)
        passed = lower_bound(hits / size, np.full(size + 1, size), correction=LEAST_CORRECTION) >= precision
        assert binom.pmf(hits, size, precision)[passed].sum() <= 0.051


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
        allowing_for_change(np.arange(1.0, 4001), hits, np.ones(4000), places, np.array([3999]))[0]
        for hits in (rng.permutation(changing), changing)
    ]
    assert sizes[0] > 2000
    assert sizes[1] < 300


@pytest.mark.parametrize("flattery", [0, 0.03])
def test_the_promise_is_broken_no_more_than_once_in_twenty(flattery):
    world, chances = simulated(50_000, 0, flattery)
    broken, shares = 0, []
    for seed in range(1, 101):
        promise, rule = promise_on(simulated(1500, seed, flattery)[0], precision=0.93)
        filed = world.candidates.values >= rule.heading
        broken += chances[filed].sum() < 0.93 * filed.sum()
        shares.append(promise.headings_filed)
    assert broken <= 7
    assert np.median(shares) > 0.6


def test_a_promised_recall_is_reached_on_other_documents():
    world, _ = simulated(50_000, 0)
    recalls = []
    for seed in range(1, 41):
        cut = promise_on(simulated(1000, seed)[0], recall=0.97)[1].recall_cut
        recalls.append((world.right & world.assigning_from(cut).assigned).sum() / world.right.sum())
    assert np.count_nonzero(np.array(recalls) < 0.97) <= 3
    assert np.median(recalls) < 0.985


def test_a_stricter_promise_files_less():
    record = simulated(5000, 0)[0]
    promises = [promise_on(record, precision=target)[0] for target in (0.9, 0.95, 0.98, 0.9999)]
    for shares in zip(*((promise.headings_filed, promise.share_filed) for promise in promises), strict=True):
        assert shares[0] > shares[1] > shares[2] > shares[3] == 0
    assert ["out of reach" in promise.lines()[0] for promise in promises] == [False, False, False, True]
    assert promise_on(record, precision=promises[3].best_precision)[0].headings_filed > 0


def test_sure_headings_are_filed_though_no_whole_document_is():
    rng = np.random.default_rng(0)
    probabilities = np.column_stack([rng.uniform(0.96, 1, 2000), rng.uniform(0.5, 0.6, 2000)])
    promise, _ = promise_on(record_of(probabilities, rng.random((2000, 2)) < probabilities), precision=0.95)
    assert promise.share_filed == 0
    assert promise.headings_filed > 0.98 / 1.53 - 0.02
    assert "Every document still goes to review" in promise.lines()[0]


def test_the_promise_holds_within_filed_documents_too():
    """Headings that come alone are right less often than their scores say, and the others make up for it."""
    rng, alone = np.random.default_rng(0), np.arange(3000) % 5 == 0
    probabilities = np.column_stack([np.full(3000, 0.99), np.where(alone, 0.001, 0.51)])
    truth = rng.random((3000, 2)) < np.column_stack([np.where(alone, 0.85, 1), probabilities[:, 1]])
    promise, _ = promise_on(record_of(probabilities, truth), precision=0.95)
    assert promise.heading_precision > 0.95
    assert promise.share_filed == 0


def test_an_easy_promise_files_nothing_that_is_likelier_wrong():
    record = simulated(3000, 0)[0].assigning_from(0.2)
    assert promise_on(record, precision=0.6)[1].heading == pytest.approx(0.5, abs=0.01)


def test_a_few_faultless_documents_are_too_little_evidence():
    promise, _ = promise_on(record_of(np.full((30, 1), 0.99), np.ones((30, 1))), precision=0.95)
    assert promise.headings_filed == promise.share_filed == 0
    assert "out of reach" in promise.lines()[0]


def test_a_document_that_may_well_lack_a_rubric_is_not_filed():
    probabilities = np.tile([[0.99, 0.01, 0.01], [0.99, 0.45, 0.4]], (200, 1))
    promise, _ = promise_on(record_of(probabilities, probabilities > 0.5), precision=0.9)
    assert (promise.headings_filed, promise.share_filed) == (1, 0.5)


def test_confidence_is_the_mean_f1_of_simulated_truths():
    rng = np.random.default_rng(0)
    chances = np.sort(rng.beta(0.4, 0.5, (30, 5)))[:, ::-1].astype(np.float32)
    assigned, truths = chances > 0.4, rng.random((4000, 30, 5)) < chances
    f1 = 2 * (truths & assigned).sum(2) / np.maximum(truths.sum(2) + assigned.sum(1), 1)
    decisions = Decisions(np.zeros((30, 5), np.int32), chances, assigned)
    assert expected_f1(decisions, np.ones(30), 1.0) == pytest.approx(f1.mean(0), abs=0.03)


def test_scores_that_were_not_held_out_promise_nothing():
    settings = {"validation.method": "resubstitution", "policy.precision": 0.8}
    model = rubrika.train(sample_corpus(200), language="en", settings=settings)
    assert model.promise.share_filed == 0
    assert "flatters" in model.summary.estimate.line()


@pytest.mark.shared
@pytest.mark.parametrize(("allowance", "least_filed"), [({"other_subjects": 0}, 0.85), ({}, 0.78)])
def test_reuters(reuters, allowance, least_filed):
    """Allowing for stories on other subjects, as the default does, holds about a tenth of these back."""
    model, test = reuters
    results = model.with_policy(precision=0.95, **allowance).classify(test)
    filed = [(doc, result) for doc, result in zip(test, results, strict=True) if result.status == "filed"]
    assert len(filed) >= least_filed * len(test)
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
