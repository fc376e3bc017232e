"""Pooling's derivative where maxima tie, as they do after every ReLU."""

from dataclasses import replace

import numpy as np

from mlcanon.conformance.conditions.evidence import HELD, Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.conditions.regions import Region, between
from mlcanon.conformance.families import Checks
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.cnn.formulas import max_pool_backward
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


def _sums(evidence: Evidence, maxima: Array, groups: Array) -> Region:
    """A set of pixels gets the gradient of each window whose maxima it holds, and some share of
    that of each window of whose maxima it holds a part.

    Where no two tied windows overlap, these bounds say all that there is to say.
    """
    precision, upstream = evidence.precision, evidence.inputs["upstream"].ravel()
    held = groups @ maxima.T
    least, most = (held == maxima.sum(axis=1)) * upstream, (held > 0) * upstream
    low, high = np.minimum(least, most).sum(axis=1), np.maximum(least, most).sum(axis=1)
    # The terms of an uneven share can be as large as the window's whole gradient.
    rounding = evidence.expect(max_pool_backward.value).allowance.ravel()
    rounding = rounding + precision.reach * np.abs(upstream) @ maxima
    return between(low, high, groups @ (rounding + precision.tolerance * np.abs(upstream).max()))


def _shared_in_any_way(statement: Statement, **mistake: object) -> list[Check]:
    equal_shares = evaluated(max_pool_backward, statement["value"])

    def test(evidence: Evidence) -> Outcome:
        got, maxima = evidence.answer["value"], _maxima(evidence.inputs)
        if maxima.sum(axis=1).max() == 1:
            return equal_shares.test(evidence)
        groups = _groups(maxima)
        if _sums(evidence, maxima, groups).holds(groups @ got.ravel()):
            return HELD
        note = "Tied maxima may share a window's gradient in any way; equal shares are shown."
        return broken(got, evidence.expect(max_pool_backward.value).value, note)

    def region(evidence: Evidence) -> Region | None:
        maxima, shape = _maxima(evidence.inputs), evidence.inputs["X"].shape
        if maxima.sum(axis=1).max() == 1 and equal_shares.region:
            return equal_shares.region(evidence)
        each = _sums(evidence, maxima, np.eye(maxima.shape[1]))
        expected, allowance = each.expected.reshape(shape), each.allowance.reshape(shape)
        return replace(each, expected=expected, allowance=allowance)

    return [] if mistake else [replace(equal_shares, test=test, region=region)]


CHECKS: Checks = {"cnn.max_pool_backward": _shared_in_any_way}
