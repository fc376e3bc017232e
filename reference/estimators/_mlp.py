"""Multilayer perceptrons."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import ClassVar, Literal, Self, TypeAlias

import numpy as np
from sklearn.base import MultiOutputMixin
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.utils import check_random_state

from mlcanon.reference import mlp
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Estimator, Regressor
from mlcanon.reference.estimators._classifier import Scored, best
from mlcanon.reference.estimators._labels import Target
from mlcanon.reference.estimators._parameters import RandomState
from mlcanon.reference.estimators._units import Units

_Loss: TypeAlias = Literal["squared_error", "log_loss", "softmax", "poisson"]
_OUTPUTS = {"squared_error": "identity", "log_loss": "logistic", "poisson": "exp"}


@dataclass(eq=False, repr=False)
class _Parameters:
    hidden_layer_sizes: Whole | Vector = (100,)
    activation: Literal["relu", "logistic", "tanh", "identity"] = "relu"
    _: KW_ONLY
    solver: Literal["adam", "sgd", "lbfgs"] = "adam"
    alpha: Real = 0.0001
    batch_size: Whole | Literal["auto"] = "auto"
    learning_rate: Literal["constant", "invscaling", "adaptive"] = "constant"
    learning_rate_init: Real = 0.001
    power_t: Real = 0.5
    max_iter: Whole = 200
    shuffle: bool = True
    random_state: RandomState = None
    tol: Real = 1e-4
    verbose: int = False
    warm_start: bool = False
    momentum: Real = 0.9
    nesterovs_momentum: bool = True
    early_stopping: bool = False
    validation_fraction: Real = 0.1
    beta_1: Real = 0.9
    beta_2: Real = 0.999
    epsilon: Real = 1e-8
    n_iter_no_change: Real = 10
    max_fun: Whole = 15000


@dataclass(eq=False, repr=False)
class _RegressorParameters(_Parameters):
    _: KW_ONLY
    loss: Literal["squared_error", "poisson"] = "squared_error"


class _Network(_Parameters, Estimator):
    model_: mlp.Model

    _settings: ClassVar = {"rate": "learning_rate_init", "Y": "y"}

    def _merit(self, model: mlp.Model, X: Floats, Y: Floats, weights: Floats) -> float:
        """The score on rows that are held out."""
        return float(r2_score(Y, model.predictions(X), sample_weight=weights))

    def _solver(self, random: np.random.RandomState) -> Callable[..., mlp.PenalisedModel]:
        """The reference's fit, with the settings that are its own."""
        solver = validate.word("solver", self.solver, ["adam", "sgd", "lbfgs"])
        schedules = ["constant", "invscaling", "adaptive"]
        schedule = validate.word("learning_rate", self.learning_rate, schedules), solver
        power = validate.real("power_t", self.power_t, at_least=0)
        ahead = _parameters.flag("nesterovs_momentum", self.nesterovs_momentum)
        wait = 2**62 if self.n_iter_no_change == math.inf else self.n_iter_no_change
        calls = _parameters.count("max_fun", self.max_fun)
        stochastic = partial(
            mlp.fit_stochastic,
            method="adam" if solver == "adam" else "nesterov" if ahead else "momentum",
            rate=validate.positive("learning_rate_init", self.learning_rate_init),
            beta_1=self.beta_1,
            beta_2=self.beta_2,
            epsilon=self.epsilon,
            momentum=self.momentum,
            decay=power if schedule == ("invscaling", "sgd") else 0.0,
            adaptive=schedule == ("adaptive", "sgd"),
            batch_size=200 if self.batch_size == "auto" else self.batch_size,
            seed=random if _parameters.flag("shuffle", self.shuffle) else None,
            patience=_parameters.count("n_iter_no_change", wait),
        )
        return partial(mlp.fit_lbfgs, max_evaluations=calls) if solver == "lbfgs" else stochastic

    def _split(
        self, targets: Floats, weights: Floats, loss: _Loss, random: np.random.RandomState
    ) -> tuple[Ints, Ints] | None:
        """The rows to train on and those to hold out, if any are."""
        share = validate.real("validation_fraction", self.validation_fraction, at_least=0, below=1)
        if not _parameters.flag("early_stopping", self.early_stopping) or self.solver == "lbfgs":
            return None
        rows = np.flatnonzero(weights)
        if share * len(rows) <= 1:
            raise ValueError(
                f"validation_fraction={share:g} of n_samples={len(rows)} holds out fewer than two "
                "rows: raise it, or turn early_stopping off"
            )
        strata = targets[rows] if loss == "log_loss" else None
        kept, held = train_test_split(rows, test_size=share, random_state=random, stratify=strata)
        return kept, held

    def _train(self, rows: Floats, targets: Floats, loss: _Loss, sample_weight: object) -> None:
        given = self.hidden_layer_sizes
        listed = [given] if isinstance(given, numbers.Number | str) else np.ravel(np.array(given))
        hidden = [_parameters.count("hidden_layer_sizes", size) for size in listed]
        sizes = [rows.shape[1], *hidden, targets.shape[1]]
        word = validate.word(
            "activation", self.activation, ["relu", "logistic", "tanh", "identity"]
        )
        activation: Literal["relu", "sigmoid", "tanh", "identity"]
        activation = "sigmoid" if word == "logistic" else word
        state = self.random_state
        drawn = isinstance(state, np.random.RandomState | None)
        random = check_random_state(state if drawn else _parameters.seed(state) % 2**32)
        fit = self._solver(random)
        if _parameters.flag("warm_start", self.warm_start) and hasattr(self, "model_"):
            start = [W.T for W in self.coefs_], self.intercepts_
            losses, seen = self.loss_curve_, getattr(self, "t_", 0)
            scores = getattr(self, "validation_scores_", None) or []
            if (before := [len(self.coefs_[0]), *map(len, self.intercepts_)]) != sizes:
                raise ValueError(f"warm_start needs the last fit's layers {before}, not {sizes}")
        else:
            start = mlp.glorot_start(sizes, activation, random)
            losses, seen, scores = [], 0, []
        weights = validate.sample_weight(_parameters.weights(sample_weight, len(rows)), len(rows))
        if split := self._split(targets, weights, loss, random):
            kept, held = split
            score = partial(self._merit, X=rows[held], Y=targets[held], weights=weights[held])
            fit = partial(fit, score=score)
            rows, targets, weights = rows[kept], targets[kept], weights[kept]
        model = self.model_ = fit(
            rows,
            targets,
            *start,
            activation,
            loss,
            validate.real("alpha", self.alpha, at_least=0),
            weights,
            tolerance=validate.real("tol", self.tol, at_least=0),
            max_iterations=_parameters.count("max_iter", self.max_iter),
            progress=bool(self.verbose),
        )
        self.coefs_: list[Floats] = [W.T.copy() for W in model.weights]
        self.intercepts_: list[Floats] = [b.copy() for b in model.biases]
        self.loss_curve_: list[float] = losses + model.history.tolist()
        self.loss_ = self.loss_curve_[-1] if len(model.history) else model.cost
        self.best_loss_ = None if split else min(self.loss_curve_, default=model.cost)
        self.validation_scores_: list[float] | None = (
            scores + model.scores.tolist() if split else None
        )
        self.best_validation_score_ = float(model.scores.max()) if split else None
        self.n_iter_, self.t_ = model.iterations, seen + model.iterations * len(rows)
        self.n_layers_, self.n_outputs_ = len(sizes), sizes[-1]
        self.out_activation_ = _OUTPUTS.get(loss, loss)


