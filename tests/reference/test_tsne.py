"""t-SNE: hand-derived values, plain computations, and the quality of embeddings."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mlcanon.reference import ConvergenceWarning, tsne
from mlcanon.reference._core import threads
from mlcanon.reference.tsne._descent import Descent

LINE = np.array([[0.0], [1.0], [3.0], [7.0]])
UNIFORM = (1 - np.eye(3)) / 6


def distances(Y):
    return ((Y[:, None] - Y) ** 2).sum(axis=2) + np.diag(np.full(len(Y), np.inf))


def clusters(count, size, seed=0):
    y = np.repeat(np.arange(count), size)
    return 20 * np.eye(count)[y] + np.random.default_rng(seed).normal(size=(len(y), count)), y


def test_conditional_by_hand():
    near = 1 / (1 + np.exp([-8 / 2, -3 / 8, -5 / 2]))
    expected = [[0, near[0], 1 - near[0]], [near[1], 0, 1 - near[1]], [1 - near[2], near[2], 0]]
    assert_allclose(tsne.conditional(LINE[:3], [1, 2, 1]), expected, rtol=1e-13)


@pytest.mark.parametrize("scale", [1e-200, 1.0, 1e200])
def test_conditional_at_extreme_bandwidths(scale):
    X = scale * np.array([[0.0], [1.0], [2.0]])
    assert_array_equal(tsne.conditional(X, [1e-300] * 3), [[0, 1, 0], [0.5, 0, 0.5], [0, 1, 0]])
    assert_array_equal(tsne.conditional(X, [1e300] * 3), (1 - np.eye(3)) / 2)


def test_perplexity_and_joint_by_hand():
    rows = [[0, 1, 0], [0.5, 0, 0.5], [0.25, 0.75, 0]]
    assert_allclose(tsne.perplexity(rows), [1, 2, 4 / 3**0.75], rtol=1e-15)
    assert_allclose(24 * tsne.joint(rows), [[0, 6, 1], [6, 0, 5], [1, 5, 0]], rtol=1e-15)


def test_similarities_cost_and_gradient_by_hand():
    Y = [[0], [1], [2]]  # the weights 1/2, 1/5 and 1/2 each count twice
    assert_allclose(24 * tsne.similarities(Y), [[0, 5, 2], [5, 0, 5], [2, 5, 0]], rtol=1e-15)
    assert tsne.cost(UNIFORM, Y) == pytest.approx((2 * math.log(0.8) + math.log(2)) / 3, rel=1e-14)
    assert_allclose(tsne.gradient(UNIFORM, Y), [[-0.05], [0], [0.05]], rtol=1e-14)


def test_an_embedding_whose_squares_overflow():
    Y = [[0], [1e200], [2e200]]  # the weights are as 4 : 1 : 4
    assert_allclose(18 * tsne.similarities(Y), [[0, 4, 1], [4, 0, 4], [1, 4, 0]], rtol=1e-15)
    assert_allclose(tsne.gradient(UNIFORM, Y)[0], 0, atol=1e-215)  # 4(1/18 − 1/9 ÷ 2)/1e200
    assert_allclose(tsne.gradient(UNIFORM, [[0], [1], [1e200]])[2], 4 / 3 * 1e-200, rtol=1e-15)
    # Here q is 1/2 for the near pair, and 1e-400 for the two far ones.
    expected = (math.log(1 / 3) + 2 * (400 * math.log(10) - math.log(6))) / 3
    assert tsne.cost(UNIFORM, [[0], [1], [1e200]]) == pytest.approx(expected, rel=1e-14)


def test_bandwidths_square_the_distances():
    assert tsne.bandwidths(LINE, 2).P[0, 1] == pytest.approx(0.1575, abs=5e-5)


@pytest.mark.parametrize("perplexity", [1 + 1e-9, 1.5, 10, 28.5, np.nextafter(29, 0)])
def test_bandwidths_reach_the_perplexity(perplexity):
    X, _ = clusters(3, 10)
    found = tsne.bandwidths(X, perplexity)
    gaps = distances(X) - distances(X).min(axis=1, keepdims=True)
    p = np.exp(-gaps / (2 * found.sigma[:, None] ** 2))
    p /= p.sum(axis=1, keepdims=True)
    assert_allclose(1 / np.prod(p**p, axis=1), perplexity, rtol=1e-11)
    assert_allclose(found.conditional, p, atol=1e-12)
    assert_allclose(found.P, (p + p.T) / 60, atol=1e-12)
    assert found.converged


@pytest.mark.parametrize("scale", [2.0**-900, 2.0**-40, 2.0**900])
def test_bandwidths_have_no_scale_or_origin(scale):
    X = np.hstack([(LINE + 2.0**40) * scale, np.full((4, 1), 1e300)])
    plain, moved = tsne.bandwidths(LINE, 2), tsne.bandwidths(X, 2)
    assert_array_equal(moved.sigma, plain.sigma * scale)
    assert_array_equal(moved.P, plain.P)


def test_a_far_outlier_still_tells_its_neighbours_apart():
    row = tsne.bandwidths([[0], [1], [2], [1e30]], 2.5).conditional[3, :3]
    assert 1 / np.prod(row**row) == pytest.approx(2.5, rel=1e-11)
    assert row[1] ** 2 == pytest.approx(row[0] * row[2], rel=1e-11)


def test_bandwidths_warn_where_sigma_has_too_few_digits():
    with pytest.warns(ConvergenceWarning, match="too small"):
        assert not tsne.bandwidths(LINE * 2.0**-1065, 2).converged


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_the_first_step_goes_down_the_gradient(dimensions, monkeypatch):
    monkeypatch.setattr(threads, "BLOCK_WORK", 100)
    P = tsne.bandwidths(clusters(3, 7)[0], 4).P
    Y = np.random.default_rng(1).normal(size=(21, dimensions))
    Y -= Y.mean(axis=0)
    w = 1 / (1 + distances(Y))
    for exaggeration in (12.0, 1.0):
        slope = 4 * np.einsum("ij,ijk->ik", (exaggeration * P - w / w.sum()) * w, Y[:, None] - Y)
        descent = Descent(P, Y.T)
        descent.step(exaggeration, 2.0)
        assert_allclose(descent.Y.T, Y - 2 * 0.8 * slope, atol=1e-14)  # the first gain is 0.8
    assert_allclose(tsne.gradient(P, Y), slope, atol=1e-15)
    assert tsne.cost(P, Y) == pytest.approx(P[P > 0] @ np.log(P[P > 0] / w[P > 0] * w.sum()))


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize(("count", "size", "perplexity"), [(3, 4, None), (3, 4, 2), (2, 3, 1.5)])
@pytest.mark.parametrize("seed", range(3))
def test_the_defaults_suit_a_dozen_rows(count, size, perplexity, dimensions, seed):
    X, y = clusters(count, size, seed)
    model = tsne.fit(X, perplexity, dimensions, seed)
    assert model.converged
    assert model.embedding.shape == (len(y), dimensions)
    assert_array_equal(y[distances(model.embedding).argmin(axis=1)], y)
    assert model.cost == tsne.cost(model.P, model.embedding)
    assert model.cost < tsne.cost(model.P, 0 * model.embedding) / 4


def test_the_default_perplexity_clears_ties():
    grid = [[i, j] for i in range(3) for j in range(3)]
    assert tsne.fit(grid).perplexity == 4.5  # the centre has four nearest neighbours


@pytest.mark.parametrize("perplexity", [0.5, 1.5, 2, 3])
def test_a_row_with_more_duplicates_than_the_perplexity_picks_them_alike(perplexity):
    X = np.vstack([np.full((4, 1), -100), LINE])
    rows = np.zeros((8, 8))
    rows[:4, :4] = (1 - np.eye(4)) / 3
    # The others have their own bandwidths, or else pick their nearest alone.
    rows[[4, 5, 6, 7], [5, 4, 5, 6]] = 1
    if perplexity > 1:
        apart = np.vstack([-100 + 1e-9 * LINE, LINE])
        rows[4:] = tsne.bandwidths(apart, perplexity).conditional[4:]
    model = tsne.fit(X, perplexity)
    assert_allclose(model.P, (rows + rows.T) / 16, atol=1e-9)
    assert (distances(model.embedding).argmin(axis=1)[:4] < 4).all()


@pytest.mark.parametrize(
    ("X", "perplexity"), [(LINE, 3), (LINE, 3.5), (np.ones((4, 2)), None), (np.eye(4), 2)]
)
def test_rows_that_can_prefer_no_neighbour_are_uniform(X, perplexity):
    assert_allclose(tsne.fit(X, perplexity).P, (1 - np.eye(4)) / 12, rtol=1e-15)


def test_digits_are_separated_at_no_more_cost_than_scikit_learns():
    X, y = pytest.importorskip("sklearn.datasets").load_digits(return_X_y=True)
    X, y = X[:200], y[:200]
    peer = pytest.importorskip("sklearn.manifold").TSNE(method="exact", random_state=0).fit(X)
    model = tsne.fit(X)
    assert tsne.cost(model.P, peer.embedding_) == pytest.approx(peer.kl_divergence_, rel=1e-2)
    assert model.cost <= min(peer.kl_divergence_, tsne.cost(model.P, peer.embedding_))
    assert np.mean(y[distances(model.embedding).argmin(axis=1)] == y) > 0.95


def test_the_seed_alone_decides_the_embedding(monkeypatch):
    monkeypatch.setattr(threads, "BLOCK_WORK", 500)
    X, _ = clusters(3, 4)
    embeddings = []
    for count, seed in [(1, 5), (2, 5), (1, 6)]:
        monkeypatch.setattr(threads, "count", lambda count=count: count)
        embeddings.append(tsne.fit(X, seed=seed).embedding)
    assert_array_equal(embeddings[0], embeddings[1])
    assert not np.allclose(embeddings[0], embeddings[2])


def test_a_short_fit_warns_reports_and_is_frozen(capsys):
    X = LINE.copy()
    with pytest.warns(ConvergenceWarning, match="max_iterations=260"):
        model = tsne.fit(X, 2, max_iterations=260, progress=True)
    assert (model.converged, model.iterations) == (False, 260)
    assert "tsne.fit: 260" in capsys.readouterr().err
    assert not pickle.loads(pickle.dumps(model)).embedding.flags.writeable
    assert_array_equal(X, LINE)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tsne.conditional([[1]], [1]), "X must have at least 2 rows"),
        (lambda: tsne.conditional(LINE, [1, 1, 0, 1]), r"sigma\[2\] is 0"),
        (lambda: tsne.perplexity([[0, 0.5]]), "conditional must sum to 1"),
        (lambda: tsne.joint([[0, 1]]), "conditional must be square"),
        (lambda: tsne.similarities([[-1e308], [1e308]]), "Y is too large"),
        (lambda: tsne.cost(UNIFORM, LINE), "Y must have shape"),
        (lambda: tsne.cost(2 * UNIFORM, LINE[:3]), "P must sum to 1"),
        (lambda: tsne.cost(np.eye(4) / 4, LINE), "P must be 0 at i = j"),
        (lambda: tsne.gradient([[0, 1], [0, 0]], LINE[:2]), "P must be symmetric"),
        (lambda: tsne.bandwidths(LINE, 3), "below n - 1 = 3"),
        (lambda: tsne.bandwidths([[0], [1], [2], [5]], 2), "above 2, .* of row 1"),
        (lambda: tsne.bandwidths(np.ones((5, 2)), 2), "equally far"),
        (lambda: tsne.fit(LINE, 4), "perplexity must be below the number of rows, 4"),
        (lambda: tsne.fit(LINE, 2, 0), "dimensions must be at least 1"),
        (lambda: tsne.fit(LINE, max_iterations=250), "above exaggerated_iterations"),
        (lambda: tsne.fit(LINE, rate=1e300), "diverged"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
