"""Exact t-SNE."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal, Self

import numpy as np

from mlcanon.reference import pca, tsne
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Matrix, Real, Whole
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Transformer
from mlcanon.reference.estimators._parameters import RandomState

_EXAGGERATED_ITERATIONS = _LEAST_ITERATIONS = 250
_PERPLEXITY, _SPREAD = 30.0, 1e-4


@dataclass(eq=False, repr=False)
class _Parameters:
    n_components: Whole = 2
    _: KW_ONLY
    perplexity: Real | Literal["auto"] = "auto"
    early_exaggeration: Real = 12.0
    learning_rate: Real | Literal["auto"] = "auto"
    tol: Real = 2e-4
    max_iter: Whole = 10_000
    metric: Literal["euclidean"] = "euclidean"
    init: Literal["pca", "random"] | Matrix = "pca"
    verbose: int = 0
    random_state: RandomState = None
    method: Literal["barnes_hut", "exact"] = "barnes_hut"
    n_jobs: Whole | None = None


class TSNE(_Parameters, Transformer):
    """`tsne.fit`: exact under either `method`, in time and memory that grow as n².

    perplexity="auto" is 30, or less for up to 31 rows. The descent stops once 50
    steps move the cost by no more than `tol`. The first 250 steps are exaggerated, or the first
    half of `max_iter` if that is fewer.

    Fitted: `embedding_`, `kl_divergence_` and `n_iter_`.
    """

    model_: tsne.Model

    _settings: ClassVar = {"rate": "learning_rate", "exaggeration": "early_exaggeration"}

    def fit(self, X: Matrix, y: object = None) -> Self:
        perplexity, rate = self.perplexity, self.learning_rate
        validate.word("metric", self.metric, ["euclidean"])
        validate.word("method", self.method, ["barnes_hut", "exact"])
        with self._fitting(X, ensure_min_samples=3) as rows:
            dimensions = _parameters.count("n_components", self.n_components)
            limit = validate.whole("max_iter", self.max_iter, at_least=_LEAST_ITERATIONS)
            usual = _PERPLEXITY if len(rows) - 1 > _PERPLEXITY else None
            self.model_ = tsne.fit(
                rows,
                usual if perplexity == "auto" else validate.real("perplexity", perplexity),
                dimensions,
                _parameters.seed(self.random_state),
                start=self._start(rows, dimensions),
                rate=None if rate == "auto" else validate.positive("learning_rate", rate),
                exaggeration=validate.real(
                    "early_exaggeration", self.early_exaggeration, at_least=1
                ),
                exaggerated_iterations=min(_EXAGGERATED_ITERATIONS, limit // 2),
                tolerance=validate.real("tol", self.tol, at_least=0),
                max_iterations=limit,
                progress=bool(self.verbose),
            )
        self.embedding_: Floats = self.model_.embedding.copy()
        self.kl_divergence_ = self.model_.cost
        self.n_iter_ = self.model_.iterations
        self._n_features_out = self.embedding_.shape[1]
        return self

    def _start(self, rows: Floats, dimensions: int) -> Floats | None:
        """The leading components, as small as a random start. The fit's noise opens a flat one."""
        if not isinstance(self.init, str):
            return validate.matrix("init", self.init, rows=len(rows), columns=dimensions)
        if validate.word("init", self.init, ["pca", "random"]) == "random":
            return None
        model = pca.fit(rows, min(dimensions, *rows.shape))
        start = np.zeros((len(rows), dimensions))
        start[:, : len(model.variances)] = model.projections(rows)
        return start * (_SPREAD / (start[:, 0].std() or 1.0))

    def fit_transform(self, X: Matrix, y: object = None) -> Floats:
        """The embedding of X. There is no `transform`, since it places no other rows."""
        return self.fit(X).embedding_
