"""Fill values and other far rows: the answer is right, or the fit refuses."""

import warnings

import numpy as np
import pytest
from flint import fmpq, fmpq_mat

from mlcanon.reference import ConvergenceWarning, gboost, gmm, lda, linear, logistic, pca

FILLS = [-9999, 1e14, 1e20, 9.97e36, -1e300]


def exact(rows):
    return fmpq_mat([[fmpq(*float(x).as_integer_ratio()) for x in row] for row in rows])


def minimiser(A, y, weights=None):
    A, weighted = exact(A), exact(A)
    for i, weight in enumerate([] if weights is None else weights):
        for j in range(A.ncols()):
            weighted[i, j] *= fmpq(*float(weight).as_integer_ratio())
    theta = (weighted.transpose() * A).solve(weighted.transpose() * exact(y[:, None]))
    return np.array([int(x.p) / int(x.q) for x in theta.entries()])


def assert_exact(X, y, weights=None):
    model = linear.fit(X, y, weights)
    right = minimiser(np.column_stack([np.ones(len(X)), X]), y, weights)
    assert model.rank == X.shape[1]
    assert np.append(model.intercept, model.coef) == pytest.approx(right, rel=1e-14, abs=0)


def plane(n, d=4):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, d))
    return X, X[:, 0] - X[:, 2] + rng.normal(size=n) / 10, rng


@pytest.mark.parametrize("row", [0, 2999, 5999])
def test_one_filled_row_leaves_an_exact_plane(row):
    X = plane(6000, 3)[0]
    y = X[:, 0] - X[:, 2]
    X[row], y[row] = 1e20, 0
    model = linear.fit(X, y)
    assert model.rank == 3
    assert model.coef == pytest.approx([1, 0, -1], abs=1e-15)


PLACES = {
    "a row": lambda n: np.s_[3],
    "three rows": lambda n: np.s_[[0, 4, n - 1]],
    "two columns": lambda n: np.s_[2:4, :2],
    "scattered": lambda n: ([0, 0, 1, 1, 2, 2], [0, 1, 1, 2, 0, 1]),
    "most rows": lambda n: np.s_[5:, 1:3],
    "no whole row": lambda n: (np.arange(n)[:, None] % 2) == np.arange(4) // 2,
}


@pytest.mark.parametrize("fill", FILLS)
@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("n", [12, 300])
def test_least_squares_with_fill_values_is_the_exact_minimiser(n, place, fill):
    X, y, rng = plane(n)
    X[PLACES[place](n)] = fill
    assert_exact(X, y)
    assert_exact(X, y, rng.uniform(0.1, 3, n))


def test_exact_sums_run_over_many_blocks_of_rows():
    X, y, rng = plane(17_000, 3)
    X[:, 1] += 1e9
    X[[5, 9000, -1]] = 9.97e36
    assert_exact(X, y, rng.uniform(0.1, 3, len(X)))


@pytest.mark.parametrize("fill", FILLS)
@pytest.mark.parametrize("columns", [1, 4])
def test_the_target_may_hold_the_fill_value_too(columns, fill):
    X, y, _ = plane(40)
    X[7, :columns] = y[7] = fill
    assert_exact(X, y)


def test_far_rows_may_differ_and_come_in_float32():
    X, y, rng = plane(40)
    X[:2] = 1e20 * rng.normal(size=(2, 4))
    assert_exact(X, y)
    X[:2] = 9.97e36
    assert_exact(X.astype(np.float32), y)


@pytest.mark.parametrize("weight", [1e30, 1e100])
def test_a_heavy_row_drowns_no_other(weight):
    X, y, _ = plane(40)
    assert_exact(X, y, np.where(np.arange(40) < 2, weight, 1))


def test_hundreds_of_nearly_weightless_outliers_do_not_mislead():
    X, y, _ = plane(3 * 255)
    light = np.arange(len(X)) % 3 == 1
    X[light] = 1e20
    assert_exact(X, y, np.where(light, 1e-45, 1))


@pytest.mark.parametrize("fill", [1e9, 1e20, 9.97e36])
@pytest.mark.parametrize("kind", ["multiple", "one-hot", "shifted"])
def test_dependent_columns_are_found_beside_fill_values(kind, fill):
    X, y, _ = plane(60)
    X[[3, 8], :3] = fill
    group = {
        "multiple": X[:, :1] * [1, 4],
        "one-hot": np.eye(3)[np.arange(60) % 3],
        "shifted": X[:, 3:] + [0, 273.15],
    }[kind]
    X = np.column_stack([X[:, 1:3], group])
    model = linear.fit(X, y)
    A = np.column_stack([np.ones(60), X[:, :-1]])
    ordinary = np.abs(A).max(axis=1) < 1e3
    assert model.rank == X.shape[1] - 1
    assert model.predictions(X[ordinary]) == pytest.approx(A[ordinary] @ minimiser(A, y), abs=1e-11)
    # The shortest coefficients have no part along the dependence.
    along = {"multiple": [1, -4], "one-hot": [1, 1, 1], "shifted": [1, -1]}[kind]
    assert model.coef[2:] @ along == pytest.approx(0, abs=1e-11)


