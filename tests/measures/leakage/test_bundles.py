"""Many channels, which are whitened in bundles."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import block_diag

from biasaudit.measures.leakage.assessment import assess
from biasaudit.measures.leakage.bundles import MOST_CHANNELS, Turn, bundles
from biasaudit.measures.leakage.probing import Probing
from biasaudit.measures.leakage.sample import Sample


@settings(max_examples=15)
@given(st.integers(0, 2**31), st.integers(1, 150))
def test_bundles_hold_every_column_once_and_keep_twins_together(seed, pairs):
    rng = np.random.default_rng(seed)
    order = rng.permutation(2 * pairs + 3)
    own = rng.normal(size=(80, 2, pairs))
    values = np.concatenate([own, own, np.ones((80, 2, 3))], axis=2)[..., order].reshape(80, -1)
    found = bundles(values.astype(np.float32), 2)
    assert sorted(np.concatenate(found)) == list(range(values.shape[1]))
    for columns in found:
        first, second = np.split(columns, 2)
        assert len(first) <= MOST_CHANNELS
        assert np.array_equal(first + len(order), second)
        moving = order[first][order[first] < 2 * pairs]
        assert set(np.unique(moving % pairs, return_counts=True)[1]) <= {2}


def test_a_turn_is_a_block_diagonal_matrix():
    rng = np.random.default_rng(0)
    order, values = rng.permutation(7), rng.normal(size=(5, 7))
    matrices = [rng.normal(size=(size, size)) for size in (3, 4)]
    turned = values @ Turn([order[:3], order[3:]], matrices)
    assert turned[:, order] == pytest.approx(values[:, order] @ block_diag(*matrices))


def test_a_cue_between_two_distant_channels_shows_and_fair_ones_pass():
    rng = np.random.default_rng(0)
    labels = {f"s{number:03d}": "ab"[number % 2] for number in range(120)}
    speaker, values = np.repeat(list(labels), 16), rng.normal(size=(1920, 2, 140))
    values[..., 60:130] = 1
    values[..., 139] = values[..., 0] + 0.15 * values[..., 139]

    def verdict(cue):
        values[:, 0, 139] += cue * np.array([labels[name] == "a" for name in speaker])
        return assess(
            Sample(values.reshape(1920, -1), speaker, 2), labels, Probing(shuffles=99)
        ).leakage.verdict

    assert (verdict(0), verdict(0.1)) == ("pass", "leak")
