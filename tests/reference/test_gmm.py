"""Gaussian mixtures against hand derivations, a plain EM and published results."""

import math
import pickle
import re

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from mlcanon.reference import ConvergenceWarning, gmm
from mlcanon.reference._core import memory, threads

# N(0, 1) and N(2, 4) with the weights ¼ and ¾.
MIXTURE = [0.25, 0.75], [[0], [2]], [[[1]], [[4]]]
X = np.array([[0.0], [2]])
TERMS = np.array([[0.25, 0.375 * math.exp(-0.5)], [0.25 * math.exp(-2), 0.375]]) / math.tau**0.5


def near(values, rel=1e-15):
    return pytest.approx(np.array(values, dtype=float), rel=rel, abs=0)


def plain_em(rows, weights, means, covariances, steps, diagonal):
    def terms():
        normals = map(multivariate_normal, means, covariances)
        return np.array([normal.pdf(rows) for normal in normals]).T * weights

    for _ in range(steps):
        shares = (terms() / terms().sum(axis=1, keepdims=True)).T
        weights, means = shares.mean(axis=1), shares @ rows / shares.sum(axis=1, keepdims=True)
        covariances = np.array([np.cov(rows.T, aweights=share, bias=True) for share in shares])
        covariances = covariances * np.eye(rows.shape[1]) if diagonal else covariances
    return weights, means, covariances, terms()


def blobs(n=300, d=3, gap=3):
    random = np.random.default_rng(0)
    noise = random.normal(size=(n, d)) @ (np.eye(d) + 0.3 * random.normal(size=(d, d)))
    return np.round((gap * np.eye(d)[np.arange(n) % 3] + noise) * 1024) / 1024


def start(rows):
    return [0.2, 0.3, 0.5], rows[:3], np.array([4 * np.eye(rows.shape[1])] * 3)


def test_densities():
    # The determinant is 3, and the squared distance of (1, −1) is 2.
    value = gmm.gaussian_density([[2, 1]], [1, 2], [[2, 1], [1, 2]])
    assert value == near([math.exp(-1) / (math.tau * math.sqrt(3))])
    assert gmm.density(X, *MIXTURE) == near(TERMS.sum(axis=1))
    assert gmm.log_likelihood(X, *MIXTURE) == near(np.log(TERMS.sum(axis=1)).sum())
    assert gmm.responsibilities(X, *MIXTURE) == near(TERMS / TERMS.sum(axis=1, keepdims=True))


def test_updates():
    rows, shares = [[0, 0], [3, 6]], [[1, 0], [0.5, 0.5]]
    assert gmm.update_weights(shares).tolist() == [0.75, 0.25]
    assert gmm.update_means(rows, shares) == near([[1, 2], [3, 6]])
    assert gmm.update_covariances(rows, shares) == near([[[2, 4], [4, 8]], [[0, 0], [0, 0]]])


def test_scales_cost_a_density_no_digits():
    origin = np.zeros((1, 6))
    value = gmm.gaussian_density(origin, origin[0], np.eye(6) * 2.0**-300)
    assert value == near([2.0**900 / math.tau**3])
    # The peak overflows and the exponential underflows, but their product does neither.
    value = gmm.gaussian_density(origin + 2.0**-196, origin[0], np.eye(6) * 2.0**-400)
    assert value == near([math.exp(1200 * math.log(2) - 768) / math.tau**3], rel=1e-12)


def test_tails_and_tiny_weights():
    pair = [[0], [1]], [[[1]], [[1]]]
    assert gmm.density([[100]], [0.5, 0.5], *pair).tolist() == [0]
    assert gmm.responsibilities([[100]], [0.5, 0.5], *pair) == near([[math.exp(-99.5), 1]])
    value = gmm.log_likelihood([[100]], [0.5, 0.5], *pair)
    assert value == near(-(99**2) / 2 - math.log(2 * math.tau**0.5))
    assert gmm.responsibilities([[0.5]], [1e-200, 1], *pair) == near([[1e-200, 1]])
    assert gmm.responsibilities([[-1e6]], [0, 1], *pair).tolist() == [[0, 1]]
    assert gmm.density([[1e200]], [0.5, 0.5], *pair).tolist() == [0]
    assert gmm.log_likelihood([[1e200]], [0.5, 0.5], *pair) == -math.inf
    assert gmm.fit(X, [0.5, 0.5], *pair, 0).labels([[0.5], [0.6]]).tolist() == [0, 1]