def test_equal_columns_share_equally_beside_a_fill_value_without_an_intercept():
    X, y, _ = plane(60, 3)
    X[3, :2] = 1e20
    X = np.column_stack([X, np.ones(60)])
    model = linear.fit(np.column_stack([X, X, np.zeros(60)]), y, fit_intercept=False)
    assert model.coef == pytest.approx([*np.tile(minimiser(X, y) / 2, 2), 0], rel=1e-13)


def test_wide_data_with_a_filled_row_are_interpolated():
    X, y, _ = plane(6, 30)
    X[2] = 1e20
    model = linear.fit(X, y)
    assert model.rank == 5
    assert model.predictions(X) == pytest.approx(y, abs=1e-9)


def test_far_rows_may_come_in_every_size():
    X, y, _ = plane(200)
    X[:20] = 10.0 ** np.arange(1, 21)[:, None]
    assert_exact(X, y)


def test_a_fit_too_large_to_solve_exactly_is_refused():
    X, y, _ = plane(520, 510)
    X[3] = 1e20
    with pytest.raises(ValueError, match=r"too many to solve exactly. X reaches 1e\+20"):
        linear.fit(X, y)


def test_a_missing_value_code_is_no_fill_value_where_a_category_settles_y():
    X = plane(700, 510)[0]
    X[:, 0], X[:3, 1] = X[:, 0] > 0, 9999
    assert np.abs(linear.fit(X, X[:, 0]).coef - np.eye(510)[0]).max() < 1e-15


def test_heavy_tails_are_no_fill_values_however_many_the_columns():
    X, y, _ = plane(520, 600)
    X = np.exp(3 * X).astype(np.float32)
    X[1], y[1] = X[0], y[0]
    model = linear.fit(X, y)
    assert model.rank == 518
    assert model.predictions(X) == pytest.approx(y, abs=1e-6)


@pytest.mark.parametrize("filled", [False, True])
@pytest.mark.parametrize("basis", ["bumps", "powers"])
def test_a_nearly_dependent_basis_fits_as_well_as_a_small_part_of_it(basis, filled):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, (300, 1))
    y = np.sin(3 * x[:, 0]) + rng.normal(size=300) / 2
    X, part = {
        "bumps": (np.exp(-50 * (x - np.linspace(0, 1, 50)) ** 2), np.s_[::10]),
        "powers": (((10 * x) ** np.arange(1, 21)).astype(np.float32), np.s_[:4]),
    }[basis]
    if filled:
        X[0] = 1e30
    A = np.column_stack([np.ones(300), X[:, part]])
    small = A[1:] @ minimiser(A, y) - y[1:]
    assert np.linalg.norm(linear.fit(X, y).predictions(X[1:]) - y[1:]) < np.linalg.norm(small)


def test_the_normal_equation_takes_a_filled_row():
    X, y, _ = plane(30)
    X[3] = 1e20
    assert linear.normal_equation(X, y) == pytest.approx(minimiser(X, y), rel=1e-14)


def test_descent_does_not_claim_to_have_fitted_the_rows_beside_a_far_one():
    X, y, _ = plane(30)
    X[3] = y[3] = 1e20
    with pytest.warns(ConvergenceWarning, match="use linear.fit"):
        assert not linear.fit_descent(X, y, max_iterations=100).converged


def test_logistic_regression_ignores_a_far_row_on_its_own_side_and_refuses_a_drowned_fit():
    X, y, _ = plane(200)
    labels = X.sum(axis=1) + 3 * y > 0
    without = logistic.fit(X[2:], labels[2:]).coef
    X[:2], labels[:2] = 1e20, True
    assert logistic.fit(X, labels).coef == pytest.approx(without, rel=1e-8)
    labels[0] = False
    with pytest.raises(ValueError, match=r"holds 1e\+20 lies so far"):
        logistic.fit(X, labels)


def test_pca_refuses_only_the_components_that_a_far_row_drowns():
    X = plane(200)[0]
    X[0, 0] = 1e20
    # That row has the first component to itself, and the others keep the rest.
    rest = np.linalg.eigvalsh(np.cov(X[1:, 1:].T))[::-1] * 198 / 199
    assert pca.fit(X, 4).variances[1:] == pytest.approx(rest, rel=1e-12)
    X[0] = 1e20
    assert pca.fit(X, 1).variances == pytest.approx([4e40 / 200])
    with pytest.raises(ValueError, match=r"holds 1e\+20 lies so far"):
        pca.fit(X, 2)


