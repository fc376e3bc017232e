"""Logistic regression in the reference: hand-derived values, the tails, and separation."""

import math
import pickle

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.families.linear.penalised import has_minimum
from mlcanon.reference import ConvergenceWarning, logistic
from mlcanon.reference._core import memory, threads
from mlcanon.reference._shared.linear import cholesky as _cholesky
from mlcanon.reference.logistic import _fit, _guess, _newton
from support.logistic import newton

LN3 = math.log(3)
# Class 1 has a quarter of the rows at x = 0 and three quarters at x = 1.
X8, Y8 = np.repeat([[0.0], [1.0]], 4, axis=0), [0, 0, 0, 1, 0, 1, 1, 1]


def parameters(model):
    return np.append(model.intercept, model.coef)


def close(right, rel=1e-14):
    return pytest.approx(right, rel=rel, abs=0)


def test_the_formulas_by_hand():
    X, y, beta = [[1], [-2]], [1, 1], [LN3]  # the probabilities are 3/4 and 1/10
    assert logistic.sigmoid([0, LN3]) == close([0.5, 0.75])
    assert logistic.probability(X, beta) == close([0.75, 0.1])
    assert logistic.cost(X, y, beta) == close(math.log(40 / 3) / 2)
    assert logistic.gradient(X, y, beta) == close([0.775])
    assert logistic.descent_step(X, y, beta, 2) == close([LN3 - 1.55])


@pytest.mark.parametrize("z", [40, 700])
@pytest.mark.parametrize("y", [0, 1])
def test_the_tails_keep_their_digits(z, y):
    sign, small = 2 * y - 1, math.exp(-z)
    assert logistic.sigmoid([-z, z]) == close([small, 1])
    assert logistic.cost([[sign]], [y], [z]) == close(small)
    assert logistic.gradient([[sign]], [y], [z]) == close([-small])
    assert logistic.cost([[sign], [sign]], [y, y], [-z * 1e305 / 7]) == close(z * 1e305 / 7)


@pytest.mark.parametrize(("unit", "shift"), [(1, 0), (2.0**-600, 0), (2.0**600, 0), (1, 1e15)])
def test_maximum_likelihood_gives_the_shares(unit, shift):
    X = X8 * unit + shift
    model = logistic.fit(X, Y8, 0)
    assert model.converged
    assert parameters(model) == close([-LN3 - 2 * LN3 * shift, 2 * LN3 / unit], 1e-11)
    assert model.probabilities(X[3:5]) == pytest.approx(np.array([[3, 1], [1, 3]]) / 4, 1e-11)
    assert model.labels(X[3:5]).tolist() == [0, 1]


@pytest.mark.parametrize("slope", [1e-8, 1, 30, 600])
def test_the_penalty_holds_separable_classes_at_any_depth(slope):
    """For x = ∓1 the gradient is l2·w − 2σ(−w)."""
    model = logistic.fit([[-1], [1]], [0, 1], 2 / (1 + math.exp(slope)) / slope)
    assert model.coef == close([slope], 1e-11)
    assert model.probabilities([[1]])[0, 0] == close(1 / (1 + math.exp(slope)), 1e-8)


def test_weights_count_like_copies_however_uneven():
    X, y = [[0], [0], [1], [1], [1e300]], [0, 1, 0, 1, 0]
    assert parameters(logistic.fit(X, y, 0, [3, 1, 1, 3, 0])) == close([-LN3, 2 * LN3], 1e-11)
    uneven = logistic.fit(X, y, 0, [1, 1e-30, 1e-20, 1e-10, 0])
    assert parameters(uneven) == close([-30 * math.log(10), 40 * math.log(10)], 1e-11)


@pytest.mark.parametrize("l2", [0, 1e-20, 1e-60])
def test_equal_columns_share_equally(l2):
    model = logistic.fit(np.hstack([X8, X8, np.full((8, 1), 5)]), Y8, l2)
    assert parameters(model) == pytest.approx([-LN3, LN3, LN3, 0], abs=1e-9)


