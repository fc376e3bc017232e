import dataclasses
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer
from sklearn.svm import SVC

from mlcanon.reference import ConvergenceWarning, svm
from mlcanon.reference._core import threads
from mlcanon.reference.kernel import rbf
from mlcanon.reference.svm import _parts, _rules, _smo, _solver

pytestmark = pytest.mark.filterwarnings("error")

KERNELS = ["linear", "polynomial", "rbf"]


def noisy(n, d=3, seed=0):
    """Overlapping classes, on a grid that shifts and scalings keep exact."""
    rng = np.random.default_rng(seed)
    X = np.round(256 * rng.standard_normal((n, d))) / 256
    return X, np.where(X[:, 0] + X[:, 1] ** 2 + rng.standard_normal(n) > 0.7, 1, -1)


def gram(X, Z, kernel, gamma=0.5, degree=3):
    if kernel == "rbf":
        return np.exp(-gamma * ((X[:, None] - Z) ** 2).sum(axis=2))
    return X @ Z.T if kernel == "linear" else (gamma * X @ Z.T + 1) ** degree


def errors(model, K, y, limits):
    """The KKT violation and the relative gap from alpha and b alone, in plain numpy."""
    alpha, beta = model.alpha, model.alpha * y
    assert (alpha >= 0).all()
    assert (alpha <= limits).all()
    assert abs(beta.sum()) <= 1e-13 * alpha.sum()
    margins = y * (K @ beta + model.b)
    violation = max((1 - margins)[alpha < limits].max(initial=0), (margins - 1)[alpha > 0].max())
    primal = beta @ K @ beta / 2 + np.sum(limits * np.maximum(0, 1 - margins))
    return violation, 1 - (alpha.sum() - beta @ K @ beta / 2) / primal


def spy(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(args) or original(*args))
    return calls


def test_alternating_labels():
    model = svm.fit([[0], [1], [2], [3]], [-1, 1, -1, 1], C=1)
    assert_allclose(model.alpha, [5 / 9, 1, 1, 5 / 9], rtol=1e-14)
    assert_allclose([*model.w, model.b], [2 / 3, -1], rtol=1e-14)


def test_two_distant_rows():
    model = svm.fit([[0], [50]], [-1, 1], C=1)
    assert_allclose([*model.alpha, *model.w, model.b], [0.0008, 0.0008, 0.04, -1], rtol=1e-14)


def test_haykin_xor():
    X = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    model = svm.fit(X, -X[:, 0] * X[:, 1], C=1, kernel="polynomial", gamma=1, coef0=1, degree=2)
    assert_allclose([*model.alpha, model.b], [1 / 8] * 4 + [0], atol=1e-9, rtol=0)
    assert_allclose(model.decision([[2, 3]]), -6, rtol=1e-14)


def test_libsvm_heart_scale(published_data):
    lines = [line.split() for line in (published_data / "heart_scale").read_text().splitlines()]
    X, y = np.zeros((len(lines), 13)), np.array([int(line[0]) for line in lines])
    for row, line in zip(X, lines, strict=True):
        for index, value in (pair.split(":") for pair in line[1:]):
            row[int(index) - 1] = float(value)
    model = svm.fit(X, y, C=1, kernel="rbf", gamma=1 / 13)
    objective = -svm.dual_objective(gram(X, X, "rbf", 1 / 13), y, model.alpha)
    assert objective == pytest.approx(-100.877286, abs=1e-5)
    assert -model.b == pytest.approx(0.424632, abs=2e-4)
    assert [objective, -model.b] == pytest.approx([-100.87729156, 0.42450771], abs=5e-9)
    assert [(model.alpha > 0).sum(), (model.alpha == 1).sum()] == [132, 107]


def test_an_interval_of_b_gives_its_midpoint():
    # Both multipliers are C, so w = 1/8, and neither margin may exceed 1: −9/8 ≤ b ≤ 3/4.
    assert svm.fit([[1], [2]], [-1, 1], C=1 / 8).b == -3 / 16
    # 0.1 + 0.2 exceeds 0.3 by a rounding, which must not pin b. Here −1.3 ≤ b ≤ 0.4.
    model = svm.fit([[1], [2], [2]], [-1, 1, 1], sample_weight=[0.3, 0.1, 0.2])
    assert model.b == pytest.approx(-0.45, rel=1e-14)


@pytest.mark.parametrize("kernel", KERNELS)
def test_identical_rows_follow_the_majority(kernel):
    model = svm.fit(np.ones((3, 2)), [1, -1, 1], kernel=kernel)
    assert_allclose(model.decision([[1, 1], [5, 0]]), 1, rtol=1e-13)
    assert [model.alpha[1], model.alpha.sum()] == [1, 2]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("C", [1e-3, 1, 1e4])
