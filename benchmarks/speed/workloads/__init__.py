"""The workloads, with the ratio over scikit-learn that each is to reach.

A flaw is computed by one plain function for all libraries, and never by the reference.
"""

from benchmarks.speed.contest import Workload
from benchmarks.speed.workloads import kernels, moments, planes, trees, unsupervised

_WEIGHTS = {"weights": {"weighted": True}}

WORKLOADS = (
    Workload(
        "svm-rbf", "svm.fit", kernels.svm_rbf, 8000, 3, 2000,
        {**_WEIGHTS, "3000 × 300": {"n": 3000, "d": 300}},
    ),
    Workload("svm-decision", "svm.fit", kernels.svm_decision, 8000, 10, 2000, predicts=True),
    Workload(
        "svm-linear", "svm.fit", kernels.svm_linear, 5000, 2, 2000,
        {**_WEIGHTS, "2000 × 100": {"n": 2000, "d": 100}},
    ),
    Workload(
        "lda", "lda.fit", moments.lda_fit, 400_000, 3, 100_000,
        {"100 classes": {"classes": 100}, "20000 × 1000": {"n": 20_000, "d": 1000}},
    ),
    Workload(
        "tree", "tree.fit", trees.tree_fit, 50_000, 8, 50_000,
        {**_WEIGHTS, "20 classes": {"classes": 20}, "regression": {"classes": 0},
         "3000 × 300": {"n": 3000, "d": 300}},
    ),
    Workload(
        "forest", "forest.fit", trees.forest_fit, 10_000, 5, 10_000,
        {"20 classes": {"classes": 20}, "regression": {"classes": 0},
         "2000 × 400": {"n": 2000, "d": 400}},
    ),
    Workload(
        "adaboost", "adaboost.fit", trees.adaboost_fit, 10_000, 30, 10_000,
        {"1000 × 200": {"n": 1000, "d": 200}},
    ),
    Workload(
        "gboost", "gboost.fit", trees.gboost_fit, 10_000, 15, 10_000,
        {**_WEIGHTS, "depth 6": {"depth": 6}},
    ),
    Workload(
        "least-squares", "linear.fit", planes.least_squares, 200_000, 4, 100_000,
        {**_WEIGHTS, "nearly collinear": {"collinear": True},
         "10000 × 1000": {"n": 10_000, "d": 1000}, "2000000 × 5": {"n": 2_000_000, "d": 5}},
    ),
    Workload(
        "logistic", "logistic.fit", planes.logistic_fit, 200_000, 1.2, 100_000,
        {**_WEIGHTS, "20000 × 1000": {"n": 20_000, "d": 1000}},
    ),
    Workload(
        "gaussian-bayes", "bayes.fit_gaussian", moments.gaussian_bayes, 1_000_000, 8, 200_000,
        {**_WEIGHTS, "100 classes": {"classes": 100}},
    ),
    Workload(
        "multinomial-bayes", "bayes.fit_multinomial", moments.multinomial_bayes, 500_000, 5, 50_000,
        {**_WEIGHTS, "5000 × 10000": {"n": 5000, "d": 10_000}},
    ),
    Workload("gp", "gp.fit", kernels.gp_fit, 3000, 1.5, 600, {"100 features": {"d": 100}}),
    Workload(
        "kmeans", "kmeans.fit", unsupervised.kmeans_fit, 100_000, 3, 100_000,
        {**_WEIGHTS, "20000 rows, 256 clusters": {"n": 20_000, "k": 256},
         "20000 × 200": {"n": 20_000, "d": 200}},
    ),
    Workload(
        "mixture", "gmm.fit", unsupervised.mixture, 30_000, 5, 30_000,
        {"diagonal": {"diagonal": True}, "5000 × 60": {"n": 5000, "d": 60}},
    ),
    Workload(
        "pca", "pca.fit", moments.pca_fit, 100_000, 1, 30_000,
        {"1000000 × 20": {"n": 1_000_000, "d": 20}, "500 × 10000": {"n": 500, "d": 10_000}},
    ),
    Workload(
        "tsne", "tsne.fit", unsupervised.tsne_fit, 350, 12, 350,
        {"600 rows": {"n": 600}},
    ),
    Workload(
        "mlp", "mlp.fit", planes.mlp_fit, 5000, 1.5, 5000,
        {"256 × 256 units": {"n": 1000, "width": 256}},
    ),
)  # fmt: skip
