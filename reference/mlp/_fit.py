"""Gradient descent from a given start or a seeded one, and the model that both return."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import get_args

import numpy as np

from mlcanon.reference._core import convergence, threads, validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector, Whole
from mlcanon.reference.mlp._formulas import widths
from mlcanon.reference.mlp._layers import Activation, Overflow, activated
from mlcanon.reference.mlp._network import Loss, Network

# A burst can kill or saturate every hidden unit, after which the last bias alone brings the cost
# down again. So a cost this many times the first counts as divergence, wherever the run ends.
_BURST = 10.0
_ADVICE = "lower the rate, or standardise the data"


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

    def predictions(self, query: Matrix) -> Floats:
        """The outputs for each row, m×outputs. Under the log-loss each is a probability.

        Raises ValueError for a query of the wrong width, or so large that a layer overflows.
        """
        rows = validate.matrix("query", query, columns=self.weights[0].shape[1])
        with np.errstate(all="ignore"):
            z = Network(self.weights, self.biases, self.activation, self.loss).last_inputs(rows)
        return activated(z, "sigmoid" if self.loss == "log_loss" else "identity")


def _data(X: Matrix, Y: Matrix, loss: Loss) -> tuple[Floats, Floats]:
    rows = validate.matrix("X", X)
    targets = validate.matrix("Y", Y, len(rows))
    if validate.word("loss", loss, get_args(Loss)) == "log_loss":
        inside = (targets >= 0) & (targets <= 1)
        validate.require("Y", targets, inside, "lie in [0, 1] under the log-loss")
    return rows, targets


def _listed(name: str, value: object, what: str) -> list[object]:
    single = isinstance(value, str) or getattr(value, "shape", None) == ()
    if isinstance(value, Iterable) and not single:
        return list(value)
    raise ValueError(f"{name} must be a list with {what}, but has type {type(value).__name__}")


def _given_start(
    weights: Sequence[Matrix], biases: Sequence[Vector], inputs: int, outputs: int
) -> tuple[list[Floats], list[Floats]]:
    matrices = _listed("weights", weights, "a matrix for each layer")
    vectors = _listed("biases", biases, "a vector for each layer")
    if not matrices or len(matrices) != len(vectors):
        raise ValueError(
            "weights and biases must list the same layers, and at least one, but list "
            f"{len(matrices)} and {len(vectors)}"
        )
    Ws, bs = [], []
    for i, (W, b) in enumerate(zip(matrices, vectors, strict=True)):
        last = i == len(matrices) - 1
        Ws.append(validate.matrix(f"weights[{i}]", W, outputs if last else None, inputs))
        inputs = len(Ws[-1])
        bs.append(validate.vector(f"biases[{i}]", b, inputs))
    return Ws, bs


def _random_start(
    sizes: Sequence[int], activation: Activation, random: np.random.Generator
) -> tuple[list[Floats], list[Floats]]:
    # ReLU halves the mean square of what passes through, so the layers before it double it.
    gains = [2.0 if activation == "relu" else 1.0] * (len(sizes) - 2) + [1.0]
    weights: list[Floats] = [
        random.normal(scale=math.sqrt(gain / inputs), size=(outputs, inputs))
        for gain, (inputs, outputs) in zip(gains, pairwise(sizes), strict=True)
    ]
    return weights, [np.zeros(size) for size in sizes[1:]]


def _model(network: Network, history: list[float]) -> Model:
    weights, biases = zip(*network.layers(), strict=True)
    return Model(
        weights=weights,
        biases=biases,
        activation=network.activation,
        loss=network.loss,
        cost=history[-1],
        gradient_norm=float(np.hypot.reduce(network.gradient)),
        history=np.array(history),
    )


def fit(
    X: Matrix,
    Y: Matrix,
    weights: Sequence[Matrix],
    biases: Sequence[Vector],
    activation: Activation = "relu",
    loss: Loss = "squared_error",
    rate: Real = 0.01,
    steps: Whole = 200,
    *,
    progress: bool = False,
) -> Model:
    """Take exactly `steps` steps of full-batch gradient descent from these weights and biases.

    Y is n×outputs, and `activation` is that of the hidden layers. The cost is the mean over rows of
    ½‖output − y‖² with an identity output, or, with a sigmoid output and Y in [0, 1], of the
    log-loss summed over outputs, in which nothing is clipped. A step costs O(n·parameters).

    Raises ValueError for a bad argument, and if the descent diverges until it overflows.
    """
    rows, targets = _data(X, Y, loss)
    start = _given_start(weights, biases, rows.shape[1], targets.shape[1])
    network = Network(*start, activation, loss)
    rate, steps = validate.positive("rate", rate), validate.whole("steps", steps)
    with Progress("mlp.fit", enabled=progress, total=steps) as report, np.errstate(all="ignore"):
        history = [network.backpropagate(rows, targets)]
        for step in range(1, steps + 1):
            try:
                network.descend(rate)
                history.append(network.backpropagate(rows, targets))
            except Overflow:
                message = f"mlp.fit diverged, and overflowed in step {step}: {_ADVICE}"
                raise ValueError(message) from None
            report.update(step, f"cost {history[-1]:.4g}")
        return _model(network, history)


def train(
    X: Matrix,
    Y: Matrix,
    hidden: Vector,
    seed: Whole = 0,
    *,
    activation: Activation = "relu",
    loss: Loss = "squared_error",
    rate: Real = 0.01,
    epochs: Whole = 200,
    batch_size: Whole = 32,
    progress: bool = False,
) -> Model:
    """Mini-batch descent on the cost of `fit`, with hidden layers of these sizes (or with none).

    The seed draws the weights, which are normal with variance 1/inputs (2/inputs before a ReLU),
    and each epoch's order of the rows. Biases start at 0. An epoch takes one step on the mean cost
    of each batch, of which the last may be short. Every epoch is run: `history` shows whether the
    cost was still falling. Nothing is rescaled, and the default rate suits standardised data.

    It warns with ConvergenceWarning if it diverges: the cost ends above its start, or passes ten
    times that after some epoch. Raises ValueError for a bad argument, and if it overflows.
    """
    rows, targets = _data(X, Y, loss)
    inner = widths("hidden", hidden) if _listed("hidden", hidden, "each layer's size") else ()
    rate = validate.positive("rate", rate)
    epochs = validate.whole("epochs", epochs)
    batch_size = validate.whole("batch_size", batch_size, at_least=1)
    random = np.random.default_rng(validate.whole("seed", seed))
    sizes = [rows.shape[1], *map(int, inner), targets.shape[1]]
    network = Network(*_random_start(sizes, activation, random), activation, loss)
    with Progress("mlp.train", enabled=progress, total=epochs) as report, np.errstate(all="ignore"):
        history = [network.backpropagate(rows, targets)]
        for epoch in range(1, epochs + 1):
            order = random.permutation(len(rows))
            try:
                for batch in threads.chunks(0, len(rows), batch_size):
                    network.backpropagate(rows[order[batch]], targets[order[batch]])
                    network.descend(rate)
                history.append(network.backpropagate(rows, targets))
            except Overflow:
                message = f"mlp.train diverged, and overflowed in epoch {epoch}: {_ADVICE}"
                raise ValueError(message) from None
            report.update(epoch, f"cost {history[-1]:.4g}")
        model = _model(network, history)
    first, peak = history[0], max(history)
    if model.cost > first or peak > _BURST * first:
        course = f"rose from {first:.3g} to {peak:.3g}, and ended at {model.cost:.3g}"
        convergence.warn(f"mlp.train diverged. Its cost {course}: {_ADVICE}")
    return model
