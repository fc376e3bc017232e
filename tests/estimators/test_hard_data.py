"""Fill values, narrow types and far tails, at the estimators' defaults."""

import numpy as np
import pandas as pd
import pytest
from flint import fmpq, fmpq_mat
from sklearn.gaussian_process.kernels import RBF

from mlcanon.reference import ConvergenceWarning
from mlcanon.reference.estimators import (
    PCA,
    BernoulliNB,
    GaussianMixture,
    GaussianNB,
    GaussianProcessRegressor,
    LinearDiscriminantAnalysis,
    LinearRegression,
    LogisticRegression,
    MultinomialNB,
)

RNG = np.random.default_rng(0)
SHARES, NORMAL, NOISE = (
    RNG.dirichlet(np.ones(4), 400),
    RNG.normal(size=(400, 3)),
    RNG.normal(size=400),
)
QUERY = [[0.333, 0.333, 0.333, 0]]
NARROW = {
    "float32": SHARES.astype("f4"),
    "float16": SHARES.astype("f2"),
    "mixed frame": pd.DataFrame(SHARES).astype({1: "f4"}),
}


@pytest.mark.parametrize("kind", NARROW)
def test_the_rounding_of_shares_is_no_signal(kind):
    X, y = NARROW[kind], 5 * SHARES[:, 0] + NOISE
    three = np.column_stack([np.ones(400), SHARES[:, :3]])
    right = np.linalg.lstsq(three, y)[0] @ [1, 0.333, 0.333, 0.333]
    regression = LinearRegression().fit(X, y)
    assert (regression.rank_, regression.predict(QUERY)) == (3, pytest.approx([right], abs=0.01))
    for classifier in (LogisticRegression(C=np.inf), LinearDiscriminantAnalysis()):
        right = classifier.fit(SHARES[:, :3], y > 1).decision_function([[0.333] * 3])
        assert classifier.fit(X, y > 1).decision_function(QUERY) == pytest.approx(right, abs=0.02)


@pytest.mark.parametrize("X", [SHARES, *NARROW.values()], ids=["float64", *NARROW])
def test_whitening_does_not_magnify_rounding(X):
    model = PCA(whiten=True).fit(X)
    assert model.transform(X).std(axis=0, ddof=1) == pytest.approx([1, 1, 1, 0], abs=1e-3)
    assert abs(model.transform(QUERY)[0, 3]) == pytest.approx(0.001 / 2, abs=1e-4)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_linear_regression_keeps_its_columns_beside_a_filled_row(fit_intercept):
    X, y = NORMAL.copy(), NORMAL[:, 0] - NORMAL[:, 2]
    X[7], y[7] = 1e20, 0
    model = LinearRegression(fit_intercept=fit_intercept).fit(X, y)
    assert model.coef_ == pytest.approx([1, 0, -1], abs=1e-15)


def test_one_far_row_merges_no_clusters():
    X = np.append(NORMAL.ravel()[:600] + np.repeat([0, 6], 300), 999999)[:, None]
    with pytest.warns(ConvergenceWarning, match="collapsed"):
        model = GaussianMixture(3, floor=1e-8, random_state=0).fit(X)
    assert np.sort(model.means_.ravel()) == pytest.approx([0, 6, 999999], abs=0.2)


def exact_direction(X, y):
    """Σ⁻¹(μ₁ − μ₀) in rationals."""
    scatter, means = fmpq_mat(3, 3), []
    for rows in (X[~y], X[y]):
        A = fmpq_mat([[fmpq(*x.as_integer_ratio()) for x in row] for row in rows.tolist()])
        means.append(fmpq_mat([[1] * len(rows)]) * A / len(rows))
        scatter += A.transpose() * A - len(rows) * means[-1].transpose() * means[-1]
    found = (scatter / len(X)).solve((means[1] - means[0]).transpose())
    return [int(x.p) / int(x.q) for x in found.entries()]


@pytest.mark.parametrize("fill", [5e7, 1e10])
def test_lda_keeps_the_directions_that_a_far_row_dwarfs(fill):
    X, y = NORMAL.copy(), NORMAL[:, 0] + NOISE > 0
    X[0] = fill
    found = LinearDiscriminantAnalysis().fit(X, y).coef_[0]
    assert found == pytest.approx(exact_direction(X, y), rel=1e-5)


def test_lda_refuses_where_a_far_row_drowns_the_others():
    X = NORMAL.copy()
    X[0] = 1e20
    with pytest.raises(ValueError, match=r"holds 1e\+20 lies so far"):
        LinearDiscriminantAnalysis().fit(X, NOISE > 0)


def test_a_far_first_row_leaves_a_gaussian_process_as_it_is():
    model = GaussianProcessRegressor(RBF([1, 2, 3]), alpha=0.1, optimizer=None)
    without = model.fit(NORMAL[1:30], NOISE[1:30]).predict(NORMAL[30:40])
    X = np.vstack([np.full(3, 1e20), NORMAL[1:30]])
    assert model.fit(X, NOISE[:30]).predict(NORMAL[30:40]) == pytest.approx(without, rel=1e-10)


@pytest.mark.parametrize(
    ("model", "X", "query", "lead"),
    [
        # The means are 0 and 10, and the variance is 1.
        (LinearDiscriminantAnalysis(), [[-1], [1], [9], [11]], [1005], 10_000),
        (GaussianNB(), [[-1], [1], [9], [11]], [1005], 10_000),
        (GaussianNB(priors=[0.2, 0.8]), [[-1], [1], [9], [11]], [1005], 10_000 + np.log(4)),
        # A feature's probability is 1/4 in the first class and 3/4 in the second.
        (MultinomialNB(), [[1, 0], [1, 0], [0, 1], [0, 1]], [0, 1000], 1000 * np.log(3)),
        (BernoulliNB(), np.outer([0, 0, 1, 1], np.ones(1000)), [1] * 1000, 1000 * np.log(3)),
    ],
)
def test_a_log_probability_survives_an_underflow(model, X, query, lead):
    logs = model.fit(X, [0, 0, 1, 1]).predict_log_proba([query])
    assert logs[0] == pytest.approx([-lead, 0], rel=1e-7)


def test_lda_does_not_take_high_powers_for_fill_values():
    x = np.random.default_rng(0).uniform(0, 10, (600, 1))
    X, labels = x ** np.arange(21), x[:, 0] > 5
    assert LinearDiscriminantAnalysis().fit(X, labels).score(X, labels) > 0.95