def test_a_far_outlier_on_its_own_side_changes_nothing():
    model = logistic.fit(np.vstack([X8, [[1e12]]]), [*Y8, 1], 0)
    assert parameters(model) == close([-LN3, 2 * LN3], 1e-11)


@pytest.mark.parametrize(
    ("X", "y", "weights", "words"),
    [
        ([[0], [1]], [0, 1], None, "a plane separates"),
        ([[-1], [0], [1e-12], [1]], [0, 0, 1, 1], None, "separa"),
        ([[0], [1], [2]], [0, 1, 0], [1, 1, 0], "a plane separates"),
        ([[0], [1], [1], [2]], [0, 0, 1, 1], None, "quasi-separable: a plane has 2 of the 4"),
        ([[0, 0], [1, 1], [2, 2], [0, 1]], [0, 1, 0, 1], None, "has 1 of the 4"),
    ],
)
def test_separable_classes_have_no_optimum(X, y, weights, words):
    with pytest.raises(ValueError, match=f"no optimum exists with l2=0.*{words}"):
        logistic.fit(X, y, 0, weights)


def test_the_least_overlap_has_an_optimum():
    """By symmetry the slope solves σ(−w) = gap·σ(gap·w), so e⁻ʷ is about gap/2."""
    gap = 1e-14
    model = logistic.fit([[-1], [-gap], [gap], [1]], [0, 1, 0, 1], 0)
    assert model.coef == close([math.log(2 / gap)], 1e-3)


def test_separation_is_found_just_where_exact_arithmetic_finds_it():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(150):
        n, d = rng.integers(3, 14), rng.integers(1, 5)
        X = (rng.integers(-2, 3, (n, d)) + 2.0**20) * 2.0 ** rng.integers(-30, 30, d)
        y = np.append([0, 1], rng.integers(0, 2, n - 2))
        if has_minimum({"X": X, "y": y, "l2": 0}, rising=y == 1, falling=y == 0):
            assert logistic.fit(X, y, 0).converged
            seen.add("overlap")
        else:
            with pytest.raises(ValueError, match="no optimum") as caught:
                logistic.fit(X, y, 0)
            seen.add("quasi" in str(caught.value))
    assert seen == {"overlap", True, False}


def test_a_rare_indicator_among_very_uneven_weights():
    """Its rows' pull soon lies far below the rounding of the others' scores."""
    rng = np.random.default_rng(0)
    for _ in range(40):
        X = np.column_stack([rng.normal(size=(40, 4)), np.arange(40) < 3])
        y = (X @ rng.normal(size=5) > rng.logistic(size=40)).astype(int)
        y[:4], weights = [0, 0, 0, 1], 10 ** rng.uniform(-8, 0, 40)
        with pytest.raises(ValueError, match="no optimum"):
            logistic.fit(X, y, 0, weights)


def large(n=2000):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n, 4)) + 50
    return X, (X[:, 0] - X[:, 1] > rng.logistic(size=n)).astype(int), rng.uniform(0, 2, n)


@pytest.fixture
def shortcuts(monkeypatch):
    """Takes the road of large data, and lists whether each guess was confirmed."""
    monkeypatch.setattr(_guess, "_STARTING_ROWS", 8)
    monkeypatch.setattr(_guess, "_SAMPLED", 1)
    monkeypatch.setattr(_newton, "_LARGE", 0)
    monkeypatch.setattr(_newton, "_COSTLY", 0)
    monkeypatch.setattr(threads, "BLOCK_WORK", 20_000)
    outcomes = []

    def guess(*arguments):
        found = _guess.guess(*arguments)
        outcomes.append(found[2])
        return found

    monkeypatch.setattr(_fit, "guess", guess)
    return outcomes


