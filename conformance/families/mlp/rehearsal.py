"""A descent in floats, which tells whether a case is fair. No expected value comes from here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlcanon.spec.language.values import Array, Values


def _sigmoid(z: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-z)))


# Each activation, and its slope in terms of its value.
_FORMS: dict[str, tuple[Callable[[Array], Array], Callable[[Array], Array]]] = {
    "relu": (lambda z: np.maximum(z, 0), np.sign),
    "sigmoid": (_sigmoid, lambda a: a * (1 - a)),
    "tanh": (np.tanh, lambda a: 1 - a * a),
    "identity": (lambda z: z, np.ones_like),
}


@dataclass(frozen=True)
class Rehearsal:
    """Extremes over the whole descent. The first two are NaN or infinite after an overflow."""

    score: float
    """The largest weighted input of the last layer, in size."""
    parameter: float
    clearance: float
    """The least ReLU input whose slope is used, as a share of its terms' sizes."""


def rehearse(values: Values, steps: int) -> Rehearsal:
    weights, biases = list(values["weights"]), list(values["biases"])
    activate, slope = _FORMS[values["activation"]]
    score, parameter, clearance = np.float64(0), np.float64(0), 1.0
    with np.errstate(all="ignore"):
        for step in range(steps + 1):
            entering = [values["X"]]
            for W, b in zip(weights[:-1], biases[:-1], strict=True):
                z = entering[-1] @ W.T + b
                if values["activation"] == "relu" and step < steps:
                    terms = np.abs(entering[-1]) @ np.abs(W.T) + np.abs(b)
                    shares = np.where(z == 0, 0, np.abs(z) / terms)
                    clearance = min(clearance, float(np.fmin.reduce(shares, None, initial=1)))
                entering.append(activate(z))
            z = entering[-1] @ weights[-1].T + biases[-1]
            score = np.abs(z).max(initial=score)
            parameter = np.abs(np.concatenate(weights + biases, axis=None)).max(initial=parameter)
            if step == steps:
                break
            output = _sigmoid(z) if values["loss"] == "log_loss" else z
            delta = values["rate"] * (output - values["Y"]) / len(z)
            for position, a in reversed(list(enumerate(entering))):
                W, b = weights[position], biases[position]
                weights[position], biases[position] = W - delta.T @ a, b - delta.sum(axis=0)
                delta = delta @ W * slope(a) if position else delta
    return Rehearsal(float(score), float(parameter), clearance)