@pytest.mark.parametrize("fill", [5e7, 1e20])
def test_lda_names_a_far_row_as_a_cause(fill):
    X, y, _ = plane(600)
    X[0] = fill
    with pytest.raises(ValueError, match="far from the others"):
        lda.fit(X, y > 0)


def test_a_step_beyond_float64_is_not_called_an_endless_descent():
    assert gboost.step_size([0, 1], [6e307, 6e307], [1, 1], "log_loss").step == pytest.approx(
        -6e307
    )
    for loss in ("squared_error", "absolute_error", "log_loss"):
        with pytest.raises(ValueError, match="the step overflows"):
            gboost.step_size([0, 1], [6e307, 6e307], [0.1, 0.1], loss)


def two_clusters(d=1):
    rows = np.random.default_rng(0).normal(size=(600, d))
    rows[300:] += 12
    return rows


def trained(rows, k, **settings):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*collapsed", ConvergenceWarning)
        return gmm.train(rows, k, **settings)


def assert_both_found(model, rows, clusters):
    for cluster in (slice(0, 300), slice(300, 600)):
        (label,) = set(model.labels(rows[cluster]))
        d = clusters.shape[1]
        assert model.weights[label] == pytest.approx(300 / len(rows))
        variances = model.covariances[label].diagonal()[:d]
        assert variances == pytest.approx(clusters[cluster].var(axis=0), rel=1e-6)


@pytest.mark.parametrize("kind", ["full", "diagonal"])
@pytest.mark.parametrize("d", [1, 3])
@pytest.mark.parametrize(
    "far",
    [[999999], [1e20], [9.97e36] * 900, [-9999, 1e20]],
    ids=lambda far: f"{len(far)} of {far[0]}",
)
def test_far_rows_merge_no_clusters(far, d, kind):
    clusters = two_clusters(d)
    rows = np.vstack([clusters, np.outer(far, np.ones(d))])
    model = trained(rows, 2 + len(set(far)), covariance_type=kind)
    assert_both_found(model, rows, clusters)
    assert set(model.collapsed_components) == set(model.labels(rows[600:]))


def test_tight_clusters_stay_apart_beside_a_distant_one():
    clusters = two_clusters()
    rows = np.vstack([clusters, 1e9 + np.random.default_rng(1).normal(size=(3000, 1))])
    assert_both_found(gmm.train(rows, 3), rows, clusters)


def test_a_small_tight_cluster_keeps_its_variance_beside_a_wide_one():
    tight, wide = np.split(np.random.default_rng(1).normal(size=(3000, 1)), [50])
    model = gmm.train(np.vstack([tight, 1e9 + 1e7 * wide]), 2)
    assert model.covariances.min() == pytest.approx(tight.var())


def test_a_far_row_merges_no_clusters_beside_discrete_and_constant_columns():
    clusters = two_clusters()
    rows = np.column_stack([clusters, np.arange(600) % 2, np.full(600, 0.1)])
    rows = np.vstack([rows, [1e20, 1e20, 0.1]])
    model = trained(rows, 3)
    assert_both_found(model, rows, rows[:600, :2])


def test_one_component_may_hold_a_fill_value_in_one_column():
    rows = two_clusters(3)
    rows[0, 0] = 1e20
    assert gmm.train(rows, 1).covariances[0] == pytest.approx(np.cov(rows.T, bias=True), rel=1e-9)


def test_the_floor_follows_each_columns_unit():
    rows, units = np.vstack([two_clusters(2), [999999, 999999]]), np.array([1e-30, 3e-30])
    first, second = trained(rows, 3), trained(rows * units, 3)
    (a,), (b,) = first.collapsed_components, second.collapsed_components
    assert second.covariances[b].diagonal() / units**2 == pytest.approx(
        first.covariances[a].diagonal()
    )
    assert 1e-12 < first.covariances[a, 0, 0] < 1e-4


def test_values_that_differ_only_by_rounding_still_count_as_a_collapse():
    rows = np.tile([0.3, 0.1 + 0.2, 0.8, 0.1 + 0.7], 20)[:, None]
    model = trained(rows, 2)
    assert model.covariances.ravel() == pytest.approx([1e-8 * rows.var()] * 2)


def test_descent_converges_on_bumps_whose_tails_are_tiny():
    x = np.linspace(0, 1, 300)[:, None]
    X = np.exp(-100 * (x - [0, 0.5, 1]) ** 2)
    model = linear.fit_descent(X, X @ [1, 2, 3] + 4)
    assert model.converged
    assert model.coef == pytest.approx([1, 2, 3])
