"""Whether a plane separates two classes."""

import numpy as np

from mlcanon.conformance.families.svm.margins import pairs_of
from mlcanon.conformance.families.svm.solver import optimum
from mlcanon.spec.language.values import Array, Values

_MOST_EXACT, _MOST_STEPS = 2**14, 200
_LENGTHS = 0.5 ** np.arange(40)


def _loss(margins: Array) -> float:
    return float(np.square(np.maximum(0, 1 - margins)).sum())


def is_separable(values: Values) -> bool:
    """A large table takes Newton's steps on the squared hinge, until a plane separates or the loss
    stops falling. There, a gap that float64 cannot resolve counts as none.
    """
    if pairs_of({**values, "m": 0}) <= _MOST_EXACT and values["n"] <= 72:
        return optimum({**values, "query": values["X"][:1], "m": 1}).separates
    X, y = values["X"], values["y"]
    rows = np.ones((len(X), X.shape[1] + 1))
    np.subtract(X, X[0], out=rows[:, 1:])
    rows /= np.maximum(np.maximum(rows.max(axis=0), -rows.min(axis=0)), np.finfo(float).tiny)
    rows *= y[:, None]
    plane, margins = np.zeros(rows.shape[1]), np.zeros(len(rows))
    for _ in range(_MOST_STEPS):
        short, loss = margins < 1, _loss(margins)
        step = np.linalg.lstsq(rows[short], 1 - margins[short], rcond=2.0**-48)[0]
        change = rows @ step
        # While a row is on the wrong side the loss is 1 at least, so such a fall is not rounding.
        falls = (_loss(margins + length * change) < loss * (1 - 2.0**-44) for length in _LENGTHS)
        length = next((one for one, fell in zip(_LENGTHS, falls, strict=True) if fell), 0)
        plane += length * step
        margins = rows @ plane
        if not length or margins.min() > 0:
            break
    return bool(margins.min() > 0)
