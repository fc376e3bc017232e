"""What every estimator shares: reading X, and explaining what the reference refuses.

X is converted once, to the layout that the reference takes as it is. Only the reference reads its
entries, and scikit-learn's own check of them runs after a refusal, for the message.

A long list of parameters is a dataclass, which writes the `__init__` that scikit-learn asks for. It
is a base of its own, since mypy lets any keyword through to a dataclass with an untyped base.
"""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.random import RandomState
from sklearn import exceptions
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils import assert_all_finite, get_tags
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from mlcanon.reference import ConvergenceWarning as PlainWarning
from mlcanon.reference._core import convergence, threads
from mlcanon.reference._core.formats import PACKAGE, State
from mlcanon.reference._core.stored import Stored
from mlcanon.reference._core.types import Floats, Matrix
from mlcanon.reference.estimators import _parameters


def _holds_pandas_na(y: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and any(one is pandas.NA for one in np.asarray(y, object).flat)


class ConvergenceWarning(PlainWarning, exceptions.ConvergenceWarning):  # type: ignore[misc]
    """An estimator's fit stopped before it reached its tolerance."""


class Estimator(Stored, BaseEstimator):  # type: ignore[misc]
    """A subclass sets `model_`, and counts as fitted from then on.

    Where it has the parameters, `n_jobs` is honoured and `random_state` validated here.
    """

    n_features_in_: int

    # What the reference's messages call a setting, and what the estimator does.
    _settings: ClassVar[Mapping[str, str]] = {}
    _layout: ClassVar[Mapping[str, object]] = {"dtype": np.float64, "order": "C"}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __setstate__(self, state: State) -> None:
        """A parameter that is newer than the pickle has its default."""
        ours = next(kind for kind in type(self).__mro__ if kind.__module__.startswith(PACKAGE))
        super().__setstate__(vars(ours()) | state)

    @contextmanager
    def _fitting(self, X: object, y: object = "no_validation", **options: object) -> Iterator[Any]:
        """X, or X and y, as arrays. A fit that fails leaves the estimator unfitted."""
        self.__dict__.pop("_retired", None)  # how the model of an older release predicts
        try:
            if not isinstance(given := vars(self).get("random_state"), RandomState | None):
                _parameters.seed(given)
            data = validate_data(self, X, y, ensure_all_finite=False, **self._layout, **options)
            with self._explained(data[0] if isinstance(data, tuple) else data):
                yield data
        except BaseException as error:
            if hasattr(self, "model_"):
                del self.model_
            # scikit-learn's search of y for NaN stumbles on pandas.NA.
            if isinstance(error, TypeError) and _holds_pandas_na(y):
                raise ValueError("y has missing values (pandas.NA): drop their rows") from error
            raise

    @contextmanager
    def _querying(self, X: object) -> Iterator[Floats]:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, ensure_all_finite=False, **self._layout)
        with self._explained(rows):
            yield rows

    @contextmanager
    def _explained(self, rows: Floats) -> Iterator[None]:
        jobs = threads.limited(_parameters.jobs(vars(self).get("n_jobs")))
        try:
            with jobs, convergence.sent_to(partial(convergence.emit, category=ConvergenceWarning)):
                yield
        except ValueError as error:
            name = type(self).__name__
            try:
                tags = get_tags(self).input_tags
                assert_all_finite(rows, allow_nan=tags.allow_nan, input_name="X")
                if tags.positive_only:
                    check_non_negative(rows, name)
            except ValueError as usual:
                raise usual from error
            for theirs, ours in self._settings.items():
                if re.search(rf"\b{theirs}\b", str(error)):
                    error.add_note(f"In {name}, {theirs} is {ours}.")
            raise


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    def predict(self, X: Matrix) -> Floats:
        with self._querying(X) as rows:
            return np.asarray(self.model_.predictions(rows))


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    """A subclass sets `_n_features_out`, which names the columns under `set_output`."""

    _n_features_out: int