def verdict(model, X, y, l2, weights):
    inputs = {"X": X, "y": y, "l2": l2, "sample_weight": weights, "query": X[:5]}
    answer = {"coef": model.coef, "intercept": model.intercept}
    answer |= {"probabilities": model.probabilities(X[:5]), "labels": model.labels(X[:5])}
    return judge("logistic.fit", inputs, answer).verdict


@pytest.mark.parametrize(
    ("n", "l2", "starting_rows"),
    [(30, 1, 8), (101, 1, 8), (102, 50, 8), (515, 1, 8), (400, 0, 2)],
    ids=["all rows steer", "diagonal", "strong penalty", "a sample steers", "a sample starts"],
)
def test_a_confirmed_guess_meets_the_specification(n, l2, starting_rows, shortcuts, monkeypatch):
    monkeypatch.setattr(_guess, "_STARTING_ROWS", starting_rows)
    X, y, weights = large(n)
    X = X[:, :3] + 1e6
    model = logistic.fit(X, y, l2, weights)
    assert [outcome is not None for outcome in shortcuts] == [True]
    assert (model.converged, verdict(model, X, y, l2, weights)) == (True, "pass")


@pytest.mark.parametrize("tolerance", [1e-2, 1e-5, 1e-9])
@pytest.mark.parametrize("n", [101, 2000])
def test_a_confirmed_guess_is_as_near_as_it_says(n, tolerance, shortcuts):
    X, y, weights = large(n)
    model = logistic.fit(X, y, 1, weights, tolerance=tolerance)
    assert shortcuts[0] is not None
    right, scores = newton(X - 50, y, 1, X - 50, weights), model.decision(X)
    errors = scores - (X - 50) @ right["coef"] - right["intercept"]
    assert np.abs(errors / (1 + np.abs(scores))).max() <= model.last_change <= tolerance


@pytest.mark.usefixtures("shortcuts")
def test_a_guess_that_has_missed_a_faint_direction_is_not_taken():
    """Only the difference of two columns tells the classes apart, and its pull is tiny."""
    X, y, weights = large(101)
    X = np.column_stack([X[:, 2], X[:, 2] + 1e-4 * (X[:, 0] - X[:, 1])])
    model = logistic.fit(X, y, 1e-12, weights, tolerance=1e-3)
    assert model.coef[1] == close(logistic.fit(X, y, 1e-12, weights).coef[1], 1e-3)
    assert model.coef[1] > 5000


@pytest.mark.parametrize("l2", [0, 1])
def test_a_hessian_by_qr_meets_the_specification(l2, monkeypatch):
    monkeypatch.setattr(_cholesky, "_CONTRACTION", 0)
    X, y, weights = large(40)
    assert verdict(logistic.fit(X, y, l2, weights), X, y, l2, weights) == "pass"


@pytest.mark.usefixtures("shortcuts")
@pytest.mark.parametrize("unit", [2.0**-1000, 2.0**1000])
def test_large_data_may_have_any_unit(unit):
    X, y, _ = large()
    assert logistic.fit(X * unit, y, 0).coef * unit == close(logistic.fit(X, y, 0).coef, 1e-9)


@pytest.mark.usefixtures("shortcuts")
def test_a_sample_does_not_keep_a_column_that_all_the_rows_drop(monkeypatch):
    monkeypatch.setattr(_guess, "_STARTING_ROWS", 2)
    X, y, _ = large()
    X = np.column_stack([X[:, 0] - 50, X[:, 0] - 50 + 2e-14 * (X[:, 2] - 50)])
    first, second = logistic.fit(X, y, 0).coef
    assert first == close(second, 1e-9)


@pytest.mark.usefixtures("shortcuts")
def test_the_steps_of_a_guess_count_toward_the_limit():
    X, y, _ = large(101)
    with pytest.warns(ConvergenceWarning, match="after 2 steps"):
        assert logistic.fit(X, y, max_iterations=2).iterations == 2
    assert logistic.fit(X, y, tolerance=1e-14).converged


