import numpy as np

from rubrika.quality.folds import assign_folds, assign_hold_out, assign_periods

GROUPS = np.unique(np.random.default_rng(0).integers(400, size=700), return_inverse=True)[1]


def test_groups_stay_whole_in_folds_of_equal_size():
    folds = assign_folds(GROUPS, 7)
    assert len(set(zip(GROUPS, folds, strict=True))) == len(set(GROUPS))
    assert np.ptp(np.bincount(folds)) <= 5


def test_a_hold_out_takes_its_share_of_whole_groups():
    folds = assign_hold_out(GROUPS, 0.25)
    assert not set(GROUPS[folds == 0]) & set(GROUPS[folds == -1])
    assert 0.2 < np.mean(folds == 0) < 0.3


def test_periods_follow_the_dates():
    years = np.random.default_rng(0).permutation(np.repeat(np.arange(2000, 2014), 10))
    folds = assign_periods(np.arange(140), [str(year) for year in years], 7)
    assert folds.tolist() == ((years - 2000) // 2).tolist()


def test_too_few_or_too_alike_dates_give_no_periods():
    assert assign_periods(np.arange(100), ["2020"] * 50 + ["2021"] * 50, 7) is None
    assert assign_periods(np.arange(100), [""] * 20 + [str(year) for year in range(1900, 1980)], 7) is None
