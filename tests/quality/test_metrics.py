import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn import metrics as reference
from sklearn.calibration import calibration_curve

from rubrika.quality import metrics, ranked_metrics
from rubrika.quality.intervals import difference_intervals, f_intervals
from rubrika.quality.metrics import indicator
from rubrika.quality.ranked_metrics import Rankings


def sample(seed, documents=80, rubrics=12):
    """Dense truth and scores. Every document has a rubric; the last rubric is never true."""
    random = np.random.default_rng(seed)
    truth = random.random((documents, rubrics)) < 0.3 / np.arange(1, rubrics + 1)
    truth[np.arange(documents), random.integers(4, size=documents)] = True
    truth[:, -1] = False
    return truth, 0.3 * truth + 0.7 * random.random(truth.shape)


def ranked(scores):
    return Rankings.from_pairs(*np.indices(scores.shape).reshape(2, -1), scores.ravel(), scores.shape)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("beta", [0.5, 1, 2])
@pytest.mark.parametrize(
    ("measure", "average"),
    [(metrics.micro, "micro"), (metrics.macro, "macro"), (metrics.per_document, "samples")],
)
def test_averages_match_scikit_learn(measure, average, beta, seed):
    truth, scores = sample(seed)
    labels = np.flatnonzero(truth.any(axis=0)) if average == "macro" else None
    expected = reference.precision_recall_fscore_support(
        truth, scores > 0.65, beta=beta, labels=labels, average=average, zero_division=0
    )
    assert measure(csr_array(truth), csr_array(scores > 0.65), beta) == pytest.approx(expected[:3])


@pytest.mark.parametrize("dtype", [bool, np.int8, np.float32])
def test_error_rate_and_fallout_match_scikit_learn(dtype):
    truth, scores = sample(0, documents=900)
    assigned = scores > 0.6
    matrices = csr_array(truth, dtype=dtype), csr_array(assigned, dtype=dtype)
    rejected, wrong, _, _ = reference.confusion_matrix(truth.ravel(), assigned.ravel()).ravel()
    assert metrics.error_rate(*matrices) == pytest.approx(reference.hamming_loss(truth, assigned))
    assert metrics.fallout(*matrices) == pytest.approx(wrong / (wrong + rejected))


def test_a_document_rightly_left_empty_is_right():
    truth, assigned = indicator([[], [0], []], 2), indicator([[], [], [1]], 2)
    assert metrics.per_document(truth, assigned) == pytest.approx([1 / 3] * 3)
    assert metrics.unassigned_share(assigned) == pytest.approx(2 / 3)


def test_a_sibling_earns_its_ancestors():
    lineage = indicator([[0], [1, 0], [2, 1, 0], [3, 1, 0], [4]], 5)
    truth, assigned = indicator([[2, 3], [2]], 5), indicator([[3], [3, 4]], 5)
    assert metrics.hierarchical(truth, assigned, lineage) == pytest.approx([5 / 7, 5 / 7, 5 / 7])


@pytest.mark.parametrize("k", [1, 3, 5])
def test_ranked_measures_match_references(k):
    truth, scores = sample(1)
    first = scores >= np.sort(scores, axis=1)[:, [-k]]
    arguments = csr_array(truth), ranked(scores), k
    assert ranked_metrics.ndcg_at(*arguments) == pytest.approx(reference.ndcg_score(truth, scores, k=k))
    assert ranked_metrics.precision_at(*arguments) == pytest.approx(truth[first].mean())
    assert ranked_metrics.f1_at(*arguments) == pytest.approx(
        reference.f1_score(truth, first, average="samples")
    )


def test_short_rankings_and_documents_without_rubrics():
    truth = indicator([[0, 1], [], [2]], 3)
    rankings = Rankings.from_lists([[(2, 0.2), (0, 0.9)], [(1, 0.8)], []], 3)
    assert ranked_metrics.precision_at(truth, rankings, 3) == pytest.approx(1 / 6)
    assert ranked_metrics.ndcg_at(truth, rankings, 3) == pytest.approx(1 / (1 + 1 / np.log2(3)) / 2)
    assert ranked_metrics.f1_at(truth, rankings, 3) == pytest.approx(0.25)


