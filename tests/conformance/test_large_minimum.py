"""Convex minima on a user's own large data, against closed forms and the exact judge."""

import numpy as np
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression

from mlcanon.conformance import UsageError, judge
from support.linear import by_svd
from support.penalised import elastic_net, logistic


def untidy_table(rows=3000):
    """Unix times, every level of a category, a constant, a copy, and whole numbers."""
    random = np.random.default_rng(0)
    x, level = random.normal(size=rows), random.integers(3, size=rows)
    times, counts = 1.7e9 + random.integers(10**7, size=rows), random.poisson(2, rows)
    X = np.column_stack([x, times, np.eye(3)[level], np.full(rows, 7), -x, counts])
    return X, x + level - counts / 2 + (times - 1.7e9) / 1e7 + random.logistic(size=rows)


def test_a_column_of_unix_times_costs_scikit_learn_its_fit():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    X = np.c_[X, 1.7e9 + 86_400 * np.random.default_rng(0).permutation(len(y))]
    model, right = LinearRegression().fit(X, y), by_svd(X, y, X)
    answer = {"coef": model.coef_, "intercept": model.intercept_}
    (finding,) = judge("linear.fit", {"X": X, "y": y}, answer).findings
    best = 1 - np.var(y - right["predictions"]) / np.var(y)
    assert finding.verdict == "wrong"
    assert f"R² is {model.score(X, y):.4f}, and could be {best:.4f}." in finding.diagnosis
    assert judge("linear.fit", {"X": X, "y": y}, right).verdict == "pass"


@pytest.mark.parametrize("keep", [("coef", "intercept"), ("coef",), ("predictions",)])
@pytest.mark.parametrize(("id", "l1"), [("linear.fit", None), ("linear.fit_elastic_net", 30.0)])
def test_an_untidy_table_gets_a_verdict(id, l1, keep):
    X, y = untidy_table()
    settings = {"l1": l1, "l2": 0.0} if l1 else {}

    def verdict(targets):
        answer = (elastic_net if l1 else by_svd)(X, targets, query=X, **settings)
        return judge(id, {"X": X, "y": y, **settings}, {one: answer[one] for one in keep}).verdict

    assert verdict(y) == "pass"
    assert verdict(y + X[:, -1]) == "wrong"


def test_the_excess_of_a_logistic_fit_is_that_of_its_objective():
    """Without features that vary, the best intercept is the log-odds: here ln 3."""
    inputs = {"X": np.ones((4000, 1)), "y": np.arange(4000) % 4 > 0, "l2": 1.0}
    (finding,) = judge("logistic.fit", inputs, {"coef": [0.0], "intercept": 0.0}).findings
    excess = 4000 * np.log(2) + 3000 * np.log(3 / 4) + 1000 * np.log(1 / 4)
    assert f"above its minimum by {excess:.3g}," in finding.diagnosis
    assert finding.expected == pytest.approx([np.log(3), 0], abs=1e-3)


@pytest.mark.parametrize("coef", [1e55, 1e300])
@pytest.mark.parametrize(
    ("id", "settings"),
    [("linear.fit_ridge", {}), ("logistic.fit", {}), ("glm.fit", {"power": 1.5})],
)
def test_a_solver_that_has_diverged_is_wrong(id, settings, coef):
    X, y = untidy_table(300)
    inputs = {"X": X, "y": (y > 0) * 1, "l2": 1.0, **settings}
    assert judge(id, inputs, {"coef": np.full(8, coef), "intercept": 0.0}).verdict == "wrong"


def test_a_rare_category_of_one_class_leaves_no_minimum():
    X, y = untidy_table()
    inputs = {"X": X, "y": (y > 0) * 1, "l2": 0.0}
    answer = logistic(**inputs, query=X)
    assert judge("logistic.fit", inputs, answer).verdict == "pass"
    X[:, 5] = (y > 0) & (np.arange(len(y)) < 9)
    with pytest.raises(UsageError, match="a minimum exists"):
        judge("logistic.fit", inputs, answer)


def test_a_fit_with_too_many_parameters_to_solve_still_has_a_bound():
    X = np.random.default_rng(0).normal(size=(20, 3000))
    inputs = {"X": X, "y": X[:, 0], "l2": 1.0}
    A = X - X.mean(axis=0)
    coef = A.T @ np.linalg.solve(A @ A.T + np.eye(20), A[:, 0])
    answer = {"coef": coef, "intercept": X[:, 0].mean() - X.mean(axis=0) @ coef}
    assert judge("linear.fit_ridge", inputs, answer).verdict == "pass"
    (finding,) = judge("linear.fit_ridge", inputs, {**answer, "coef": coef / 2}).findings
    assert "could fall by" in finding.diagnosis
