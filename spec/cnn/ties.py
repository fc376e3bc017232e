"""Pooling's derivative where maxima tie, as they do after every ReLU."""

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.regions import between
from mlcanon.spec.catalogue.conditions import HELD, Condition, Evidence, Outcome, broken, compare
from mlcanon.spec.language.values import Array, Values


def _maxima(values: Values) -> Array:
    """A row for each window and a column for each pixel, with 1 at the window's maxima."""
    image, side, step = values["X"], values["pool_size"], values["stride"]
    marks = np.zeros((*values["upstream"].shape, *image.shape))
    for i, j, r in np.ndindex(values["upstream"].shape):
        window = np.s_[step * i : step * i + side, step * j : step * j + side, r]
        marks[i, j, r][window] = image[window] == image[window].max()
    return marks.reshape(-1, image.size)


def _groups(maxima: Array) -> Array:
    """Sets of pixels, as rows: each pixel, each window's maxima, and all that ties link to them."""
    linked = maxima
    while not np.array_equal(linked, wider := np.sign(linked @ maxima.T @ maxima)):
        linked = wider
    return np.vstack([np.eye(maxima.shape[1]), maxima, linked])


def shared_in_any_way(output: str, statement: str, equal_shares: Expr) -> Condition:
    """A set of pixels gets the gradient of each window whose maxima it holds, and some share of
    that of each window of whose maxima it holds a part.

    Where no two tied windows overlap, these bounds say all that there is to say.
    """

    def test(evidence: Evidence) -> Outcome:
        got, expected = evidence.answer[output], evidence.expect(equal_shares)
        precision, maxima = evidence.precision, _maxima(evidence.inputs)
        counts, upstream = maxima.sum(axis=1), evidence.inputs["upstream"].ravel()
        if counts.max() == 1:
            return compare(got, expected, precision.tolerance)
        groups = _groups(maxima)
        held = groups @ maxima.T
        least, most = (held == counts) * upstream, (held > 0) * upstream
        low, high = np.minimum(least, most).sum(axis=1), np.maximum(least, most).sum(axis=1)
        # The terms of an uneven share can be as large as the window's whole gradient.
        rounding = expected.allowance.ravel() + precision.reach * np.abs(upstream) @ maxima
        allowance = groups @ (rounding + precision.tolerance * np.abs(upstream).max())
        sums = groups @ got.ravel()
        if ((low - allowance <= sums) & (sums <= high + allowance)).all():
            return HELD
        pixels = [bound[: got.size].reshape(got.shape) for bound in (low, high, allowance)]
        note = "Tied maxima may share a window's gradient in any way; equal shares are shown."
        return broken(got, expected.value, note, lambda: between(*pixels))

    return Condition(output, statement, (output,), test, sharp=True)
