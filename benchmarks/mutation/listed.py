"""The parts of the rule that cannot be told from the form of the code, each under its reason.

An entry is a module, a function or a constant. After a function may come `: EXPRESSION` for that
expression alone, `: NAME=` for a keyword argument, or `: if TEST` for a branch with its test.
"""

from collections.abc import Mapping
from typing import TypeAlias

from benchmarks.mutation.large import THRESHOLDS

Table: TypeAlias = Mapping[str, tuple[str, ...]]

SPEED: Table = {
    "a size at which the code changes its path, and which large cases run under": (*THRESHOLDS,),
    "the size of a block, a tile or a cache": (
        "cnn._convolution._Layer.patches: max(1, BLOCK_SIZE * len(self.b) // self.W.size)",
        "gmm._expectation.expect: max(TILE, CHUNK_SIZE // k)",
        "_shared.kernel.lanes.LANES",
        "_shared.kernel.pairwise.DEPTH",
        "_numerics.cache_lines.aligned_zeros",
        "_shared.kernel.pairwise.expansion: step",
        "_numerics.products._chunks: step",
        "_shared.kmeans.estimate.Frame.workspace: stride",
        "_shared.neighbours.tree.LEAF_ROWS",
        "_shared.linear.sparse.triangle: max(_ROWS, 2 * width)",
        "linear._ridge._Householder._apply: room",
        "_shared.linear.compensated.TILE",
        "_shared.linear.gram._COLUMNS",
        "_shared.linear.gram.product: padded",
        "_shared.linear.gram._product: pace",
        "_shared.linear.gram._product: ahead",
        "_shared.linear.gram._add_tile: ask_for(X, ahead[0] + t * ahead[1])",
        "_shared.linear.compensated._scores: ask_for(X, (i + TILE) * d + j * LANES)",
        "_shared.linear.qr.triangle: panel",
        "_shared.pca.decompose._triangle: min(d, 16)",
        "svm._cache.allocate",
        "svm._cache.empty: min(SLOTS_PER_FEATURE * d, n // 4)",
        "svm._solver.Settings.__init__: int(min(megabytes, 2**40) * 2**20)",
        "svm._fit.fit: cache_megabytes",
        "svm._fit.fit_hard: cache_megabytes",
        "svm._gram_space.GramSpace.add: 16 + size // 8",
        "svm._rules.Plane.__call__: step",
        "svm._solver.Solver.__init__: max(MIN_CAPACITY, math.isqrt(settings.cache_bytes // 8))",
    ),
    "how rows are shared among threads": (
        "bayes._model.summed",
        "_shared.kmeans.means._add_pulls: groups",
        "_shared.kmeans.means._add_pulls: slice(n * first // groups, n * last // groups)",
        "_shared.kmeans.nearest._ranges",
        "_shared.kmeans.nearest.Tracker.__init__: 8 + centers.size // 4",
        "_numerics.products.gram: shares",
        "_numerics.means._totals: threads.shares(n, n * d, n // (BLOCK_ROWS_PER_CLASS * classes))",
        "mlp._network.Network._shares",
        "_shared.linear.cholesky.gram: shares",
        "_shared.linear.qr.triangle: count",
        "_shared.tree.schedule.CELL_WORK",
        "_shared.tree.schedule.grow_all: CELL_WORK * size(node) * width >= 2 * threads.BLOCK_WORK",
    ),
    "how much work a kernel does before it returns to Python": (
        "svm._feature_space.FeatureSpace.restart: SLICE_WORK // (8 * A.size)",
        "svm._gram_space.GramSpace.follow: count",
        "svm._smo.rounds: ROUND * max(1, 1000 // max(active.size, 250))",
        "svm._smo.rounds: 1 + ROUND_WORK // cache.points.size",
        "_shared.tree.schedule._grow_small: (node.stop - node.start) * len(scan.order)",
    ),
    "the cost at which one method gives way to another with the same result": (
        "cnn._convolution.convolve: first.shape[1] < second.shape[1]",
        "_shared.linear.solve.System.by_cholesky: if n <= d",
        "_shared.neighbours.search.index: pays",
        "_shared.penalised.inverses.Inverses._new: by_qr",
        "_shared.tree.grow.SORT_COST",
        "logistic._fit.fit: wide",
        "logistic._newton._STALE",
        "logistic._newton.newton: serves",
        "logistic._newton.Objective.costly",
        "logistic._newton.Objective.large",
        "pca._fit._decompose: large",
        "svm._cache.worth_completing",
        "svm._smo.SHRINK_BELOW",
        "svm._solver.FEW",
        "svm._solver.Solver._cluttered",
        "svm._solver.Solver._crawls",
        "svm._solver.Solver._patience",
        "svm._solver.Solver._descend: steps * (in_play + STEP_OVERHEAD)",
    ),
    "a first guess, from which any other leads to the same result": (
        "bayes._gaussian.SAMPLE_STRIDE",
        "_numerics.scales.placement",
        "_shared.penalised.losses.CrossEntropy.start",
        "_shared.penalised.losses.LogLoss.start",
        "_shared.penalised.losses.Tweedie.start",
        "logistic._fit._best_constant",
    ),
    "the count of rows that a progress report shows": (
        "_shared.tree.schedule.grow_all: root.stop - sum(map(size, waiting))",
    ),
}