class MLPClassifier(Scored, _Network):
    """`mlp.fit_stochastic` or `mlp.fit_lbfgs` from `mlp.glorot_start`, with `alpha` as l2.

    The output is a softmax, or a sigmoid for two classes. Nothing is rescaled.

    Fitted: `classes_`, `coefs_`, `intercepts_`, `loss_`, `best_loss_`, `loss_curve_`, `n_iter_`,
    `t_`, `n_layers_`, `n_outputs_`, `out_activation_`, `validation_scores_` and
    `best_validation_score_`.
    """

    def fit(self, X: Matrix, y: Target, sample_weight: Vector | Real | None = None) -> Self:
        with self._fitting(X, y) as (rows, given):
            before = self.classes_.tolist() if hasattr(self, "model_") else None
            labels = self._encode(given, sample_weight)
            if self.warm_start and before not in (None, self.classes_.tolist()):
                raise ValueError(f"warm_start needs the last fit's classes {before} in y")
            two = len(labels.weighted) == 2
            targets = 1.0 * (labels.codes[:, None] == np.arange(int(two), len(labels.weighted)))
            self._train(rows, targets, "log_loss" if two else "softmax", labels.weights)
        return self

    def _merit(self, model: mlp.Model, X: Floats, Y: Floats, weights: Floats) -> float:
        right = best(model.decision(X)) == best(Y)
        return float(np.average(right, weights=weights))


class MLPRegressor(_RegressorParameters, MultiOutputMixin, Regressor, _Network):  # type: ignore[misc]
    """`mlp.fit_stochastic` or `mlp.fit_lbfgs` from `mlp.glorot_start`, with `alpha` as l2.

    The loss is summed over the columns of y. Nothing is rescaled.

    Fitted: `coefs_`, `intercepts_`, `loss_`, `best_loss_`, `loss_curve_`, `n_iter_`, `t_`,
    `n_layers_`, `n_outputs_`, `out_activation_`, `validation_scores_` and `best_validation_score_`.
    """

    # In a pickle of format 0, `model_` works in these units of X and of y.
    _retired: tuple[Units, Units] | None = None

    def fit(
        self, X: Matrix, y: Vector | Matrix, sample_weight: Vector | Real | None = None
    ) -> Self:
        with self._fitting(X, y, multi_output=True, y_numeric=True) as (rows, given):
            targets = validate.array("y", given, [None] * given.ndim).reshape(len(rows), -1)
            loss = validate.word("loss", self.loss, ["squared_error", "poisson"])
            self._train(rows, targets, loss, sample_weight)
        return self

    def predict(self, X: Matrix) -> Floats:
        """A vector if y had one column, and else a column for each of y's."""
        with self._querying(X) as rows:
            old = self._retired
            values = self.model_.predictions(old[0].standardised(rows) if old else rows)
        values = old[1].restored(values) if old else values
        return values[:, 0] if values.shape[1] == 1 else values
