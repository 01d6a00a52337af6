import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from biasaudit.stats.ranks import Ranks


@given(st.sampled_from([1, 2, 30, 3000]), st.integers(1, 12), st.sampled_from([2, 50, 10**6]))
def test_under_equal_weights_they_are_scipys_ranks(rows, columns, distinct):
    values = np.random.default_rng(0).integers(distinct, size=(rows, columns)).astype(np.float32)
    found = Ranks(values).scores(np.full(rows, 1 / rows), np.arange(2 * rows + 1) / 2)
    np.testing.assert_array_equal(found, rankdata(values, axis=0) - 0.5)


def test_a_row_without_weight_is_placed_among_the_others():
    found = Ranks(np.array([[3.0], [1], [2], [9]])).scores(np.array([0.5, 0.5, 0, 0]), np.arange(5))
    assert found.ravel().tolist() == [3, 1, 2, 4]
