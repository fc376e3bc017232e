"""Plain gradient descent, from a given start or a seeded one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from mlcanon.reference._core import convergence, threads, validate
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector, Whole
from mlcanon.reference.mlp._formulas import widths
from mlcanon.reference.mlp._layers import Activation, Overflow
from mlcanon.reference.mlp._losses import Loss
from mlcanon.reference.mlp._model import ADVICE, Model, given_data, given_start, listed, model_of
from mlcanon.reference.mlp._network import Network
from mlcanon.reference.mlp._steps import Momentum

__all__ = ["Model", "fit", "train"]  # pickles of format 0 look for the model here

# A burst can kill or saturate every hidden unit, after which the last bias alone brings the cost
# down again. So a cost this many times the first counts as divergence, wherever the run ends.
_BURST = 10.0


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
    `sample_loss`: ½‖output − y‖² with an identity output, or, with a sigmoid output and Y in
    [0, 1], the log-loss summed over outputs, in which nothing is clipped. The losses "softmax" and
    "poisson" have a softmax and an exponential for their output. A step costs O(n·parameters).

    Raises ValueError for a bad argument, and if the descent diverges until it overflows.
    """
    data = given_data(X, Y, loss)
    network = Network(*given_start(weights, biases, data), activation, loss)
    rows, descent = np.arange(len(data[0])), Momentum(len(network.parameters))
    rate, steps = validate.positive("rate", rate), validate.whole("steps", steps)
    with Progress("mlp.fit", enabled=progress, total=steps) as report, np.errstate(all="ignore"):
        cost, gradient = network.backpropagate(data, rows)
        history = [cost]
        for step in range(1, steps + 1):
            try:
                descent.step(network.parameters, gradient, rate)
                cost, gradient = network.backpropagate(data, rows)
            except Overflow:
                message = f"mlp.fit diverged, and overflowed in step {step}: {ADVICE}"
                raise ValueError(message) from None
            history.append(cost)
            report.update(step, f"cost {cost:.4g}")
        return model_of(Model, network, (cost, gradient), history=np.array(history))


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
    data = given_data(X, Y, loss)
    inner = widths("hidden", hidden) if listed("hidden", hidden, "each layer's size") else ()
    rate = validate.positive("rate", rate)
    epochs = validate.whole("epochs", epochs)
    batch_size = validate.whole("batch_size", batch_size, at_least=1)
    random = np.random.default_rng(validate.whole("seed", seed))
    sizes = [data[0].shape[1], *map(int, inner), data[1].shape[1]]
    network = Network(*_random_start(sizes, activation, random), activation, loss)
    rows, descent = np.arange(len(data[0])), Momentum(len(network.parameters))
    with Progress("mlp.train", enabled=progress, total=epochs) as report, np.errstate(all="ignore"):
        cost, gradient = network.backpropagate(data, rows)
        history = [cost]
        for epoch in range(1, epochs + 1):
            order = random.permutation(len(rows))
            try:
                for batch in threads.chunks(0, len(rows), batch_size):
                    _, gradient = network.backpropagate(data, order[batch])
                    descent.step(network.parameters, gradient, rate)
                cost, gradient = network.backpropagate(data, rows)
            except Overflow:
                message = f"mlp.train diverged, and overflowed in epoch {epoch}: {ADVICE}"
                raise ValueError(message) from None
            history.append(cost)
            report.update(epoch, f"cost {cost:.4g}")
        model = model_of(Model, network, (cost, gradient), history=np.array(history))
    first, peak = history[0], max(history)
    if model.cost > first or peak > _BURST * first:
        course = f"rose from {first:.3g} to {peak:.3g}, and ended at {model.cost:.3g}"
        convergence.warn(f"mlp.train diverged. Its cost {course}: {ADVICE}")
    return model