NO_OUTPUT: Table = {
    "read-only flags, which change no value": ("_core.frozen",),
    "it stands in for single instructions, where nothing is compiled": ("_shared.linear.lanes",),
    "a forest's soft votes, which only `leaf_shares` reads": (
        "forest._fit._mixed_leaves",
        "forest._fit._add_shares: first",
        "forest._fit._add_shares: end < len(cells) and cells[end] < first + classes",
    ),
    "it only decides whether to raise, and with what message": (
        "bayes._counts.Table.check",
        "bayes._counts.Table.by_class: if self.layout or not np.isfinite(sums).all()",
        "bayes._counts.Table.times: if self.layout or not np.isfinite(out).all()",
        "bayes._counts._add_dense: invalid",
        "bayes._counts._outside",
        "bayes._counts._times_dense: invalid",
        "bayes._gaussian._refuse_flat",
        "cnn._convolution._Layer.__init__: at_least=",
        "cnn._sizes.output_size: at_least=",
        "gp._formulas.variance: if len(doubtful := np.flatnonzero(~(result >= 0)))",
        "logistic._fit._refuse_separable",
        (
            "logistic._fit._fit_tall: "
            "if strength == 0 and doubt and (done or steps % _PATIENCE == 0)"
        ),
        "logistic._fit._fit_tall: if converged and factor.basis is not None",
        "logistic._fit._refuse_drowned",
        "pca._fit._refuse_drowned",
        "pca._fit.fit: if rank",
        "_shared.lda.covariance._rounding_columns",
        "_shared.penalised.fit._regress",
        "_shared.penalised.fit.minimise: sides",
        (
            "_shared.penalised.fit.minimise: "
            "if sides is not None and (done or (change > 1e-6 and steps % _PATIENCE == 0))"
        ),
        (
            "_shared.penalised.fit.minimise: "
            "if not converged or iterate.rank != iterate.size or objective.kinked.any()"
        ),
        "_shared.penalised.losses.Tweedie.sides",
        "_shared.penalised.refusals",
        "_shared.tree.inputs",
        "mlp._layers.add_bias: finite",
        "mlp._network._forward: finite",
        "mlp._steps._adapt: finite",
        "mlp._steps._roll: finite",
        "svm._feature_space.FeatureSpace.blurred",
        "svm._gram_space.GramSpace._require_memory",
        "svm._gram_space.GramSpace.add: (len(self._factor) + more) ** 2",
        "svm._gram_space.GramSpace.restart: 2 * rows.size**2",
    ),
    "a model's fields that are no output: convergence, counts of steps, rank, history": (
        "dbscan._fit.fit: int(assignment.max()) + 1",
        "gboost._fit.fit: converged",
        "gmm._fit.model_of: converged=",
        "gmm._fit.model_of: collapsed_components=",
        "gmm._fit.model_of: empty_components=",
        "gmm._fit.climb: before",
        "gmm._fit.climb: gain",
        "gmm._fit.climb: step + 1",
        "gmm._fit.TOLERANCE",
        "kmeans._fit._model: empty_clusters=",
        "_shared.kmeans.lloyd.iterate: relocations",
        "linear._drowned.least_squares: system.factor.rank - intercept",
        "linear._far.fit: len(kept) - intercept",
        "linear._fit.fit: -1 if found.rank is None else found.rank - ones",
        "logistic._fit._fit_tall: converged",
        "_shared.penalised.fit.minimise: converged",
        "_shared.penalised.newton._newton: rank",
        "_shared.penalised.newton._newton: size",
        "_shared.pca.decompose._leading: float(lower.trace())",
        "_shared.pca.decompose.by_singular_values: float(values @ values)",
        "pca._fit.fit: total_variance",
        "qlearning._fit.fit: table.argmax(axis=1)",
        "qlearning._fit.fit: np.empty(0)",
        "qlearning._optimal.optimal_values: converged",
        "qlearning._optimal.optimal_values: residual",
        "reinforce._fit.fit: np.empty(0)",
        "svm._course.solved: converged",
        "svm._regression.fit_regression: kkt_violation=",
        "tsne._bandwidths.search: error",
        "tsne._bandwidths.search: error <= TOLERANCE",
    ),
    "an option that the catalogue lacks: relocation, a chosen method, no input": (
        "_shared.kmeans.lloyd.iterate: if relocation_scale is not None and not means.masses.all()",
        "pca._fit._decompose: method == 'eigen'",
        "tsne._fit.fit: if target is None",
    ),
}
