import numpy as np
import pytest

from rubrika.combiners.combiner import Combined
from rubrika.kernels.rows import Rows
from rubrika.policy.cuts import Cuts, CutSettings


@pytest.fixture(scope="module")
def table():
    """Calibrated probabilities for five common rubrics and many rare ones."""
    random = np.random.default_rng(0)
    shortlist = np.column_stack([np.tile(np.arange(5), (4000, 1)), random.integers(5, 200, 4000)]).astype(
        np.int32
    )
    probabilities = (random.random(shortlist.shape) ** 3 * [1, 1, 1, 1, 1, 0.45]).astype(np.float32)
    labels = Rows.from_cells(shortlist, random.random(shortlist.shape) < probabilities, 200)
    return shortlist, Combined(probabilities), labels, labels.column_counts()


def test_the_cut_is_half_the_best_f1_as_theory_says(table):
    cuts = Cuts(CutSettings(macro_weight=0))
    assigned, truth = cuts.fit(*table), table[2].locate(table[0]) >= 0
    assert cuts.cut_ == pytest.approx((assigned & truth).sum() / (assigned.sum() + truth.sum()), abs=0.05)


def test_weighing_macro_f1_lowers_the_cut_of_rare_rubrics_only(table):
    plain, leaning = (Cuts(CutSettings(macro_weight=weight)).fit(*table).sum(0) for weight in (0, 1))
    assert leaning[5] > 1.5 * plain[5]
    assert leaning[0] == pytest.approx(plain[0], rel=0.2)


def test_a_fixed_threshold_stands(table):
    np.testing.assert_array_equal(Cuts(CutSettings(threshold=0.9)).fit(*table), table[1].probabilities > 0.9)
