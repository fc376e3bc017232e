"""The models that the fits return, and the arguments that they share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import scipy

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen, readonly
from mlcanon.reference._core.types import Floats, Matrix, Vector
from mlcanon.reference._numerics.scales import in_range
from mlcanon.reference.mlp._layers import Activation, activated
from mlcanon.reference.mlp._losses import Data, Loss, admitted
from mlcanon.reference.mlp._network import Network

ADVICE = "lower the rate, or standardise the data"


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """A network, with one array of `weights` (out×in) and one of `biases` for each layer.

    `cost` is the mean loss of the training rows at these parameters, and `gradient_norm` is the
    length of its gradient, which is 0 at a stationary point. `history` has the cost at the start,
    and then after each step of `fit` or each epoch of `train`.
    """

    weights: tuple[Floats, ...] = field(repr=False)
    biases: tuple[Floats, ...] = field(repr=False)
    activation: Activation
    loss: Loss
    cost: float
    gradient_norm: float
    history: Floats = field(repr=False)

    def decision(self, query: Matrix) -> Floats:
        """The last layer's weighted inputs for each row, m×outputs.

        Raises ValueError for a query of the wrong width, or so large that a layer overflows.
        """
        rows = validate.matrix("query", query, columns=self.weights[0].shape[1])
        with np.errstate(all="ignore"):
            return Network(self.weights, self.biases, self.activation, self.loss).last_inputs(rows)

    def predictions(self, query: Matrix) -> Floats:
        """The outputs for each row: `decision` itself, or its sigmoid, softmax or exponential."""
        z = self.decision(query)
        with np.errstate(over="ignore"):
            if self.loss == "softmax":
                return np.asarray(scipy.special.softmax(z, axis=1))
            if self.loss == "poisson":
                return in_range("a prediction", np.exp(z))
        return activated(z, "sigmoid" if self.loss == "log_loss" else "identity")


@dataclass(frozen=True, eq=False)
class PenalisedModel(Model):
    """Its `cost` has the penalty. `history` has one entry for each of the `iterations`.

    `converged` says that the fit's own rule ended it. `scores` holds what `score` returned.
    """

    converged: bool
    iterations: int
    scores: Floats = field(repr=False)


M = TypeVar("M", bound=Model)


def model_of(kind: type[M], network: Network, end: tuple[float, Floats], **course: object) -> M:
    """`end` is the cost and its gradient, and `course` has the fields that follow them."""
    weights, biases = zip(*network.layers(), strict=True)
    norm = float(np.hypot.reduce(end[1]))
    build: Callable[..., M] = kind
    return build(weights, biases, network.activation, network.loss, end[0], norm, **course)


def given_data(X: Matrix, Y: Matrix, loss: Loss, sample_weight: Vector | None = None) -> Data:
    rows = validate.matrix("X", X)
    targets = admitted("Y", validate.matrix("Y", Y, len(rows)), loss)
    return rows, targets, readonly(validate.sample_weight(sample_weight, len(rows)))


def listed(name: str, value: object, what: str) -> list[object]:
    single = isinstance(value, str) or getattr(value, "shape", None) == ()
    if isinstance(value, Iterable) and not single:
        return list(value)
    raise ValueError(f"{name} must be a list with {what}, but has type {type(value).__name__}")


def given_start(
    weights: Sequence[Matrix], biases: Sequence[Vector], data: Data
) -> tuple[list[Floats], list[Floats]]:
    matrices = listed("weights", weights, "a matrix for each layer")
    vectors = listed("biases", biases, "a vector for each layer")
    if not matrices or len(matrices) != len(vectors):
        raise ValueError(
            "weights and biases must list the same layers, and at least one, but list "
            f"{len(matrices)} and {len(vectors)}"
        )
    inputs, outputs, Ws, bs = data[0].shape[1], data[1].shape[1], [], []
    for i, (W, b) in enumerate(zip(matrices, vectors, strict=True)):
        last = i == len(matrices) - 1
        Ws.append(validate.matrix(f"weights[{i}]", W, outputs if last else None, inputs))
        inputs = len(Ws[-1])
        bs.append(validate.vector(f"biases[{i}]", b, inputs))
    return Ws, bs