@pytest.mark.parametrize(("n", "d"), [(40, 2), (30, 200), (400, 3)])
def test_optimal_by_an_independent_check(kernel, C, n, d):
    X, y = noisy(n, d)
    weights = np.random.default_rng(1).choice([0, 0.3, 1, 2], n)
    model = svm.fit(X, y, C, kernel, 1 / d, sample_weight=weights)
    K = gram(X, X, kernel, 1 / d)
    assert model.converged
    assert max(errors(model, K, y, C * weights)) < 2e-8
    assert_allclose(model.decision(X), K @ (model.alpha * y) + model.b, atol=1e-8)
    assert_array_equal(model.labels(X), np.sign(model.decision(X)))


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_weight_counts_as_copies(kernel):
    X, y = noisy(30)
    copies = np.arange(30) % 4
    weighted = svm.fit(X, y, 2, kernel, sample_weight=copies)
    repeated = svm.fit(X.repeat(copies, axis=0), y.repeat(copies), 2, kernel)
    assert_allclose(weighted.decision(X), repeated.decision(X), atol=1e-11)


@pytest.mark.parametrize("scale", [2.0**-40, 2.0**40])
@pytest.mark.parametrize("n", [40, 400])
def test_scale_changes_no_bit(scale, n):
    X, y = noisy(n)
    plain, scaled = svm.fit(X, y, 10), svm.fit(X * scale, y, 10 / scale**2)
    assert_array_equal(scaled.alpha * scale**2, plain.alpha)
    assert_array_equal(scaled.decision(X * scale), plain.decision(X))
    for kernel in "polynomial", "rbf":
        plain, scaled = svm.fit(X, y, 10, kernel), svm.fit(X * scale, y, 10, kernel)
        assert_array_equal(scaled.alpha, plain.alpha)
        assert_array_equal(scaled.decision(X * scale), plain.decision(X))


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_an_offset_changes_no_decision(kernel):
    X, y = noisy(60)
    plain, moved = svm.fit(X, y, 10, kernel), svm.fit(X + 2**40, y, 10, kernel)
    assert_allclose(moved.decision(X + 2**40), plain.decision(X), atol=1e-12)


@pytest.mark.parametrize("C", [1e6, 1e12, 1e24])
def test_w_stays_exact_under_a_huge_c(C):
    # The outer rows stay on the margin, whatever C ≥ 1 is.
    model = svm.fit([[0], [1], [2], [3]], [-1, 1, -1, 1], C)
    assert_allclose([*model.w, model.b], [2 / 3, -1], rtol=1e-14)
    assert_allclose(model.alpha, [C / 3 + 2 / 9, C, C, C / 3 + 2 / 9], rtol=1e-14)


def test_w_stays_exact_under_a_tiny_c():
    # The negative row nearest to the positive one takes all the weight, though barely needed.
    model = svm.fit([[0], [-5], [-1], [-3]], [1, -1, -1, -1], 1e-30)
    assert_allclose(model.w, 1e-30, rtol=1e-14)


def test_a_huge_c_leaves_no_gap_on_separable_data():
    X, _ = noisy(50)
    y = np.sign(X @ [1, 2, 3] + 0.1)
    model = svm.fit(X, y, 1e15, "rbf")
    assert (y * model.decision(X)).min() >= 1
    assert model.duality_gap < 1e-12


