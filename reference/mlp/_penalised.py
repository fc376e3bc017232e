"""Fits with a penalty and weights, which stop by themselves: Adam, momentum and L-BFGS."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import count, pairwise
from typing import Literal, TypeAlias, get_args

import numpy as np
import scipy

from mlcanon.reference._core import convergence, threads, validate
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference.mlp._formulas import widths
from mlcanon.reference.mlp._layers import Activation, Overflow, kind_of
from mlcanon.reference.mlp._losses import Data, Loss
from mlcanon.reference.mlp._model import (
    ADVICE,
    Model,
    PenalisedModel,
    given_data,
    given_start,
    model_of,
)
from mlcanon.reference.mlp._network import Network
from mlcanon.reference.mlp._steps import Adam, Momentum, drop_negligible, penalise

Method: TypeAlias = Literal["adam", "momentum", "nesterov"]
# numpy keeps the stream of a RandomState the same in every release.
Seed: TypeAlias = Whole | np.random.RandomState

# On a plateau an adaptive rate falls by this factor, until it is no more than the least.
_CUT, _LEAST_RATE = 5.0, 1e-6
# Too few for a value to fade from negligible to the end of float64.
_TIDY_STEPS = 256


def _stream(seed: Seed) -> np.random.RandomState:
    if isinstance(seed, np.random.RandomState):
        return seed
    return np.random.RandomState(validate.whole("seed", seed, at_most=2**32 - 1))


def _cost(network: Network, data: Data, rows: Ints, l2: float) -> tuple[float, Floats]:
    """(Σw·loss + ½·l2·Σ‖W‖²)/Σw over these rows, and its gradient."""
    cost, gradient = network.backpropagate(data, rows)
    if l2:
        cost += penalise(network.sizes, network.parameters, l2 / data[2][rows].sum(), gradient)
    return cost, gradient


def glorot_start(
    sizes: Vector, activation: Activation = "relu", seed: Seed = 0
) -> tuple[list[Floats], list[Floats]]:
    """Weights and biases for layers of these sizes, of which the first counts the inputs.

    Each is uniform within ±√(6/(inputs + outputs)), with 2 in place of 6 for the sigmoid.
    """
    kind_of(activation)
    random, weights, biases = _stream(seed), [], []
    for inputs, outputs in pairwise(widths("sizes", sizes)):
        reach = math.sqrt((2 if activation == "sigmoid" else 6) / (inputs + outputs))
        drawn = random.uniform(-reach, reach, (inputs + 1, outputs))
        weights.append(drawn[:-1].T.copy())
        biases.append(drawn[-1].copy())
    return weights, biases


def fit_stochastic(
    X: Matrix,
    Y: Matrix,
    weights: Sequence[Matrix],
    biases: Sequence[Vector],
    activation: Activation = "relu",
    loss: Loss = "squared_error",
    l2: Real = 0.0,
    sample_weight: Vector | None = None,
    *,
    method: Method = "adam",
    rate: Real = 0.001,
    beta_1: Real = 0.9,
    beta_2: Real = 0.999,
    epsilon: Real = 1e-8,
    momentum: Real = 0.9,
    decay: Real = 0.0,
    adaptive: bool = False,
    batch_size: Whole = 200,
    seed: Seed | None = 0,
    tolerance: Real = 1e-4,
    patience: Whole = 10,
    score: Callable[[Model], float] | None = None,
    max_iterations: Whole = 200,
    progress: bool = False,
) -> PenalisedModel:
    """Mini-batch descent by `adam_step` or `momentum_step`, from these weights and biases.

    A batch's cost is (Σw·`sample_loss` + ½·l2·Σ‖W‖²)/Σw over its own rows, and `history` has each
    epoch's mean of these. The seed orders the rows that have weight anew for each epoch, and None
    leaves them in order. After an epoch the rate is rate/(1 + rows seen)^decay.

    It stops when over `patience` epochs in a row fail to beat the best one by `tolerance`. An
    `adaptive` rate is first divided by 5 at each such plateau, until it is at most 1e-6. With a
    `score`, epochs are compared by that, higher being better, and the best one's network is kept.

    It warns with ConvergenceWarning after `max_iterations` epochs. Raises ValueError for a bad
    argument, and if it overflows.
    """
    data = given_data(X, Y, loss, sample_weight)
    network = Network(*given_start(weights, biases, data), activation, loss)
    l2, rate = validate.real("l2", l2, at_least=0), validate.positive("rate", rate)
    method, size = validate.word("method", method, get_args(Method)), len(network.parameters)
    rules = Adam(size, beta_1, beta_2, epsilon), Momentum(size, momentum, method == "nesterov")
    rule, decay = rules[0 if method == "adam" else 1], validate.real("decay", decay, at_least=0)
    rows, random = np.flatnonzero(data[2]), None if seed is None else _stream(seed)
    batches = threads.chunks(0, len(rows), validate.whole("batch_size", batch_size, at_least=1))
    tolerance = validate.real("tolerance", tolerance, at_least=0)
    patience = validate.whole("patience", patience)
    limit = validate.whole("max_iterations", max_iterations, at_least=1)
    history: list[float] = []
    scores: list[float] = []
    best, kept, stalled, steps = -math.inf, network.parameters, 0, count(1)
    report = Progress("mlp.fit_stochastic", enabled=progress, total=limit)
    with report, np.errstate(all="ignore"):
        try:
            while stalled <= patience and len(history) < limit:
                rows = rows if random is None else rows[random.permutation(len(rows))]
                mean, length = 0.0, rate * (1 + len(history) * len(rows)) ** -decay
                for batch in batches:
                    cost, gradient = _cost(network, data, rows[batch], l2)
                    rule.step(network.parameters, gradient, length)
                    if next(steps) % _TIDY_STEPS == 0:
                        drop_negligible(network.parameters)
                        drop_negligible(rule.drift)
                    mean += cost * ((batch.stop - batch.start) / len(rows))
                if score is not None:
                    now = model_of(Model, network, (mean, gradient), history=np.array(history))
                    scores.append(score(now))
                history.append(mean)
                merit = scores[-1] if scores else -mean
                stalled = 0 if merit >= best + tolerance else stalled + 1
                if merit > best:
                    best, kept = merit, network.parameters.copy() if scores else kept
                if adaptive and stalled > patience and rate > _LEAST_RATE:
                    rate, stalled = rate / _CUT, 0
                report.update(len(history), f"cost {mean:.4g}")
            network.parameters[:] = kept
            end = _cost(network, data, rows, l2)
        except Overflow:
            epoch = min(len(history) + 1, limit)
            raise ValueError(f"mlp.fit_stochastic overflowed in epoch {epoch}: {ADVICE}") from None
    if stalled <= patience:
        convergence.warn(
            f"mlp.fit_stochastic stopped short of tolerance={tolerance:g} (cost {mean:.3g}): "
            f"max_iterations={limit} was reached, so raise it, or standardise the data"
        )
    course = {"history": np.array(history), "scores": np.array(scores), "iterations": len(history)}
    return model_of(PenalisedModel, network, end, converged=stalled > patience, **course)


def fit_lbfgs(
    X: Matrix,
    Y: Matrix,
    weights: Sequence[Matrix],
    biases: Sequence[Vector],
    activation: Activation = "relu",
    loss: Loss = "squared_error",
    l2: Real = 0.0,
    sample_weight: Vector | None = None,
    *,
    tolerance: Real = 1e-4,
    max_iterations: Whole = 200,
    max_evaluations: Whole = 15_000,
    progress: bool = False,
) -> PenalisedModel:
    """Minimise the cost of `fit_stochastic`, with all rows as one batch, by scipy's L-BFGS.

    It stops when no derivative is above `tolerance`, or a step gains next to nothing. Otherwise
    it warns with ConvergenceWarning. Raises ValueError for a bad argument, and if it overflows.
    """
    data = given_data(X, Y, loss, sample_weight)
    network = Network(*given_start(weights, biases, data), activation, loss)
    l2, rows = validate.real("l2", l2, at_least=0), np.flatnonzero(data[2])
    tolerance = validate.real("tolerance", tolerance, at_least=0)
    limit = validate.whole("max_iterations", max_iterations, at_least=1)
    calls = validate.whole("max_evaluations", max_evaluations, at_least=1)
    history: list[float] = []

    def evaluate(parameters: Floats) -> tuple[float, Floats]:
        network.parameters[:] = parameters
        return _cost(network, data, rows, l2)

    def note(intermediate_result: scipy.optimize.OptimizeResult) -> None:
        history.append(intermediate_result.fun)
        report.update(len(history), f"cost {history[-1]:.4g}")

    report = Progress("mlp.fit_lbfgs", enabled=progress, total=limit)
    with report, np.errstate(all="ignore"):
        start = network.parameters.copy()
        found = scipy.optimize.minimize(
            evaluate,
            start,
            method="L-BFGS-B",
            jac=True,
            callback=note,
            options={"gtol": tolerance, "maxiter": limit, "maxfun": calls},
        )
        end = evaluate(found.x)
    if not found.success:
        spent = f"max_iterations={limit}" if found.nit >= limit else f"max_evaluations={calls}"
        cause = (
            f"{spent} was reached, so raise it, or" if found.status == 1 else "no step helps, so"
        )
        convergence.warn(
            f"mlp.fit_lbfgs stopped short of tolerance={tolerance:g} (cost {end[0]:.3g}): "
            f"{cause} standardise the data"
        )
    course = {"history": np.array(history), "scores": np.empty(0), "iterations": len(history)}
    return model_of(PenalisedModel, network, end, converged=bool(found.success), **course)
