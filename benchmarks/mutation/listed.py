"""The parts of the rule that cannot be told from the form of the code, each under its reason.

An entry is a module, a function or a constant. After a function may come `: EXPRESSION` for that
expression alone, `: NAME=` for a keyword argument, or `: if TEST` for a branch with its test.
"""

from collections.abc import Mapping
from typing import TypeAlias

Table: TypeAlias = Mapping[str, tuple[str, ...]]

SPEED: Table = {
    "the size of a block, a tile or a cache": (
        "cnn._convolution.BLOCK_SIZE",
        "cnn._convolution._Layer.patches: max(1, BLOCK_SIZE * len(self.b) // self.W.size)",
        "gmm._expectation.TILE",
        "gmm._maximisation.CHUNK_ROWS",
        "gp._fit.QUERY_BLOCK",
        "kernel._rows.TILE",
        "kernel._rows.expansion: step",
        "_core.panel.DEPTH",
        "_core.products.BAND",
        "_core.products._chunks: step",
        "linear._compensated._TILE",
        "linear._qr._ROWS",
        "linear._qr.triangle: panel",
        "mlp._network.BLOCK_ROWS",
        "pca._centred.CHUNK_ROWS",
        "pca._decompose._triangle: min(d, 16)",
        "svm._cache.allocate",
        "svm._fit._solve: cache_bytes",
        "svm._fit.fit: cache_megabytes=",
        "svm._fit.fit_hard: cache_megabytes=",
        "svm._gram_space.GramSpace.add: 16 + size // 8",
        "svm._rules.Plane.__call__: step",
        "svm._solver.Solver.__init__: max(MIN_CAPACITY, math.isqrt(cache_bytes // 8))",
    ),
    "how rows are shared among threads": (
        "bayes._model.summed",
        "kmeans._means._pulls: groups",
        "kmeans._means._pulls: slice(n * first // groups, n * last // groups)",
        "kmeans._nearest.Tracker.move: 8 + centers.size // 16",
        "_core.products._groups",
        "_core.products.gram: 8 * threads.count()",
        "_core.means.summarize: groups",
        "_core.means.summarize: slice(n * first // groups, n * last // groups)",
        "linear._qr.triangle: count",
        "linear._qr.triangle: share(n * k // count, n * (k + 1) // count)",
    ),
    "how much work a kernel does before it returns to Python": (
        "svm._feature_space.FeatureSpace.restart: SLICE_WORK // (8 * A.size)",
        "svm._gram_space.GramSpace.follow: count",
        "svm._smo.rounds: ROUND * max(1, 1000 // max(active.size, 250))",
        "svm._smo.rounds: 1 + SLICE_WORK // cache.points.size",
        "tree._grow.SLICE_WORK",
        "tree._grow._grow: (stop - start) * d",
    ),
    "the cost at which one method gives way to another with the same result": (
        "cnn._convolution.convolve: first.shape[1] < second.shape[1]",
        "kmeans._lloyd.LEAST_INCREMENTAL_SIZE",
        "logistic._fit._STALE",
        "logistic._fit._newton: serves",
        "logistic._objective.Objective.costly",
        "pca._decompose.MAX_SMALL_SIDE",
        "pca._fit._decompose: large",
        "svm._smo.SHRINK_BELOW",
        "svm._smo.SHRINK_FROM",
        "svm._solver.CHEAP_FACTORISATION",
        "svm._solver.Solver._cluttered",
        "svm._solver.Solver._crawls",
        "svm._solver.Solver._descend: steps * (in_play + STEP_OVERHEAD)",
        "svm._solver.PIVOT_OVERHEAD",
    ),
    "a first guess, from which any other leads to the same result": (
        "bayes._gaussian.SAMPLE_STRIDE",
        "logistic._fit._start",
    ),
    "the count of rows that a progress report shows": (
        "tree._grow._grow: settled",
        "tree._grow.grow: if report is not None",
    ),
}

NO_OUTPUT: Table = {
    "read-only flags, which change no value": ("_core.frozen",),
    "it only decides whether to raise, and with what message": (
        "bayes._counts.Table.check",
        "bayes._counts.Table.by_class: if self.layout or not np.isfinite(sums).all()",
        "bayes._counts._add_dense: invalid",
        "bayes._gaussian._refuse_flat",
        "cnn._convolution._Layer.of: at_least=",
        "cnn._sizes.output_size: at_least=",
        "gp._formulas.variance: if len(doubtful := np.flatnonzero(~(result >= 0)))",
        "logistic._fit._refuse_separable",
        "logistic._fit.fit: if strength == 0 and doubt and (done or steps % _PATIENCE == 0)",
        "logistic._separation",
        "mlp._layers._add_bias: finite",
        "mlp._network._descend: finite",
        "svm._feature_space.FeatureSpace.blurred",
    ),
    "a model's fields that are no output: convergence, counts of steps, rank, history": (
        "gboost._fit.fit: converged",
        "gmm._fit._model: converged=",
        "gmm._fit._model: collapsed_components=",
        "gmm._fit._model: empty_components=",
        "gmm._fit.fit: gain",
        "gmm._fit.TOLERANCE",
        "kmeans._fit._model: empty_clusters=",
        "kmeans._lloyd.iterate: relocations",
        "linear._fit.fit: factor.rank - 1",
        "logistic._fit.fit: converged",
        "qlearning._fit.fit: table.argmax(axis=1)",
        "qlearning._fit.fit: np.empty(0)",
        "qlearning._optimal.optimal_values: converged",
        "qlearning._optimal.optimal_values: residual",
        "reinforce._fit.fit: np.empty(0)",
        "svm._fit._solve: converged",
        "tsne._bandwidths.search: error",
        "tsne._bandwidths.search: error <= TOLERANCE",
    ),
    "an option that the catalogue lacks: sparse input, relocation, a chosen method, no input": (
        "bayes._counts.Table.by_class: if self.layout",
        "bayes._counts.Table.times: if self.layout",
        "kmeans._lloyd.iterate: if relocation_scale is not None and not means.masses.all()",
        "pca._fit._decompose: method == 'eigen'",
        "tsne._fit.fit: if target is None",
    ),
}
