"""Multilayer perceptrons.

Plain descent diverges on data in everyday units, which scikit-learn's Adam survives. So the network
is trained on standardised data, which changes the path of descent and not the family of functions.
"""

from __future__ import annotations

import numbers
from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
from sklearn.base import MultiOutputMixin

from mlcanon.reference import mlp
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector, Whole
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Estimator, Regressor
from mlcanon.reference.estimators._classifier import OneAgainstRest
from mlcanon.reference.estimators._labels import Target
from mlcanon.reference.estimators._parameters import RandomState
from mlcanon.reference.estimators._units import Units


@dataclass(eq=False, repr=False)
class _Parameters:
    hidden_layer_sizes: Whole | Vector = (100,)
    activation: Literal["relu", "logistic", "tanh", "identity"] = "relu"
    _: KW_ONLY
    batch_size: Whole = 32
    learning_rate_init: Real = 0.01
    max_iter: Whole = 200
    random_state: RandomState = None
    verbose: int = False


class _Network(_Parameters, Estimator):
    model_: mlp.Model

    _settings: ClassVar = {"rate": "learning_rate_init"}

    def _train(
        self, rows: Floats, targets: Matrix, loss: Literal["squared_error", "log_loss"]
    ) -> None:
        sizes = self.hidden_layer_sizes
        listed = [sizes] if isinstance(sizes, numbers.Number | str) else np.ravel(np.array(sizes))
        choices = ["relu", "logistic", "tanh", "identity"]
        activation = validate.word("activation", self.activation, choices)
        units = self._inputs = Units.of(rows)
        model = self.model_ = mlp.train(
            units.standardised(rows),
            targets,
            [_parameters.count("hidden_layer_sizes", size) for size in listed],
            _parameters.seed(self.random_state),
            activation="sigmoid" if activation == "logistic" else activation,
            loss=loss,
            rate=validate.positive("learning_rate_init", self.learning_rate_init),
            epochs=_parameters.count("max_iter", self.max_iter),
            batch_size=self.batch_size,
            progress=bool(self.verbose),
        )
        self.coefs_: list[Floats] = [weights.T.copy() for weights in model.weights]
        self.intercepts_: list[Floats] = [biases.copy() for biases in model.biases]
        self.coefs_[0] /= units.deviations[:, None]
        self.intercepts_[0] -= units.means @ self.coefs_[0]
        self.loss_curve_: list[float] = model.history[1:].tolist()
        self.loss_ = model.cost
        self.n_iter_ = len(self.loss_curve_)


class MLPClassifier(OneAgainstRest, _Network):
    """`mlp.train` with the log-loss: `max_iter` epochs of plain mini-batch descent, no penalty.

    Several classes have a sigmoid output each, and their probabilities are scaled to sum to 1.

    Fitted: `classes_`, `coefs_`, `intercepts_`, `loss_`, `loss_curve_` and `n_iter_`. The
    parameters are for X as it is, whereas `model_` takes standardised columns.
    """

    def fit(self, X: Matrix, y: Target) -> Self:
        with self._fitting(X, y) as (rows, targets):
            codes, classes = self._encode(targets).codes, len(self.classes_)
            outputs = np.arange(1 if classes == 2 else 0, classes)
            self._train(rows, codes[:, None] == outputs, "log_loss")
        return self

    def _scores(self, rows: Floats) -> Floats:
        # The same network under the squared error has no sigmoid to saturate at its output.
        unsquashed = replace(self.model_, loss="squared_error")
        return unsquashed.predictions(self._inputs.standardised(rows))


class MLPRegressor(MultiOutputMixin, Regressor, _Network):  # type: ignore[misc]
    """`mlp.train`: `max_iter` epochs of plain mini-batch descent, with no penalty.

    Fitted: `coefs_`, `intercepts_`, `loss_`, `loss_curve_` and `n_iter_`. The parameters are for X
    and y as they are, whereas the losses and `model_` are for standardised columns of both.
    """

    def fit(self, X: Matrix, y: Vector | Matrix) -> Self:
        with self._fitting(X, y, multi_output=True, y_numeric=True) as (rows, given):
            targets = validate.array("y", given, [None] * given.ndim).reshape(len(rows), -1)
            units = self._outputs = Units.of(targets)
            self._train(rows, units.standardised(targets), "squared_error")
        self.coefs_[-1] *= units.deviations
        self.intercepts_[-1] = units.restored(self.intercepts_[-1])
        return self

    def predict(self, X: Matrix) -> Floats:
        """A vector if y had one column, and else a column for each of y's."""
        with self._querying(X) as rows:
            outputs = self.model_.predictions(self._inputs.standardised(rows))
        values = self._outputs.restored(outputs)
        return values[:, 0] if values.shape[1] == 1 else values