def test_an_unscaled_polynomial_kernel_is_solved_in_its_features(monkeypatch):
    # C is in effect infinite, so this is the cubic with the least hinge loss, whatever its scale.
    from scipy.optimize import linprog

    X, y = noisy(60, 2)
    calls = spy(monkeypatch, _solver.Solver, "_finish_with_features")
    model = svm.fit(1000 * X, y, 1e6, "polynomial", gamma=1)
    cubics = np.array([X[:, 0] ** i * X[:, 1] ** j for i in range(4) for j in range(4 - i)]).T
    least = linprog(
        np.r_[np.zeros(10), np.ones(60)],
        A_ub=-np.c_[y[:, None] * cubics, np.eye(60)],
        b_ub=-np.ones(60),
        bounds=[(None, None)] * 10 + [(0, None)] * 60,
    ).fun
    assert calls
    assert np.maximum(0, 1 - y * model.decision(1000 * X)).sum() == pytest.approx(least, rel=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_rounded_monomials_of_collinear_columns_add_no_direction(seed):
    X, y = noisy(50, 2, seed)
    x = X[:, :1] * 1.1e10
    # With the columns x and 2x, every product of two rows is five times that of x alone.
    both = svm.fit(np.c_[x, 2 * x], y, 1, "polynomial", gamma=1, coef0=0)
    alone = svm.fit(x, y, 1, "polynomial", gamma=5, coef0=0)
    assert_allclose(both.decision(np.c_[x, 2 * x]), alone.decision(x), atol=1e-9)


def test_monomials_are_the_kernels_features():
    X, _ = noisy(6)
    features = _rules.Monomials.of((1, 0.5, 1.0, 3), 3)(X)
    assert_allclose(features @ features.T + 1, gram(X, X, "polynomial"), atol=1e-13)


@pytest.fixture(params=[12, 1024], ids=["the free rows do not fit", "they fit"])
def capacity(request, monkeypatch):
    """Small parts, and under a tiny cache no larger ones than this."""
    monkeypatch.setattr(_parts, "MIN_CAPACITY", request.param)
    monkeypatch.setattr(_parts, "BREADTH", 1)
    monkeypatch.setattr(_parts, "NEWCOMERS", 8)
    monkeypatch.setattr(_smo, "SHRINK_FROM", 8)
    return request.param


@pytest.mark.parametrize("kernel", KERNELS)
def test_smo_alone_in_parts_with_shrinking(kernel, capacity, monkeypatch):
    monkeypatch.setattr(_solver.Solver, "_crawls", lambda *_: False)
    monkeypatch.setattr(_solver.Solver, "_patience", lambda _: np.inf)
    levels, parts = spy(monkeypatch, _smo, "descend"), spy(monkeypatch, _parts.Room, "gram")
    pivots = spy(monkeypatch, _solver, "pivots")
    X, y = noisy(400)
    model = svm.fit(X, y, 0.2, kernel, 0.5, cache_megabytes=1e-9)
    found = errors(model, gram(X, X, kernel), y, 0.2)
    assert max(found) < 1e-8
    assert_allclose([model.kkt_violation, model.duality_gap], found, atol=1e-12)
    assert not pivots
    assert len({part.beta.size for part, *_ in levels}) > 2
    assert max(part.beta.size for _, part in parts) <= min(capacity, 100)


@pytest.mark.parametrize("kernel", KERNELS)
def test_smo_keeps_true_residuals_from_a_warm_start(kernel, monkeypatch):
    monkeypatch.setattr(_solver.Solver, "_crawls", lambda *_: False)
    X, y = noisy(400)
    X += 0.5
    start, descend = y * svm.fit(X, y, 0.1, kernel, 0.5).alpha, _solver.Solver._descend
    monkeypatch.setattr(_solver.Solver, "solve", lambda solver: descend(solver, start, np.inf))
    model = svm.fit(X, y, 0.2, kernel, 0.5, tolerance=1e-4)
    found = errors(model, gram(X, X, kernel), y, 0.2)
    assert_allclose([model.kkt_violation, model.duality_gap], found, atol=1e-11)


@pytest.mark.parametrize("kernel", KERNELS)
def test_pivots_alone_in_parts(kernel, capacity, monkeypatch):
    monkeypatch.setattr(_smo, "descend", lambda *_: iter(()))
    monkeypatch.setattr(_solver, "CHEAP_FACTORISATION", 0)
    parts = spy(monkeypatch, _parts.Room, "gram")
    X, y = noisy(100)
    model = svm.fit(X, y, 0.5, kernel, 0.5, cache_megabytes=1e-9)
    assert max(errors(model, gram(X, X, kernel), y, 0.5)) < 1e-10
    assert len(parts) > 3


def test_pivots_alone_on_features_in_small_slices(monkeypatch):
    monkeypatch.setattr(_smo, "descend", lambda *_: iter(()))
    monkeypatch.setattr("mlcanon.reference.svm._feature_space.SLICE", 1)
    X, y = noisy(150)
    assert max(errors(svm.fit(X, y, 30), X @ X.T, y, 30)) < 1e-10


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("seed", range(3))
def test_any_choice_of_a_part_leads_to_the_same_optimum(kernel, seed, monkeypatch):
    random = np.random.default_rng(seed)

    def any_rows(_, part):
        return np.flatnonzero(random.random(part.beta.size) < random.random())

    monkeypatch.setattr(_parts.Room, "_promising", any_rows)
    X, y = noisy(60)
    assert max(errors(svm.fit(X, y, 3, kernel, 0.5), gram(X, X, kernel), y, 3)) < 1e-8


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("n", [60, 310])
def test_any_steps_of_smo_lead_to_the_same_optimum(kernel, n, monkeypatch):
    random = np.random.default_rng(0)

    def any_step(gram, *_):
        return *random.integers(len(gram), size=2), random.normal(8, 4), random.random() < 0.5

    monkeypatch.setattr(_smo, "_steps", getattr(_smo._steps, "py_func", _smo._steps))
    monkeypatch.setattr(_smo, "_proposal", any_step)
    monkeypatch.setattr(_solver.Solver, "_patience", lambda _: np.inf)
    X, y = noisy(n)
    assert max(errors(svm.fit(X, y, 3, kernel, 0.5), gram(X, X, kernel), y, 3)) < 1e-8


@pytest.mark.parametrize("kernel", KERNELS)
def test_decision_in_blocks(kernel, monkeypatch):
    X, y = noisy(40)
    model, query = svm.fit(X, y, 1, kernel, 0.5), noisy(4500, seed=1)[0]
    monkeypatch.setattr(threads, "BLOCK_WORK", 1000)
    monkeypatch.setattr(_rules, "BLOCK_SIZE", 100)
    decision = model.decision(query)
    assert_allclose(decision, gram(query, X, kernel) @ (model.alpha * y) + model.b, atol=1e-11)
    assert model.decision(query[-1:]) == decision[-1]


def test_stopping_short_warns_and_reports_truly():
    X, y = noisy(100)
    with pytest.warns(ConvergenceWarning, match="max_iterations=30") as caught:
        model = svm.fit(X, y, 5, "rbf", 0.5, max_iterations=30)
    assert caught[0].filename == __file__
    assert (model.converged, model.iterations) == (False, 30)
    assert_allclose(
        [model.kkt_violation, model.duality_gap], errors(model, gram(X, X, "rbf"), y, 5)
    )


def test_rounding_that_defeats_the_tolerance_warns():
    X, y = noisy(60, 2)
    with pytest.warns(ConvergenceWarning, match="rounding"):
        assert not svm.fit(X, y, 1e12, "rbf", 0.01).converged


def test_progress_goes_to_standard_error(capsys):
    svm.fit(*noisy(30))
    assert capsys.readouterr() == ("", "")
    svm.fit(*noisy(30), progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert "svm.fit" in err
    assert "duality gap" in err


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_model_is_frozen_and_independent(kernel):
    X, y = noisy(30)
    query = X.copy()
    model = svm.fit(X, y, kernel=kernel)
    assert_array_equal(X, query)
    before = model.decision(query)
    X[:] = 0
    for copy in model, pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.decision(query), before)
        assert not copy.alpha.flags.writeable
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.b = 0
    if kernel == "linear":
        assert not model.w.flags.writeable
    else:
        with pytest.raises(AttributeError, match="only for the linear kernel"):
            _ = model.w


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [0, 1]}, "y must hold only -1 and"),
        ({"y": [1, 1]}, "y must hold both"),
        ({"y": [1]}, "y must have shape"),
        ({"X": [[0], [np.inf]]}, "X must be finite"),
        ({"X": [[0], [1e200]]}, "overflows float64"),
        ({"X": [[0], [1e200]], "kernel": "rbf"}, "default gamma"),
        ({"kernel": "polynomial", "degree": 10**6}, "overflows float64"),
        ({"C": 0}, "C must be above 0"),
        ({"C": 1e300, "sample_weight": [1e300, 1]}, "sample_weight must be finite"),
        ({"kernel": "poly"}, "kernel must be one of"),
        ({"gamma": -1}, "gamma must be above 0"),
        ({"sample_weight": [1, 0]}, r"leave class \+1 some weight"),
        ({"sample_weight": [1, -1]}, "sample_weight must not be negative"),
        ({"tolerance": 0}, "tolerance must be above 0"),
        ({"cache_megabytes": 0}, "cache_megabytes must be above 0"),
        ({"max_iterations": 0}, "max_iterations must be at least 1"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        svm.fit(**{"X": [[0], [1]], "y": [-1, 1], **change})


def test_bad_query():
    model = svm.fit([[0], [1]], [-1, 1], kernel="polynomial")
    with pytest.raises(ValueError, match="query must have shape"):
        model.decision([[1, 2]])
    with pytest.raises(ValueError, match="query is too large"):
        model.labels([[1e200]])


def test_a_tenth_of_the_breast_cancer_rows_without_weight_is_as_without_them():
    """scikit-learn 1.9.1 goes wrong with a precomputed kernel, unless the rows are left out."""
    X, classes = load_breast_cancer(return_X_y=True)
    X, y, kept = (X - X.mean(axis=0)) / X.std(axis=0), 2 * classes - 1, np.arange(len(X)) % 10 > 0
    model = svm.fit(X, y, kernel="rbf", gamma=1 / 30, sample_weight=1.0 * kept)
    cross = rbf(X, X[kept], 1 / 30)
    peer = SVC(kernel="precomputed", tol=1e-6).fit(cross[kept], y[kept])
    assert_allclose(model.decision(X), peer.decision_function(cross), atol=1e-4)
    assert_array_equal(model.labels(X), peer.predict(cross))