def test_break_even_and_best_cut_lie_on_the_precision_recall_curve():
    truth, scores = sample(2)
    precision, recall, cuts = reference.precision_recall_curve(truth.ravel(), scores.ravel())
    crossing = precision[(precision == recall) & (precision > 0)]
    arguments = csr_array(truth), ranked(scores)
    assert ranked_metrics.break_even(*arguments) == pytest.approx(crossing.item())
    assert ranked_metrics.best_cut(*arguments) == cuts[(precision * recall / (precision + recall)).argmax()]


def test_break_even_does_not_depend_on_the_order_of_ties():
    tied = Rankings.from_lists([[(0, 0.5), (1, 0.5)]], 2)
    assert [ranked_metrics.break_even(indicator([[true]], 2), tied) for true in (0, 1)] == [0.5, 0.5]


def test_calibration_matches_scikit_learn():
    truth, scores = sample(3)
    kept = scores > 0.1
    precision, score = calibration_curve(truth[kept], scores[kept], n_bins=10)
    pairs = np.histogram(scores[kept], np.linspace(0.1, 1, 10))[0]
    error = ranked_metrics.calibration_error(csr_array(truth), ranked(scores))
    assert error == pytest.approx(np.average(abs(precision - score), weights=pairs))
    assert ranked_metrics.calibration_error(csr_array(truth), ranked(scores * 3)) is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [[[], []], [[0], []]])
def test_nothing_suggested_scores_zero(rows):
    truth, rankings = indicator(rows, 2), Rankings.from_lists([[], []], 2)
    assert metrics.micro(truth, rankings.top(1)) == metrics.macro(truth, rankings.top(1)) == (0, 0, 0)
    assert ranked_metrics.ndcg_at(truth, rankings, 5) == ranked_metrics.f1_at(truth, rankings, 5) == 0
    assert ranked_metrics.break_even(truth, rankings) == 0
    assert ranked_metrics.calibration_error(truth, rankings) is None
    assert f_intervals(truth, rankings.top(1), rounds=5) == ((0, 0), (0, 0))


def test_an_interval_for_accuracy_is_the_binomial_one():
    truth, assigned = indicator([[0]] * 1000, 2), indicator([[0]] * 800 + [[1]] * 200, 2)
    margin = 1.96 * np.sqrt(0.8 * 0.2 / 1000)
    assert f_intervals(truth, assigned).micro == pytest.approx((0.8 - margin, 0.8 + margin), abs=0.004)


def test_the_macro_interval_holds_the_figure_when_most_rubrics_are_rare():
    truth = indicator([[n % 20] for n in range(1000)] + [[20 + n] for n in range(400)], 420)
    assigned = indicator([[n % 20] for n in range(1400)], 420)
    low, high = f_intervals(truth, assigned).macro
    assert low < metrics.macro(truth, assigned).f < high


def test_a_paired_interval_sees_a_small_steady_gain():
    truth = indicator([[0]] * 1000, 2)
    better, worse = (indicator([[0]] * right + [[1]] * (1000 - right), 2) for right in (515, 500))
    assert f_intervals(truth, better).micro.low < 0.5
    assert difference_intervals(truth, better, worse).micro.low > 0


def test_a_huge_scheme_needs_no_dense_table():
    documents, rubrics = 100_000, 500_000
    truth = indicator(([n * 5] for n in range(documents)), rubrics)
    assigned = indicator(([n * 5 + n % 2] for n in range(documents)), rubrics)
    assert metrics.macro(truth, assigned).f == 0.5
    assert metrics.error_rate(truth, assigned) == pytest.approx(1 / rubrics)