@pytest.mark.parametrize("kind", ["full", "diagonal"])
@pytest.mark.parametrize(("d", "steps", "work"), [(3, 0, 2**20), (4, 1, 2**20), (7, 5, 4000)])
def test_fit_is_plain_em(kind, d, steps, work, monkeypatch):
    monkeypatch.setattr(threads, "BLOCK_WORK", work)
    rows = blobs(601, d)
    weights, means, covariances, terms = plain_em(rows, *start(rows), steps, kind == "diagonal")
    model = gmm.fit(rows, *start(rows), steps, kind)
    assert model.weights == pytest.approx(weights, abs=1e-13)
    assert model.means == pytest.approx(means, abs=1e-12)
    assert model.covariances == pytest.approx(covariances, abs=1e-12)
    assert model.log_likelihood == near(np.log(terms.sum(axis=1)).sum(), rel=1e-13)
    assert model.probabilities(rows) == near(terms / terms.sum(axis=1, keepdims=True), rel=1e-10)
    assert np.array_equal(model.labels(rows), terms.argmax(axis=1))
    assert (model.iterations, model.converged) == (steps, False)


def test_offsets_and_units_do_not_disturb_the_steps():
    rows, units = blobs(), np.array([2.0**-40, 1, 2.0**40])
    weights, means, covariances = start(rows)
    plain, squares = gmm.fit(rows, weights, means, covariances, 5), np.outer(units, units)
    moved = (rows + 2**40) * units
    model = gmm.fit(moved, weights, moved[:3], covariances * squares, 5)
    assert model.covariances / squares == pytest.approx(plain.covariances, abs=1e-13)
    shown = model.weights, model.means, model.covariances
    assert model.log_likelihood == gmm.log_likelihood(moved, *shown)


def test_one_diagonal_component_on_float32_far_from_the_origin():
    rows = np.array([[5000], [5001]], dtype=np.float32)
    model = gmm.fit(rows, [1], [[5000]], [[[1]]], 1, "diagonal")
    assert (model.means.tolist(), model.covariances.tolist()) == ([[5000.5]], [[[0.25]]])


def test_old_faithful(published_data):
    rows = np.loadtxt(published_data / "faithful.csv", delimiter=",", skiprows=1, usecols=(1, 2))
    model = gmm.fit(rows, [0.5, 0.5], [[2, 55], [4.5, 80]], [np.eye(2)] * 2, 20)
    assert model.log_likelihood == pytest.approx(-1130.264, abs=5e-4)
    assert model.converged
    for how in ("k-means++", "random"):
        assert gmm.train(rows, 2, start=how).log_likelihood == pytest.approx(-1130.264, abs=5e-4)


@pytest.mark.parametrize("kind", ["full", "diagonal"])
def test_train_does_not_regularise_healthy_components(kind):
    rows = blobs(gap=1000)
    model = gmm.train(rows, 3, covariance_type=kind)
    for c, label in enumerate(model.labels(rows[:3])):
        wanted = np.cov(rows[c::3].T, bias=True) * (np.eye(3) if kind == "diagonal" else 1)
        assert model.covariances[label] == pytest.approx(wanted, abs=1e-13)
    assert model.converged
    assert len(model.collapsed_components) == len(model.empty_components) == 0


@pytest.mark.parametrize("kind", ["full", "diagonal"])
def test_a_collapse_is_refused_by_fit_and_reported_by_train(kind):
    rows = np.vstack([blobs(), np.full((5, 3), 100.1)])
    with pytest.raises(ValueError, match="component 1 collapses in step 1"):
        gmm.fit(rows, [0.5, 0.5], rows[[0, -1]], [np.eye(3)] * 2, 3, kind)
    with pytest.warns(ConvergenceWarning, match="collapsed components"):
        model = gmm.train(rows, 2, covariance_type=kind)
    (spike,) = model.collapsed_components
    assert model.weights[spike] == near(5 / 305)
    assert model.covariances[spike] == near(np.diag(1e-8 * rows.var(axis=0)), rel=1e-12)


@pytest.mark.parametrize("floor", [1e-8, 1e-30])
def test_train_survives_constant_and_collinear_columns(floor):
    rows = blobs(gap=20)
    rows = np.column_stack([rows, np.full(300, 0.1), rows[:, 0] + rows[:, 1]])
    with pytest.warns(ConvergenceWarning, match=re.escape("collapsed components [0, 1, 2]")):
        model = gmm.train(rows, 3, floor=floor)
    labels = model.labels(rows)
    assert model.converged
    assert sorted(labels[:3]) == [0, 1, 2]
    assert np.array_equal(labels, np.tile(labels[:3], 100))


def test_train_prefers_a_run_without_a_collapse():
    # The middle cluster joins either the left one, which leaves a spike, or the spike.
    middle = np.linspace(-1, 1, 20)
    rows = np.concatenate([middle - 10, middle, np.full(20, 10)])[:, None]
    with pytest.warns(ConvergenceWarning, match="collapsed"):
        first = gmm.train(rows, 2, 2, restarts=1)
    best = gmm.train(rows, 2, 2, restarts=6)
    assert len(best.collapsed_components) == 0
    assert best.log_likelihood < first.log_likelihood


