"""What `SVC` and `SVR` share: the kernel, the solver's settings and the support vectors."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from mlcanon.reference._core import memory, sparse, validate
from mlcanon.reference._core.types import Floats, Ints, Real
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Estimator
from mlcanon.reference.estimators._classifier import each

M = TypeVar("M")


class KernelMachine(Estimator):
    """A subclass has the parameters. `model_` is one model, or a tuple of them."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _dense(self, X: object) -> object:
        if not validate.is_sparse(X):
            return X
        rows = sparse.compressed("X", X)
        # The default gamma, the support vectors and a part's rows each take as much again, at most.
        floats, advice = 4 * rows.shape[0] * rows.shape[1], "use LinearSVC, or fewer features"
        memory.require(type(self).__name__, "a sparse X in dense form", floats, advice)
        return rows.toarray()

    @contextmanager
    def _fitting(self, X: object, y: object = "no_validation", **options: object) -> Iterator[Any]:
        self.__dict__.pop("model_", None)  # a refusal of X leaves it unfitted too
        with super()._fitting(self._dense(X), y, **options) as data:
            yield data

    @contextmanager
    def _querying(self, X: object) -> Iterator[Floats]:
        with super()._querying(self._dense(X)) as rows:
            yield rows

    def _width(self, rows: Floats, weights: Floats | None) -> Real:
        """gamma, as a number."""
        if not isinstance(self.gamma, str):
            return validate.positive("gamma", self.gamma)
        variance = 1.0
        if validate.word("gamma", self.gamma, ["scale", "auto"]) == "scale":
            if self.kernel == "linear":
                return 1.0
            if weights is not None:  # a row without weight may hold anything
                rows, weights = rows[weights > 0], weights[weights > 0]
            with np.errstate(all="ignore"):
                deviations = rows - rows[0, 0]
                deviations -= np.average(deviations.mean(axis=1), weights=weights)
                squares = np.square(deviations, out=deviations).mean(axis=1)
                variance = float(np.average(squares, weights=weights))
        return 1 / (rows.shape[1] * variance) if variance else 1.0

    def _solve(self, fit: Callable[..., M], rows: Floats, y: Floats, **inputs: object) -> M:
        _parameters.flag("shrinking", self.shrinking)
        kernel = validate.word("kernel", self.kernel, ["linear", "poly", "rbf"])
        return fit(
            rows,
            y,
            self.C,
            kernel="polynomial" if kernel == "poly" else kernel,
            coef0=self.coef0,
            degree=self.degree,
            tolerance=validate.real("tol", self.tol, above=0, below=1),
            cache_megabytes=validate.positive("cache_size", self.cache_size),
            max_iterations=_parameters.count(
                "max_iter", 2**62 if self.max_iter == -1 else self.max_iter
            ),
            progress=bool(self.verbose),
            **inputs,
        )

    def _describe(self, rows: Floats, coefficients: Floats, places: Ints, groups: int) -> None:
        """The support vectors are in the order of their places, as LIBSVM has them."""
        support = np.flatnonzero(coefficients.any(axis=0))
        self.support_: Ints = support[np.argsort(places[support], kind="stable")]
        self.support_vectors_: Floats = rows[self.support_]
        self.n_support_: Ints = np.bincount(places[support], minlength=groups)
        self.dual_coef_: Floats = coefficients[:, self.support_]
        self.shape_fit_: tuple[int, ...] = rows.shape
        self.fit_status_ = int(not all(model.converged for model in each(self.model_)))

    def _normals(self) -> Floats:
        check_is_fitted(self)
        models = each(self.model_)
        if models[0].kernel != "linear":
            raise AttributeError("coef_ exists only for the linear kernel")
        return np.array([model.w for model in models])
