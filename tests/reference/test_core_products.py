"""The compiled matrix products. Small whole numbers make every sum exact in any order."""

from itertools import product

import numpy as np
import pytest

from mlcanon.reference._core import threads
from mlcanon.reference._numerics import products
from mlcanon.reference._numerics.panel import DEPTH, TILE_ROWS, WIDTH


def whole(*shape):
    return np.random.default_rng(shape).integers(-9, 10, shape)


def rows_of(Z):
    def fill(rows, first, out):
        out[:] = Z[rows, first : first + out.shape[1]]

    return fill


def fenced(matrix, fence):
    """A copy that lies between two runs of `fence`, and the memory of all three."""
    memory = np.pad(matrix.ravel().astype(float), 64, constant_values=fence)
    return memory[64:-64].reshape(matrix.shape), memory


@pytest.mark.parametrize("form", [products.A_B, products.AT_B, products.A_BT])
@pytest.mark.parametrize("depth", [1, 2, 5, DEPTH, 2 * DEPTH + 1])
def test_a_product_is_exact_and_stays_in_its_arrays_at_every_overhang(depth, form):
    for m, n in product(range(1, 2 * TILE_ROWS + 2), range(1, 2 * WIDTH + 2)):
        A, B, start = whole(m, depth), whole(depth, n), whole(m, n)
        C, memory = fenced(start, 0.5)
        left, right = (
            fenced(M.T if flip else M, np.nan)[0] for M, flip in zip((A, B), form[:2], strict=True)
        )
        products.add_product(left, right, C, form)
        assert np.array_equal(memory, fenced(start + A @ B, 0.5)[1])


@pytest.fixture(params=["whole", "pieces"])
def _sizes(request, monkeypatch):
    if request.param == "pieces":
        monkeypatch.setattr(threads, "BLOCK_WORK", 2000)
        monkeypatch.setattr(products, "CHUNK_SIZE", 1)
        monkeypatch.setattr(products, "BAND", 10)


@pytest.mark.usefixtures("_sizes")
@pytest.mark.parametrize(("n", "d"), [(1, 1), (3, 29), (DEPTH, 8), (700, 3), (531, 47)])
def test_gram_and_times_are_exact(n, d):
    Z, B = whole(n, d), whole(d, 11)
    assert np.array_equal(products.gram(rows_of(Z), n, d), Z.T @ Z)
    assert np.array_equal(products.times(rows_of(Z), n, B.astype(float)), Z @ B)


@pytest.mark.usefixtures("_sizes")
def test_gram_does_not_depend_on_the_number_of_threads(monkeypatch):
    Z, results = np.random.default_rng(0).normal(size=(900, 23)), []
    for count in (1, 3):
        monkeypatch.setattr(threads, "count", lambda count=count: count)
        results.append(products.gram(rows_of(Z), *Z.shape))
    assert np.array_equal(*results)
