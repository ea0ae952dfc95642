import numpy as np
import pytest
import scipy.sparse as sp

from rubrika.kernels.rows import Rows

pytestmark = pytest.mark.parametrize("seed", range(4))


def random_rows(seed, rows, width, density=0.3):
    """Rows with shuffled columns, and the same as a dense array."""
    random = np.random.default_rng(seed)
    dense = ((0.1 + random.random((rows, width))) * (random.random((rows, width)) < density)).astype(
        np.float32
    )
    dense[seed % rows] = 0
    order = np.argsort(random.random(dense.shape), axis=1).astype(np.int32)
    return Rows.from_cells(order, np.take_along_axis(dense, order, 1), width), dense


def dense_of(rows):
    return rows.scipy().toarray()


def keep_largest(dense, k):
    return dense * (np.abs(dense) >= np.sort(np.abs(dense), axis=1)[:, -k, None])


def test_rearranging_equals_numpy(seed):
    rows, dense = random_rows(seed, 9, 30)
    chosen = np.array([4, 0, 4, 8])
    np.testing.assert_array_equal(dense_of(rows.take(chosen)), dense[chosen])
    np.testing.assert_array_equal(dense_of(rows.take(slice(2, 7))), dense[2:7])
    np.testing.assert_array_equal(dense_of(rows.transposed()), dense.T)
    np.testing.assert_array_equal(dense_of(Rows.stack([rows, rows])), np.vstack([dense, dense]))
    np.testing.assert_array_equal(dense_of(Rows.join([rows, rows])), np.hstack([dense, dense]))
    np.testing.assert_array_equal(dense_of(rows.where(rows.values > 0.5)), dense * (dense > 0.5))
    np.testing.assert_array_equal(dense_of(rows.resized(11, 31)), np.pad(dense, ((0, 2), (0, 1))))
    np.testing.assert_array_equal(rows.sorted().columns, sp.csr_array(dense).indices)


def test_norms_equal_numpy(seed):
    rows, dense = random_rows(seed, 9, 30)
    for norm, order in (("l1", 1), ("l2", 2)):
        sizes = np.linalg.norm(dense, order, axis=1, keepdims=True).clip(1e-9)
        np.testing.assert_allclose(dense_of(rows.normalised(norm)), dense / sizes, rtol=1e-5)


@pytest.mark.parametrize("k", [1, 5, 200])
def test_largest_keeps_the_greatest_magnitudes(seed, k):
    rows, dense = random_rows(seed, 9, 200)
    signed = rows.with_values(np.where(rows.columns % 2, rows.values, -rows.values))
    expected = keep_largest(np.where(np.arange(200) % 2, dense, -dense), k)
    np.testing.assert_array_equal(dense_of(signed.largest(k)), expected)


def test_ties_go_to_the_lower_column(seed):
    columns = np.random.default_rng(seed).permutation(50)
    assert sorted(Rows.from_lists([columns], 50).largest(3).columns) == [0, 1, 2]


@pytest.mark.parametrize("k", [1, 7, 300])
def test_top_product_is_the_top_of_the_product(seed, k):
    (left, a), (right, b) = random_rows(seed, 9, 30), random_rows(seed + 9, 30, 300)
    np.testing.assert_allclose(dense_of(left.top_product(right, k)), keep_largest(a @ b, k), rtol=1e-5)
    own, groups = np.arange(9, dtype=np.int32) % 3, np.arange(300, dtype=np.int32) % 3
    expected = keep_largest((a @ b) * (own[:, None] != groups), k)
    np.testing.assert_allclose(dense_of(left.top_product(right, k, (own, groups))), expected, rtol=1e-5)


def test_cells_at_a_shortlist_equal_numpy(seed):
    (left, a), (right, b) = random_rows(seed, 9, 30), random_rows(seed + 9, 30, 30)
    wanted = np.argsort(np.random.default_rng(seed).random((9, 30)), axis=1)[:, :6].astype(np.int32)
    np.testing.assert_array_equal(left.at(wanted), np.take_along_axis(a, wanted, 1))
    np.testing.assert_allclose(
        left.product_at(right, wanted), np.take_along_axis(a @ b, wanted, 1), rtol=1e-5
    )
