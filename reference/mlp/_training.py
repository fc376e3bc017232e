"""The equations of training: the losses, a batch's penalised gradient, and the steps."""

from __future__ import annotations

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics.scales import in_range
from mlcanon.reference.mlp._losses import Loss, admitted, loss_and_delta, number_of
from mlcanon.reference.mlp._product import AT_B, multiply, new_panel
from mlcanon.reference.mlp._steps import Adam, Momentum, add_decay


def _loss_and_delta(z: Vector, y: Vector, loss: Loss) -> tuple[Floats, Floats]:
    delta = validate.vector("z", z).copy()
    targets = admitted("y", validate.vector("y", y, len(delta)), loss)
    with np.errstate(all="ignore"):
        return np.array(loss_and_delta(delta, targets, number_of(loss))), delta


def sample_loss(z: Vector, y: Vector, loss: Loss) -> float:
    """The loss of one sample, from the last layer's weighted inputs, summed over the outputs.

    It is ½(z − y)²; the log-loss of σ(z), for y in [0, 1]; −y·ln softmax(z), for y that sum to 1;
    or half the Poisson deviance of exp z, for y ≥ 0.
    """
    return float(in_range("the loss", _loss_and_delta(z, y, loss)[0]))


def loss_delta(z: Vector, y: Vector, loss: Loss) -> Floats:
    """The output less y, which is the derivative of `sample_loss` by z under each loss."""
    return in_range("the output less y", _loss_and_delta(z, y, loss)[1])


def batch_gradient(
    deltas: Matrix, inputs: Matrix, W: Matrix, l2: Real, sample_weight: Vector | None = None
) -> Floats:
    """(Σᵢwᵢδᵢaᵢᵀ + l2·W)/Σᵢwᵢ, from a row of `deltas` and one of `inputs` for each sample."""
    weights = validate.matrix("W", W)
    after = validate.matrix("deltas", deltas, columns=len(weights))
    before = validate.matrix("inputs", inputs, len(after), weights.shape[1])
    shares = validate.sample_weight(sample_weight, len(after))
    strength, gradient = validate.real("l2", l2, at_least=0), np.zeros(weights.shape)
    with np.errstate(all="ignore"):
        total = shares.sum()
        add_decay(weights.flatten(), strength / total, gradient.reshape(-1))
        pulls = after * (shares / total)[:, None]
        multiply(pulls, before.copy(), AT_B, gradient, gradient, new_panel())
    return in_range("the gradient", gradient)


def _last_step(rule: Adam | Momentum, gradients: Floats, rate: Real) -> Floats:
    length = validate.positive("rate", rate)
    with np.errstate(all="ignore"):
        for gradient in gradients:
            step = np.zeros(len(gradient))
            rule.step(step, gradient.copy(), length)
    return step


def adam_step(gradients: Matrix, rate: Real, beta_1: Real, beta_2: Real, epsilon: Real) -> Floats:
    """What Adam adds to the parameters in step t, where `gradients` has a row for each step.

    That is −rate·√(1 − β₂ᵗ)/(1 − β₁ᵗ)·m/(√v + ε). m and v start at 0, and move by 1 − β₁ and
    1 − β₂ of the way to each gradient and to its square.
    """
    history = validate.matrix("gradients", gradients)
    return _last_step(Adam(history.shape[1], beta_1, beta_2, epsilon), history, rate)


def momentum_step(gradients: Matrix, rate: Real, momentum: Real, nesterov: Whole) -> Floats:
    """What descent adds to the parameters, where `gradients` has a row for each step so far.

    That is the velocity, which starts at 0 and becomes momentum·velocity − rate·gradient. If
    `nesterov` is 1, it is what the velocity would become under the last gradient once more.
    """
    history = validate.matrix("gradients", gradients)
    ahead = bool(validate.whole("nesterov", nesterov, at_most=1))
    return _last_step(Momentum(history.shape[1], momentum, ahead), history, rate)
