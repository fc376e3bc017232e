"""The supervised estimators against values by hand, the reference, and their namesakes."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import discriminant_analysis, gaussian_process, linear_model, naive_bayes
from sklearn import svm as their_svm
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel

from mlcanon.reference import (
    bayes,
    forest,
    gp,
    lda,
    linear,
    logistic,
    svm,
    tree,
)
from mlcanon.reference import estimators as e
from support.estimators import clusters

X, y = clusters()
TWO, SIGNS, VALUES = y == 1, np.where(y == 1, 1, -1), np.sin(X[:, 0]) + X[:, 1]
WEIGHTS = 1.0 + np.arange(len(y)) % 3
QUERY = X[::3] + 0.25


def assert_alike(ours, theirs, names, tolerance=1e-9):
    for name in names.split():
        got, expected = (getattr(one, name) for one in (ours, theirs))
        if callable(got):
            got, expected = got(QUERY), expected(QUERY)
        assert np.shape(got) == np.shape(expected), name
        assert_allclose(got, expected, rtol=tolerance, atol=tolerance, err_msg=name)


def test_svm_by_hand():
    # Rows 0 and 3 are on the margin, so w = 2/3 and b = −1; then 3α + 1 − 2 = w.
    fitted = e.SVC(kernel="linear").fit([[0], [1], [2], [3]], list("abab"))
    assert fitted.support_.tolist() == [0, 2, 1, 3]
    assert_allclose(fitted.dual_coef_, [[-5 / 9, -1, 1, 5 / 9]])
    assert_allclose([*fitted.coef_[0], *fitted.intercept_], [2 / 3, -1])


def test_svm_gives_what_the_reference_gives():
    fitted = e.SVC(C=2, kernel="poly", gamma=0.5, coef0=1, degree=2, max_iter=-1)
    model = svm.fit(X, SIGNS, 2, "polynomial", 0.5, 1, 2, WEIGHTS)
    assert_array_equal(fitted.fit(X, TWO, WEIGHTS).decision_function(QUERY), model.decision(QUERY))
    assert not hasattr(fitted, "coef_")


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"kernel": "linear"},
        {"kernel": "poly", "gamma": "auto", "decision_function_shape": "ovo"},
    ],
)
@pytest.mark.parametrize("classes", [2, 4])
def test_svm_has_its_namesakes_layout_and_signs(settings, classes):
    data = clusters(classes)
    ours, theirs = e.SVC(**settings).fit(*data), their_svm.SVC(tol=1e-9, **settings).fit(*data)
    names = "support_ support_vectors_ n_support_ dual_coef_ intercept_ decision_function"
    # LIBSVM keeps its kernel in float32.
    assert_alike(ours, theirs, names + " coef_" * (ours.kernel == "linear"), 1e-4)


def test_lda_by_hand():
    # The means are 1 and 5, and the variance is 4/4, so the log-odds are 4(x − 3).
    fitted = e.LinearDiscriminantAnalysis().fit([[0], [2], [4], [6]], list("aabb"))
    assert_allclose([*fitted.coef_[0], *fitted.intercept_], [4, -12])
    assert_allclose(fitted.decision_function([[4]]), [4])
    assert_allclose(fitted.transform([[5]]), [[2]])


def test_lda_gives_what_the_reference_gives_and_fishers_coordinates():
    priors = [0.5, 0.2, 0.3]
    fitted = e.LinearDiscriminantAnalysis(priors=priors).fit(X, y)
    model = lda.fit(X, y, priors, unbiased=False)
    assert_array_equal(fitted.predict_proba(QUERY), model.probabilities(QUERY))
    scores = fitted.decision_function(QUERY)
    assert_allclose(scores, QUERY @ fitted.coef_.T + fitted.intercept_)
    expected = lda.discriminant(QUERY, model.means, model.covariance, priors)
    assert_allclose(np.diff(scores), np.diff(expected))
    Z = fitted.transform(X)
    assert_allclose(lda.within_scatter(Z, y) / len(Z), np.eye(2), atol=1e-12)
    between = (lda.class_means(Z, y).T * priors) @ lda.class_means(Z, y)
    assert_allclose(
        between / np.trace(between), np.diag(fitted.explained_variance_ratio_), atol=1e-12
    )
    theirs = discriminant_analysis.LinearDiscriminantAnalysis(priors=priors).fit(X, y)
    assert_alike(fitted, theirs, "means_ priors_ xbar_ explained_variance_ratio_")
    assert e.LinearDiscriminantAnalysis(n_components=1).fit_transform(X, y).shape == (len(X), 1)


def test_lda_leaves_out_columns_that_add_nothing_whatever_their_units():
    def padded(rows):
        return np.c_[rows * [1e-9, 1, 1, 1e9], np.full(len(rows), 0.1), rows[:, 1] - rows[:, 2]]

    fitted = e.LinearDiscriminantAnalysis().fit(padded(X), y)
    plain = e.LinearDiscriminantAnalysis().fit(X, y)
    for method in ("predict_proba", "decision_function", "transform"):
        assert_allclose(getattr(fitted, method)(padded(QUERY)), getattr(plain, method)(QUERY))
    assert not fitted.coef_[:, 4].any()


def test_lda_fits_wide_data_and_refuses_classes_without_spread():
    # Each class varies along column 0 alone, where the means are 1 and 5 as above.
    wide = np.c_[[0, 2, 4, 6], np.ones((4, 9))]
    fitted = e.LinearDiscriminantAnalysis().fit(wide, list("aabb"))
    assert_allclose(fitted.coef_, [[4] + [0] * 9])
    with pytest.raises(ValueError, match="does not vary within any class"):
        e.LinearDiscriminantAnalysis().fit([[0], [1], [1]], list("abb"))


def test_linear_by_hand():
    rows, targets = [[1], [2], [3]], [2, 2, 5]
    fitted = e.LinearRegression().fit(rows, np.c_[targets, [3, 2, 1]])
    assert_allclose(np.c_[fitted.coef_, fitted.intercept_], [[1.5, 0], [-1, 4]], atol=1e-15)
    assert_allclose(fitted.predict([[5]]), [[7.5, -1]])
    # Through the origin the slope is Σwxy/Σwx².
    origin = e.LinearRegression(fit_intercept=False).fit(rows, targets, [2, 1, 1])
    assert_allclose([*origin.coef_, origin.intercept_], [23 / 15, 0])
    assert_allclose(origin.predict([[0], [15]]), [0, 23], atol=1e-14)
    assert e.LinearRegression().fit([[1, 2]], [7]).predict([[0, 0]]) == [7]


def test_linear_gives_what_the_reference_gives():
    fitted, model = e.LinearRegression().fit(X, VALUES, WEIGHTS), linear.fit(X, VALUES, WEIGHTS)
    assert_array_equal(fitted.predict(QUERY), model.predictions(QUERY))
    theirs = linear_model.LinearRegression().fit(X, VALUES, WEIGHTS)
    assert_alike(fitted, theirs, "coef_ intercept_ rank_")


def test_logistic_by_hand():
    # The odds are 1 : 2 at x = 0, and 3 : 1 at x = 1.
    data = [[0], [0], [1], [1]], list("abab"), [2, 1, 1, 3]
    fitted = e.LogisticRegression(C=np.inf).fit(*data)
    assert_allclose([*fitted.coef_[0], *fitted.intercept_], np.log([6, 0.5]))
    origin = e.LogisticRegression(C=np.inf, fit_intercept=False).fit(*data)
    assert_allclose(origin.predict_proba([[0], [1]]), [[0.5, 0.5], [0.25, 0.75]])
    with pytest.raises(ValueError, match=r"(?s)separates.*In LogisticRegression, l2 is 1/C"):
        fitted.fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_logistic_gives_what_the_reference_and_its_namesake_give(fit_intercept):
    settings = {"C": 4, "fit_intercept": fit_intercept}
    fitted = e.LogisticRegression(**settings).fit(X, TWO, WEIGHTS)
    theirs = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12, **settings)
    assert_alike(fitted, theirs.fit(X, TWO, WEIGHTS), "coef_ intercept_ predict_log_proba", 1e-7)
    if fit_intercept:
        model = logistic.fit(X, TWO, 0.25, WEIGHTS)
        assert_array_equal(fitted.decision_function(QUERY), model.decision(QUERY))
        assert_allclose(fitted.predict_proba(QUERY), model.probabilities(QUERY), rtol=1e-14)


def test_tree_by_hand():
    rows = [[0], [1], [2], [3]]
    stump = e.DecisionTreeClassifier(max_depth=1).fit(rows, list("aaba"), [2, 2, 3, 1])
    assert stump.predict_proba([[1], [2]]).tolist() == [[1, 0], [0.25, 0.75]]
    full = e.DecisionTreeRegressor().fit(rows, [0, 1, 10, 100])
    assert (full.get_depth(), full.get_n_leaves(), full.predict([[2.2]])) == (3, 4, [10])
    assert e.DecisionTreeRegressor().fit([[1]], [5]).get_depth() == 0


def test_tree_gives_what_the_reference_gives():
    fitted = e.DecisionTreeClassifier(criterion="entropy", max_depth=2).fit(X, y, WEIGHTS)
    model = tree.fit(X, y, "entropy", 2, WEIGHTS)
    assert_array_equal(fitted.predict_proba(QUERY), model.probabilities(QUERY))
    assert_array_equal(fitted.model_.impurity, model.impurity)
    fitted = e.DecisionTreeRegressor(max_depth=2).fit(X, VALUES, WEIGHTS)
    model = tree.fit(X, VALUES, "squared_error", 2, WEIGHTS)
    assert_array_equal(fitted.predict(QUERY), model.predictions(QUERY))


@pytest.mark.parametrize(
    ("max_features", "features"),
    [("sqrt", 5), ("log2", 4), (None, 28), (1.0, 28), (1, 1), (0.4, 11), (0.01, 1)],
)
def test_forest_gives_what_the_reference_gives(max_features, features):
    rows = np.c_[X, np.random.default_rng(0).normal(size=(len(X), 24))]
    settings = {"max_features": max_features, "random_state": 3}
    model = forest.fit(rows, y, "classification", 4, 3, features=features)
    fitted = e.RandomForestClassifier(4, **settings).fit(rows, y)
    assert_array_equal(fitted.predict_proba(rows + 0.3), model.leaf_shares(rows + 0.3))
    model = forest.fit(rows, VALUES, "regression", 4, 3, features=features, max_depth=2)
    fitted = e.RandomForestRegressor(4, max_depth=2, **settings).fit(rows, VALUES)
    assert_array_equal(fitted.predict(rows + 0.3), model.predictions(rows + 0.3))


def test_a_forest_gives_the_risk_of_each_kind_of_discrete_row():
    """No kind has a majority of cases, so every tree votes against every row."""
    kinds = np.array(list(np.ndindex(2, 2, 2)))
    cases = 4 + kinds @ [10, 20, 40]  # of 200 each: from 2% to 37%
    rows, ill = np.repeat(kinds, 200, axis=0), (np.arange(200) < cases[:, None]).ravel()
    fitted = e.RandomForestClassifier(random_state=0).fit(rows, ill)
    # A bootstrap's share has a deviation below 0.035, and the mean of 100 a tenth of that.
    assert_allclose(fitted.predict_proba(kinds)[:, 1], cases / 200, atol=0.014)


def test_a_forest_predicts_its_most_probable_class_where_the_vote_differs():
    forests = [e.RandomForestClassifier(5, max_depth=1, random_state=s).fit(X, y) for s in range(5)]
    for fitted in forests:
        assert_array_equal(fitted.predict(X), fitted.predict_proba(X).argmax(axis=1))
    assert any((fitted.predict(X) != fitted.model_.labels(X)).any() for fitted in forests)


def test_a_forest_draws_its_seed_from_a_generator_or_afresh():
    def samples(random_state):
        return e.RandomForestClassifier(1, random_state=random_state).fit(X, y).model_.samples

    assert_array_equal(samples(np.random.RandomState(1)), samples(np.random.RandomState(1)))
    assert (samples(None) != samples(None)).any()


def test_gaussian_bayes_smooths_a_constant_column():
    # Column 0 has the variance 1 within a class, and 5 in all, at any offset.
    rows, labels = np.c_[1e9 + np.array([0, 2, 4, 6]), [0.1] * 4], list("aabb")
    fitted = e.GaussianNB(var_smoothing=0.1).fit(rows, labels)
    assert_allclose(fitted.var_, [[1.5, 0.5]] * 2)
    assert_allclose(fitted.predict_proba([[1e9 + 1, 0.1]])[0, 1], 1 / (1 + math.exp(16 / 3)))
    flat = e.GaussianNB().fit([[0.1]] * 3, list("aab"))
    assert_allclose(flat.predict_proba([[0.1]]), [[2 / 3, 1 / 3]])
    with pytest.raises(ValueError, match=r"(?s)column 1 of X is constant.*var_smoothing"):
        e.GaussianNB(var_smoothing=0).fit(rows, labels)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array, sparse.coo_matrix])
def test_discrete_bayes_by_hand(layout):
    counts, labels = layout([[3, 0], [1, 2], [0, 2]]), list("aab")
    fitted = e.MultinomialNB().fit(counts, labels)
    assert_allclose(np.exp(fitted.feature_log_prob_), [[5 / 8, 3 / 8], [1 / 4, 3 / 4]])
    assert_allclose(fitted.predict_proba(layout([[1, 0]])), [[5 / 6, 1 / 6]])
    fitted = e.BernoulliNB(binarize=1, fit_prior=False).fit(counts, labels)
    assert_allclose(np.exp(fitted.feature_log_prob_), [[1 / 2, 1 / 2], [1 / 3, 2 / 3]])
    assert_allclose(fitted.predict_proba(layout([[1, 2]])), [[9 / 25, 16 / 25]])
    assert fitted.predict(layout([[1, 2]])).tolist() == ["b"]


def test_bernoulli_bayes_adds_a_sparse_matrixs_repeats_without_changing_it():
    twice = sparse.csr_array(([1.0, 1.0, 1.0], [0, 0, 0], [0, 2, 3]), shape=(2, 1))
    fitted = e.BernoulliNB(binarize=1.5, alpha=0).fit(twice, [0, 1])
    assert (np.exp(fitted.feature_log_prob_).tolist(), twice.nnz) == ([[1], [0]], 3)
    with pytest.raises(ValueError, match="binarize must be at least 0"):
        e.BernoulliNB(binarize=-1).fit(twice, [0, 1])


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("GaussianNB", {"var_smoothing": 0.1, "priors": [0.7, 0.2, 0.1]}),
        ("MultinomialNB", {"alpha": 0.5, "class_prior": [0.7, 0.2, 0.1]}),
        ("BernoulliNB", {"alpha": 2, "binarize": 1.0}),
    ],
)
def test_bayes_gives_what_its_namesake_gives(name, settings):
    ours, theirs = (getattr(module, name)(**settings).fit(X, y) for module in (e, naive_bayes))
    gaussian = "theta_ var_ epsilon_ class_prior_"
    names = gaussian if name == "GaussianNB" else "feature_log_prob_ class_log_prior_"
    assert_alike(ours, theirs, names + " predict predict_log_proba")


def test_bayes_gives_what_the_reference_gives():
    for estimator, model, rows in [
        (e.GaussianNB(var_smoothing=0), bayes.fit_gaussian(X, y, WEIGHTS), X),
        (e.MultinomialNB(), bayes.fit_multinomial(X, y, 1, WEIGHTS), X),
        (e.BernoulliNB(binarize=None), bayes.fit_bernoulli(X > 1, y, 1, WEIGHTS), X > 1),
    ]:
        fitted = estimator.fit(rows, y, WEIGHTS)
        assert_array_equal(fitted.predict_proba(rows), model.probabilities(rows))
    with pytest.raises(ValueError, match="priors must have a finite sum above 0"):
        e.GaussianNB(priors=[0, 0, 0]).fit(X, y)


def test_gp_by_hand_and_as_the_reference():
    # A signal of variance 3 is seen once, as 8, through noise of variance ½ + ½.
    kernel = 3 * RBF(2.0) + WhiteKernel(0.5)
    estimator = e.GaussianProcessRegressor(kernel, alpha=0.5, optimizer=None)
    mean, deviation = estimator.fit([[0]], [8]).predict([[0], [2]], return_std=True)
    assert_allclose(mean, [6, 6 * math.exp(-0.5)])
    assert_allclose(deviation**2, [3.5 - 9 / 4, 3.5 - 9 / 4 / math.e])
    model = gp.fit(X, VALUES, 1 / 8, 3, 1)
    assert_array_equal(estimator.fit(X, VALUES).predict(QUERY), model.mean(QUERY))


@pytest.mark.parametrize(
    "kernel", [None, RBF([1, 2, 3, 4]) * 2, WhiteKernel(0.1) + 2 * (RBF() + WhiteKernel(0.2))]
)
def test_gp_reads_a_kernel_as_its_namesake_does(kernel):
    ours, theirs = (
        module.GaussianProcessRegressor(kernel, optimizer=None, normalize_y=True).fit(X, VALUES)
        for module in (e, gaussian_process)
    )
    assert_alike(ours, theirs, "log_marginal_likelihood_value_")
    assert_allclose(ours.predict(QUERY, True), theirs.predict(QUERY, True), rtol=1e-7)


@pytest.mark.parametrize("optimizer", ["fmin_l_bfgs_b", "nelder_mead"])
def test_gp_climbs_to_the_likeliest_free_hyperparameters(optimizer):
    # Rows this far apart are independent, so the best variance is the mean square.
    def signal(bounds):
        kernel = ConstantKernel(1, bounds) * RBF(1, "fixed")
        fitted = e.GaussianProcessRegressor(kernel, optimizer=optimizer).fit([[0], [100]], [1, 7])
        assert kernel.k1.constant_value == 1
        return fitted.kernel_.k1.constant_value

    assert_allclose([signal((1, 1e5)), signal((0.1, 4)), signal("fixed")], [25, 4, 1], rtol=2e-3)
    noisy = VALUES + np.random.default_rng(0).normal(0, 0.2, len(X))
    ours, theirs = (
        module.GaussianProcessRegressor(1.0 * RBF() + WhiteKernel()).fit(X, noisy)
        for module in (e, gaussian_process)
    )
    assert_alike(ours, theirs, "log_marginal_likelihood_value_", 1e-4)


def test_gp_restarts_leave_a_start_that_has_no_slope():
    rows = np.arange(12.0)[:, None]
    kernel = RBF(1e-2, (1e-2, 1e2)) + WhiteKernel(1e-2, "fixed")
    stuck, freed = (
        e.GaussianProcessRegressor(kernel, n_restarts_optimizer=n, random_state=0)
        .fit(rows, np.sin(rows[:, 0] / 2))
        .kernel_.k1.length_scale
        for n in (0, 5)
    )
    assert stuck == pytest.approx(1e-2)
    assert 2 < freed < 6


def test_gp_does_not_leap_past_the_length_scale_of_large_targets():
    # Where no rows are alike the likelihood is flat, and the mean between the rows is 0.
    rows = 2 * np.arange(30.0)[:, None]
    wave = 100 * np.sin(rows[:, 0] / 4)
    fitted = e.GaussianProcessRegressor(alpha=1e-2).fit(rows, wave)
    assert_allclose(fitted.predict(rows[:-1] + 1), 100 * np.sin((rows[:-1, 0] + 1) / 4), atol=1)


def test_gp_goes_on_where_its_first_step_meets_a_singular_covariance():
    # A repeated row is singular under the largest variance. The others are independent.
    rows, targets = 100.0 * np.r_[0, :40][:, None], 30.0 * (-1) ** np.r_[0, :40]
    kernel = ConstantKernel(1) * RBF(1, "fixed")
    fitted = e.GaussianProcessRegressor(kernel).fit(rows, targets)
    assert fitted.kernel_.k1.constant_value == pytest.approx(900, rel=0.05)


@pytest.mark.filterwarnings("ignore:the search")  # rounding may hide the likelihood's slope
def test_gp_averages_duplicate_rows_and_explains_a_refusal():
    rows, targets = [[0], [0], [5]], [1, 3, 0]
    assert_allclose(e.GaussianProcessRegressor().fit(rows, targets).predict([[0]]), 2, rtol=1e-5)
    for kernel in (None, RBF(1, "fixed")):
        with pytest.raises(ValueError, match=r"(?s)from row 1 of X.*noise_variance is alpha"):
            e.GaussianProcessRegressor(kernel, alpha=0).fit(rows, targets)
    for kernel in (Matern(), RBF() + RBF(), RBF() + 1, RBF([1, 2])):
        with pytest.raises(ValueError, match=r"^kernel"):
            e.GaussianProcessRegressor(kernel).fit(rows, targets)
