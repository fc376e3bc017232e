"""Pooling's derivative where maxima tie, as they do after every ReLU."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mlcanon.conformance.conditions.evidence import HELD, Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.conditions.regions import Region, between
from mlcanon.conformance.families import Checks
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.cnn.formulas import max_pool_backward
from mlcanon.spec.evaluation.oracle import is_large
from mlcanon.spec.language.values import Array

Places = np.ndarray[Any, np.dtype[np.intp]]
Sets = tuple[Places, Places]
"""Sets of pixels: for each membership, the set's number and the pixel."""


@dataclass(frozen=True)
class _Maxima:
    of_windows: Sets
    windows_of: Places
    """For each pixel, the windows of which it is a maximum, padded with −1."""
    counts: Places
    """By window."""

    def spread(self, by_window: Array) -> Array:
        """For each pixel, the sum over the windows of which it is a maximum."""
        windows, pixels = self.of_windows
        return np.bincount(pixels, by_window[windows], len(self.windows_of)).astype(np.float64)


def _maxima(evidence: Evidence) -> _Maxima:
    image, side, step = (evidence.inputs[name] for name in ("X", "pool_size", "stride"))
    places = np.arange(image.size).reshape(image.shape)
    covered = sliding_window_view(places, (side, side), (0, 1))[::step, ::step].reshape(-1, side**2)
    seen = image.ravel()[covered]
    windows, offsets = np.nonzero(seen == seen.max(axis=1, keepdims=True))
    pixels, windows_of = covered[windows, offsets], np.full((image.size, side**2), -1)
    windows_of[pixels, offsets] = windows
    return _Maxima((windows, pixels), windows_of, np.bincount(windows))


def _each_pixel(maxima: _Maxima) -> Sets:
    every = np.arange(len(maxima.windows_of))
    return every, every


def _groups(maxima: _Maxima) -> Iterator[Sets]:
    """Each pixel, each window's maxima, and all that ties link to them."""
    yield _each_pixel(maxima)
    yield maxima.of_windows
    (windows, pixels), (leaders, every) = maxima.of_windows, _each_pixel(maxima)
    starts = np.cumsum(maxima.counts) - maxima.counts
    while (
        (least := np.minimum.reduceat(leaders[pixels], starts)[windows]) < leaders[pixels]
    ).any():
        leaders = leaders.copy()
        np.minimum.at(leaders, leaders[pixels], least)
        while (leaders[leaders] < leaders).any():
            leaders = leaders[leaders]
    yield leaders, every


def _equal_shares(evidence: Evidence) -> tuple[Array, Array]:
    """By pixel, with its allowance. The statement pairs each pixel with every window."""
    maxima, upstream = evidence.once(_maxima), evidence.inputs["upstream"].ravel()
    # The terms of an uneven share can be as large as the window's whole gradient.
    rounding = evidence.precision.reach * maxima.spread(np.abs(upstream))
    if is_large(max_pool_backward.value, evidence.inputs):
        return maxima.spread(upstream / maxima.counts), 2 * rounding
    expected = evidence.expect(max_pool_backward.value)
    return expected.value.ravel(), expected.allowance.ravel() + rounding


def _sums(evidence: Evidence, sets: Sets) -> Region:
    """A set of pixels gets the gradient of each window whose maxima it holds, and some share of
    that of each window of whose maxima it holds a part.

    Where no two tied windows overlap, these bounds say all that there is to say.
    """
    maxima, upstream = evidence.once(_maxima), evidence.inputs["upstream"].ravel()
    numbers, pixels = sets
    met = maxima.windows_of[pixels]
    pairs, held = np.unique((numbers[:, None] * len(upstream) + met)[met >= 0], return_counts=True)
    owners, windows = np.divmod(pairs, len(upstream))
    most = upstream[windows]
    least, count = (held == maxima.counts[windows]) * most, numbers.max() + 1
    low, high = (np.bincount(owners, end(least, most), count) for end in (np.minimum, np.maximum))
    slack = evidence.once(_equal_shares)[1] + evidence.precision.tolerance * np.abs(upstream).max()
    return between(low, high, np.bincount(numbers, slack[pixels]))


def _shared_in_any_way(statement: Statement, **mistake: object) -> list[Check]:
    equal_shares = evaluated(max_pool_backward, statement["value"])

    def is_plain(evidence: Evidence) -> bool:
        has_ties = evidence.once(_maxima).counts.max() > 1
        return not has_ties and not is_large(max_pool_backward.value, evidence.inputs)

    def test(evidence: Evidence) -> Outcome:
        if is_plain(evidence):
            return equal_shares.test(evidence)
        got, groups = evidence.answer["value"], _groups(evidence.once(_maxima))
        sums = ((one, np.bincount(one[0], got.flat[one[1]]).astype(np.float64)) for one in groups)
        if all(_sums(evidence, one).holds(total) for one, total in sums):
            return HELD
        note = "Tied maxima may share a window's gradient in any way; equal shares are shown."
        return broken(got, evidence.once(_equal_shares)[0].reshape(got.shape), note)

    def region(evidence: Evidence) -> Region | None:
        if is_plain(evidence) and equal_shares.region:
            return equal_shares.region(evidence)
        each, shape = (
            _sums(evidence, _each_pixel(evidence.once(_maxima))),
            evidence.inputs["X"].shape,
        )
        expected, allowance = each.expected.reshape(shape), each.allowance.reshape(shape)
        return replace(each, expected=expected, allowance=allowance)

    return [] if mistake else [replace(equal_shares, test=test, region=region)]


CHECKS: Checks = {"cnn.max_pool_backward": _shared_in_any_way}
