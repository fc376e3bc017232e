"""The emitted loads and stores, which nothing checks as they run."""

import numpy as np
import pytest
from numba.core import config
from numba.core.errors import TypingError

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._numerics.lanes import LANES, across, along, down, load, put
from mlcanon.reference._shared.kernel import pairwise

pytestmark = pytest.mark.skipif(config.DISABLE_JIT, reason="nothing is emitted")


@kernel
def _shift(table, out):
    for i in range(len(table)):
        for j in range(0, table.shape[1] + LANES, LANES):
            put(out, i, j, along(table, i, j - 1) + along(table, i, j + 1))
    return across(down(table, len(table) - 2, 0))


@kernel
def _first(table):
    return across(load(table, 0, 0))


@pytest.mark.parametrize("kind", [np.float64, np.float32])
@pytest.mark.parametrize("d", [1, 2, LANES - 1, LANES, LANES + 1, 2 * LANES + 1])
def test_lanes_touch_nothing_beyond_a_row(d, kind):
    margin = 3 * LANES
    source, target = (np.full(3 * d + 2 * margin, np.nan, one) for one in (np.float64, kind))
    table, out = (room[margin:-margin].reshape(3, d) for room in (source, target))
    table[:] = np.arange(1, 3 * d + 1).reshape(3, d)
    assert _shift(table, out) == table[1, 0] + (LANES - 1) * table[2, 0]
    padded = np.pad(table, ((0, 0), (1, 1)))
    assert np.array_equal(out, padded[:, :-2] + padded[:, 2:])
    assert np.isnan(target).sum() == 2 * margin


@pytest.mark.parametrize(
    "table", [np.ones((2, LANES), np.float32), np.ones((2, LANES), order="F")], ids=["single", "F"]
)
def test_lanes_refuse_a_table_that_they_would_misread(table):
    with pytest.raises(TypingError, match="load"):
        _first(table)


def test_an_expansion_refuses_rows_that_it_would_misread():
    X = np.asfortranarray(np.arange(6.0).reshape(3, 2))
    with pytest.raises(TypingError, match="accumulate"):
        pairwise.expansion(pairwise.LINEAR_FORM, X, np.ones(3), np.ones((1, 2)))