@pytest.mark.parametrize("floor", [1e-8, 1e-30])
def test_a_loss_at_the_floor_is_not_taken_for_convergence(floor):
    rows = blobs()
    with pytest.warns(ConvergenceWarning, match="collapsed|max_iterations"):
        model = gmm.train(rows[:, [0, 1, 2, 0]], 3, floor=floor, restarts=1, max_iterations=60)
    assert abs(model.last_change) <= 1e-6 if model.converged else model.iterations == 60


def test_train_reports_an_empty_component():
    with pytest.warns(ConvergenceWarning) as caught:
        model = gmm.train([[0], [0], [1], [1]], 3)
    assert sorted(model.weights) == [0, 0.5, 0.5]
    assert model.empty_components.tolist() == [model.weights.argmin()]
    assert "empty: lower k" in str(caught[-1].message)


def test_stopping_short_warns_and_reports(capsys):
    with pytest.warns(ConvergenceWarning, match="max_iterations=1"):
        model = gmm.train(blobs(), 3, restarts=2, max_iterations=1, progress=True)
    assert not model.converged
    assert model.last_change > 1e-6
    assert "gmm.train: 2/2" in capsys.readouterr().err


def test_a_seed_repeats_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(threads, "BLOCK_WORK", 4000)
    first = gmm.train(blobs(), 3, 1, restarts=1)
    monkeypatch.setattr(threads, "count", lambda: 1)
    assert np.array_equal(gmm.train(blobs(), 3, 1, restarts=1).covariances, first.covariances)


def test_the_model_is_frozen_and_owns_its_arrays():
    arguments = [np.array(one, dtype=float) for one in MIXTURE]
    model = gmm.fit(X, *arguments, 0)
    for argument, original in zip(arguments, MIXTURE, strict=True):
        assert argument.tolist() == original
        argument[:] = 7
    model = pickle.loads(pickle.dumps(model))
    assert model.probabilities(X) == near(TERMS / TERMS.sum(axis=1, keepdims=True))
    assert not model.covariances.flags.writeable


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gmm.gaussian_density([[0, 0]], [0, 0], [[1, 2], [2, 1]]), "positive definite"),
        (lambda: gmm.density(X, [0.5, 0.6], *MIXTURE[1:]), "weights must sum to 1"),
        (lambda: gmm.density(X, *MIXTURE[:2], [[[1]], [[0]]]), "in covariances[1], covariance is"),
        (lambda: gmm.density(X, *MIXTURE[:2], [[1], [4]]), "covariances must be 3-dimensional"),
        (lambda: gmm.responsibilities([[1e200]], *MIXTURE), "X[0] is too far"),
        (lambda: gmm.update_weights([[0.5, 0.6]]), "each row of responsibilities must sum to 1"),
        (lambda: gmm.update_means(X, [[1, 0], [1, 0]]), "column 1 is all zero"),
        (lambda: gmm.update_covariances(X * 1e200, [[1], [1]]), "X is too large"),
        (lambda: gmm.fit(X, *MIXTURE, -1), "steps must be at least 0"),
        (lambda: gmm.fit(X, *MIXTURE, 1, "tied"), "covariance_type must be one of"),
        (lambda: gmm.fit(X, [1, 0], *MIXTURE[1:], 1), "component 1 has no weight in step 1"),
        (
            lambda: gmm.fit([[0, 0]], [1], [[0, 0]], [[[2, 1], [1, 2]]], 1, "diagonal"),
            "be diagonal",
        ),
        (lambda: gmm.fit(X, *MIXTURE, 0).labels([[0, 1]]), "query must have shape"),
        (lambda: gmm.train(X, 3), "k must be at most 2"),
        (lambda: gmm.train(X, 1, floor=0), "floor must be above 0"),
        (lambda: gmm.train(X * 1e-200, 1), "X is too small"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()


def test_log_densities_survive_an_underflow():
    far = math.log(0.375 / math.tau**0.5) - 1000**2 / 8
    logs = gmm.fit(X, *MIXTURE, 0).log_densities([[0], [2], [1002]])
    assert logs == near([*np.log(TERMS.sum(axis=1)), far])


def test_covariances_that_cannot_fit_are_refused(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 1e6)
    wide = np.eye(2, 3000)
    with pytest.raises(MemoryError, match="2 covariances of 3,000 columns"):
        gmm.train(wide, 2)
    model = gmm.train(wide, 2, covariance_type="diagonal", added_variance=0.5, floor=None)
    assert (model.variances[:, 2:] == 0.5).all()
    with pytest.raises(MemoryError, match="2 covariances of 3,000 columns"):
        model.covariances.any()
    with pytest.raises(MemoryError, match="2 covariances of 3,000 columns"):
        gmm.update_covariances(wide, np.eye(2))
