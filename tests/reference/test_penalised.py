"""The penalised linear models: worked values, optimality at real sizes, limits and bad input."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from mlcanon.conformance.families.linear.penalised import has_minimum
from mlcanon.reference import ConvergenceWarning, glm, linear, logistic, svm
from support.planes import FITS, plane, table, targets, violation

pytestmark = pytest.mark.filterwarnings("error")
every_fit = pytest.mark.parametrize("name", FITS)
ITERATIVE = [name for name in FITS if name not in ("linear.fit", "linear.fit_ridge")]


def test_the_lasso_shrinks_orthogonal_columns_one_by_one():
    X = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    y = 7 + X @ [3, -2, 0.25]  # so Xᵀy = 12, −8, 1, and each column's square is 4
    assert linear.fit_elastic_net(X, y, l1=4).coef.tolist() == [2, -1, 0]
    assert_allclose(linear.fit_elastic_net(X, y, l1=4, l2=4).coef, [1, -0.5, 0], rtol=1e-15)
    assert linear.fit_elastic_net(X, y, l1=4, positive=True).coef.tolist() == [2, 0, 0]
    nothing = linear.fit_elastic_net(X, y, l1=12)
    assert (nothing.coef.tolist(), nothing.intercept) == ([0, 0, 0], 7)
    assert not linear.fit_elastic_net(X, y, l1=12, fit_intercept=False).predictions(X).any()


def test_the_lasso_uses_the_cheapest_of_parallel_columns_and_one_of_equal_ones():
    x = np.array([-1.0, 0, 1])
    assert_allclose(linear.fit_elastic_net(np.c_[x, -2 * x], 3 * x, 2).coef, [0, -1.25])
    assert_allclose(sorted(linear.fit_elastic_net(np.c_[x, x], 3 * x, 2).coef), [0, 2])


@pytest.mark.parametrize("power", [1, 1.3, 2])
def test_a_glm_gives_each_group_its_mean(power):
    model = glm.fit([[0], [0], [1], [1]], [1, 3, 2, 14], power)
    assert_allclose(model.predictions([[0], [1]]), [2, 8], rtol=1e-14)
    assert model.deviance == pytest.approx(glm.deviance([1, 3, 2, 14], [2, 2, 8, 8], power))


def test_the_deviance_is_continuous_at_both_ends_of_the_powers():
    assert glm.deviance([2, 0], [1, 3], 1) == pytest.approx(4 * np.log(2) - 2 + 6, rel=1e-15)
    assert glm.deviance([2, 0], [1, 3], 1 + 1e-13) == pytest.approx(4 * np.log(2) + 4, rel=1e-12)
    assert glm.deviance([2], [1], 2 - 1e-13) == pytest.approx(2 - 2 * np.log(2), rel=1e-12)


def test_the_squared_hinge_by_hand():
    # The row at 9 is beyond the margin, which leaves ½w² + 2C(1 − w)².
    model = svm.fit_squared_hinge([[-1], [1], [9]], [-1, 1, 1], C=0.75)
    assert_allclose([*model.w, model.b], [0.75, 0], atol=1e-15)
    assert model.labels([[-2], [2]]).tolist() == [-1, 1]


def test_balanced_classes_count_weights_and_not_rows():
    X, y, weights = np.zeros((4, 1)), [0, 1, 2, 2], [1, 4, 2, 1]
    assert_allclose(
        logistic.fit_multinomial(X, y, 1, 0, weights).probabilities(X)[0] * 8, [1, 4, 3]
    )
    model = logistic.fit_multinomial(X, y, 1, 0, weights, "balanced")
    assert_allclose(model.intercept, 0, atol=1e-15)
    two = logistic.fit(X, [0, 1, 1, 1], 1, weights, class_weight="balanced")
    assert two.intercept == pytest.approx(0, abs=1e-15)


def test_six_ordered_classes_on_one_feature():
    """One against the rest gets two thirds of them right."""
    x = np.sort(np.random.default_rng(0).normal(size=(600, 1)), axis=0)
    y = np.arange(600) // 100
    assert np.mean(logistic.fit_multinomial(x, y).labels(x) == y) > 0.95


@every_fit
@pytest.mark.parametrize(("n", "d"), [(400, 40), (20, 160)])
@pytest.mark.parametrize("trouble", ["none", "scales", "correlated"])
def test_the_subgradient_conditions_hold_beyond_the_suites_sizes(name, n, d, trouble):
    X = table(n, d, scales=1e5 if trouble == "scales" else 1)
    X = X + 30 * X[:, :1] if trouble == "correlated" else X
    y = targets(name, X)
    assert violation(name, X, y, FITS[name](X, y)) < 1e-9


@every_fit
def test_offsets_change_no_coefficient(name):
    X = np.round(8 * table(40, 3)) / 8
    y = targets(name, X)
    assert_allclose(plane(FITS[name](X + 2.0**40, y))[0], plane(FITS[name](X, y))[0], atol=1e-13)


@pytest.mark.parametrize("name", ITERATIVE)
def test_wide_data_need_no_square_of_their_width(name):
    X = np.random.default_rng(0).normal(size=(20, 8000))
    y = targets(name, X)
    FITS[name](X[:, :200], y)  # compiling takes memory too
    tracemalloc.start()
    model = FITS[name](X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * X.nbytes
    assert violation(name, X, y, model) < 1e-9


def test_a_nearly_hard_margin_takes_few_steps():
    X = table(300, 600, scales=1e5)
    y = targets("svm.fit_squared_hinge", X)
    model = svm.fit_squared_hinge(X, y, max_iterations=120)
    assert violation("svm.fit_squared_hinge", X, y, model) < 1e-9


@pytest.mark.parametrize("ones", [0, 1])
def test_a_glm_finds_no_optimum_just_where_exact_arithmetic_finds_none(ones):
    random, seen = np.random.default_rng(ones), set()
    for _ in range(40):
        n, d = random.integers(3, 9), random.integers(1, 4)
        X = random.integers(-2, 3, (n, d)) * 2.0 ** random.integers(-30, 30, d)
        y = np.append(2, random.integers(-3, 3, n - 1).clip(min=0))
        exists = has_minimum({"X": X, "l2": 0, "fit_intercept": ones}, y < 0, y == 0)
        seen.add(exists)
        if exists:
            assert glm.fit(X, y, fit_intercept=ones).converged
        else:
            with pytest.raises(ValueError, match=r"no optimum .* rows with y = 0 can fall"):
                glm.fit(X, y, fit_intercept=ones)
    assert seen == {True, False}


def test_a_plane_through_the_origin_may_separate_the_classes():
    with pytest.raises(ValueError, match="a plane separates the classes"):
        logistic.fit([[-1], [2]], [0, 1], 0, fit_intercept=False)
    assert logistic.fit([[1], [2]], [0, 1], 0, fit_intercept=False).converged


@pytest.mark.parametrize("name", ["linear.fit_elastic_net", "glm.fit"])
def test_a_row_of_fill_values_is_refused(name):
    X = table(50, 3)
    y = targets(name, X)
    X[7] = 1e20
    with pytest.raises(ValueError, match="a row of X lies so far from the others"):
        FITS[name](X, y)


def bells(count):
    """Each column falls from 1 to below 1e-40."""
    return np.exp(-(((np.linspace(0, 1, 120)[:, None] - np.linspace(0, 1, count)) / 0.05) ** 2))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("count", [20, 150])
@pytest.mark.parametrize("name", ["linear.fit_elastic_net lasso", "logistic.fit lasso"])
def test_bell_shaped_features_are_not_taken_for_far_rows(name, count, form):
    X = bells(count)
    y = targets(name, X)
    assert violation(name, X, y, FITS[name](form(X), y)) < 1e-12


def test_bell_shaped_features_need_no_penalty_if_they_are_independent():
    X, coef = bells(20), np.arange(20) % 3
    model = linear.fit_elastic_net(X, X @ coef, l1=0, positive=True)
    assert_allclose(model.coef, coef, atol=1e-12)


def test_weights_that_fade_to_nothing_are_not_taken_for_heavy_rows():
    X, weights = table(300, 4), np.exp(-(np.arange(300) ** 2) / 200)
    y = targets("linear.fit", X)
    whole, near = (linear.fit_elastic_net(X[:n], y[:n], 0.1, 0, weights[:n]) for n in (300, 100))
    assert_allclose(whole.coef, near.coef, atol=1e-14)


@pytest.mark.parametrize("name", ITERATIVE)
def test_a_fit_that_stops_short_says_so(name, capsys):
    X, call = table(60, 5), name.split()[0]
    with pytest.warns(ConvergenceWarning, match=f"{call} stopped after 1 steps.*max_iterations"):
        model = FITS[name](X, targets(name, X), max_iterations=1, progress=True)
    assert (model.converged, model.iterations) == (False, 1)
    assert capsys.readouterr().err.startswith(f"{call}: 1")


def test_a_penalty_too_small_to_see_is_reported():
    with pytest.warns(ConvergenceWarning, match="flat to within rounding"):
        linear.fit_elastic_net([[0.1, 0.3], [0.5, 1.5], [2, 6]], [1, 2, 4], 0, 1e-60)


@every_fit
def test_a_model_is_frozen_and_pickles(name):
    X = table(30, 3)
    model = FITS[name](X, targets(name, X))
    again = pickle.loads(pickle.dumps(model))
    assert plane(again)[0].tolist() == plane(model)[0].tolist()
    assert not plane(again)[0].flags.writeable


X3, NAN = [[0], [1], [3]], [[0], [np.nan], [3]]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: linear.fit(X3, [0, 1, 1], fit_intercept=2), "fit_intercept must be at most 1"),
        (lambda: linear.fit_elastic_net(X3, [0, 1, 1], -1), "l1 must be at least 0"),
        (lambda: linear.fit_elastic_net(X3, [0, 1, 1], 1, np.nan), "l2 must be finite"),
        (lambda: linear.fit_elastic_net(X3, [0, 1], 1), "y must have shape"),
        (lambda: linear.fit_elastic_net(NAN, [0, 1, 1], 1), "X must be finite"),
        (lambda: linear.fit_elastic_net(NAN, [0, 1, 1], 1, 0, [1, 0, 1]), "X must be finite"),
        (lambda: linear.fit_elastic_net(X3, [0, 1, 1], 1, positive="yes"), "positive must hold"),
        (lambda: linear.fit_elastic_net(X3, [0, 1, 1], 1, tolerance=-1), "tolerance must be"),
        (lambda: logistic.fit(X3, [0, 1, 1], l1=-1), "l1 must be at least 0"),
        (lambda: logistic.fit(X3, [0, 1, 1], class_weight=None), "class_weight must be one of"),
        (lambda: logistic.fit_multinomial(X3, [0, 0, 0]), "y must hold two classes"),
        (lambda: logistic.fit_multinomial(X3, [0, 2, 2]), "y must hold every class"),
        (lambda: logistic.fit_multinomial(X3, [0, 1, 2], 0), "l2 must be above 0"),
        (lambda: logistic.fit_multinomial(X3, [0, 1, 2], 1, 0, [1, 0, 1]), "leave class 1 some"),
        (lambda: logistic.fit_multinomial(X3, [0, 1, 2]).labels(NAN), "query must be finite"),
        (lambda: logistic.fit_multinomial(X3, [0, 1, 2]).labels([[1, 2]]), "query must have shape"),
        (lambda: glm.fit(X3, [1, 2, 3], 2.5), "power must be at most 2"),
        (lambda: glm.fit(X3, [1, -2, 3]), "y must not be negative"),
        (lambda: glm.fit(X3, [1, 0, 3], 2), "y must be above 0 at power 2"),
        (lambda: glm.fit(X3, [1, 0, 0], sample_weight=[0, 1, 1]), "y must be above 0 in some"),
        (lambda: glm.fit(X3, [1, 2, 3], exposure=[1, 0, 1]), "exposure must be above 0"),
        (lambda: glm.fit(X3, [1, 2, 3]).predictions([[1e9]]), "a row of query is too far"),
        (lambda: glm.deviance([1, 2], [1, 0]), "predicted must be above 0"),
        (lambda: svm.fit_squared_hinge(X3, [0, 1, 1]), r"y must hold only -1 and \+1"),
        (lambda: svm.fit_squared_hinge(X3, [1, 1, 1]), "y must hold both"),
        (lambda: svm.fit_squared_hinge(X3, [-1, 1, 1], 0), "C must be above 0"),
        (lambda: svm.fit_squared_hinge(X3, [-1, 1, 1], 1, [0, 1, 1]), "leave class -1 some"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_lasso_may_leave_out_every_float32_column(form):
    model = linear.fit_elastic_net(form(np.float32([[0.1], [0.2]])), [0, 1], 1)
    assert (model.coef.tolist(), model.intercept) == ([0], 0.5)