def test_a_hessian_that_cannot_fit_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 1e6)
    with pytest.raises(MemoryError, match=r"logistic\.fit needs .* 1,000 features"):
        logistic.fit(np.eye(1000), np.arange(1000) % 2)


@pytest.mark.usefixtures("shortcuts")
@pytest.mark.parametrize("l2", [0, 2])
@pytest.mark.parametrize("trouble", ["none", "collinear", "rare column", "outlier", "rare class"])
def test_the_shortcuts_for_large_data_reach_the_same_optimum(trouble, l2):
    X, y, weights = large()
    if trouble == "collinear":
        X[:, 3] = X[:, 2] + 1e-6 * (X[:, 3] - 50)
    elif trouble == "rare column":
        X[:, 3], y[1:3] = np.isin(np.arange(len(X)), [1, 2]), [0, 1]
    elif trouble == "outlier":
        X[1, 0], y[1] = 500, 0
    elif trouble == "rare class":
        y = np.isin(np.arange(len(X)), [1, 2, 3]).astype(int)
    plain = newton(X, y, l2, X, weights)["probabilities"]
    assert logistic.fit(X, y, l2, weights).probabilities(X) == pytest.approx(plain, abs=1e-8)


@pytest.mark.usefixtures("shortcuts")
def test_one_row_of_many_can_leave_no_optimum():
    X, y, _ = large()
    X[:, 3] = np.arange(len(X)) == 7
    with pytest.raises(ValueError, match="has 1 of the 2000 rows"):
        logistic.fit(X, y, 0)


def test_the_heart_disease_data(published_data):
    """Hastie, Tibshirani and Friedman, 2nd edition, Table 4.2."""
    table = np.loadtxt(published_data / "SAheart.csv", str, delimiter=",", skiprows=1)
    table[:, 5] = np.where(table[:, 5] == "Present", "1", "0")
    table = table.astype(float)
    model = logistic.fit(table[:, [1, 2, 3, 5, 7, 8, 9]], table[:, 10], 0)
    printed = [-4.130, 0.006, 0.080, 0.185, 0.939, -0.035, 0.001, 0.043]
    assert parameters(model) == pytest.approx(printed, abs=5e-4)


def test_a_fit_that_stops_short_says_so(capsys):
    with pytest.warns(ConvergenceWarning, match="raise max_iterations"):
        model = logistic.fit(X8, Y8, max_iterations=1, progress=True)
    assert (model.converged, model.iterations, model.last_change > 0.1) == (False, 1, True)
    assert "logistic.fit: 1" in capsys.readouterr().err


def test_a_penalty_too_small_to_see_is_reported():
    with pytest.warns(ConvergenceWarning):
        logistic.fit([[0, 0], [1, 1], [2, 2], [0, 1]], [0, 1, 0, 1], 1e-100)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: logistic.fit([[0], [1]], [-1, 1]), "y must hold only 0 and 1"),
        (lambda: logistic.fit([[0], [1]], [1, 1]), "both classes"),
        (lambda: logistic.fit([[0], [1]], [0, 1], 1, [1, 0]), "leave class 1 some weight"),
        (lambda: logistic.fit([[0], [1]], [0, 1], -1), "l2 must be at least 0"),
        (lambda: logistic.fit([[0], [np.nan]], [0, 1]), "X must be finite"),
        (lambda: logistic.fit(X8, Y8).labels([[1, 2]]), "query must have shape"),
        (lambda: logistic.cost([[1]], [0.5], [1]), "y must hold only 0 and 1"),
        (lambda: logistic.probability([[1e200]], [1e200]), "overflows"),
        (lambda: logistic.sigmoid([np.inf]), "z must be finite"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_a_model_is_frozen_and_a_tie_goes_to_class_0():
    X = np.ones((2, 1))
    model = pickle.loads(pickle.dumps(logistic.fit(X, [1, 0])))
    assert X.tolist() == [[1], [1]]
    assert not model.coef.flags.writeable
    assert (model.decision(X).tolist(), model.labels(X).tolist()) == ([0, 0], [0, 0])
