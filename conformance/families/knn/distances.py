"""Distances of chosen pairs of rows, with the tolerance rule's allowance in closed form.

A difference x − z moves by reach·(|x| + |z|). Those of a pair add up as errors of both signs do.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.spec.evaluation.array_oracle import growth
from mlcanon.spec.evaluation.tolerance import Precision
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.values import Array

# The numbers that are held at once. So few that every row of a small case is measured.
CELLS, _FEW_PAIRS = 2**17, 2**13
# Default cases stay below so many pairs, so that no library's tree is judged by a tree.
_MANY_PAIRS, _FEW_FEATURES = 2**27, 10


class Distances(NamedTuple):
    value: Array
    margin: Array

    def bounds(self, reach: float, slack: float) -> Iterator[tuple[Array, Array]]:
        """The narrower interval is enough for most answers, and leaves fewer cases open."""
        for margin in reach * self.value, self.margin:
            yield self.value - margin - slack, self.value + margin + slack


def _lengths(columns: Array) -> Array:
    """No square leaves the floats, and short numbers whose root is short give it exactly."""
    exponents = np.frexp(np.abs(columns).max(axis=0))[1]
    scaled = np.ldexp(columns, -exponents)
    return np.asarray(np.ldexp(np.sqrt(np.einsum("jp,jp->p", scaled, scaled)), exponents))


def directions(rows: Array) -> Array:
    return rows / _lengths(rows.T)[:, None]


def _measured(z: Array, x: Array, distance: str, reach: float) -> tuple[Array, Array]:
    """A column for each pair. Under cosine, 1 − cos rounds as 1 does."""
    summed = reach * growth(len(x))
    if distance == "cosine":
        value = _lengths(z / _lengths(z) - x / _lengths(x)) ** 2 / 2
        return value, summed * (2 + value)
    sides, moves = np.abs(z - x), reach * (np.abs(z) + np.abs(x))
    if distance == "manhattan":
        value = sides.sum(axis=0)
        return value, _lengths(moves) + 2 * summed * value
    value, moved = _lengths(sides), _lengths(moves)
    along = _lengths(sides / np.where(value > 0, value, 1) * moves)
    return value, along + (np.hypot(value, moved) - value) + 1.5 * summed * value


def between(
    Z: Array, X: Array, q: Numbers, i: Numbers, precision: Precision, distance: str = "euclidean"
) -> Distances:
    """From Z[q] to X[i], for places that broadcast."""
    shape = np.broadcast_shapes(q.shape, i.shape)
    q, i = (np.broadcast_to(places, shape).ravel() for places in (q, i))
    found, step = np.empty((2, q.size)), 1 + CELLS // X.shape[1]
    for start in range(0, q.size, step):
        part = slice(start, start + step)
        z, x = (rows.take(at[part], axis=0).T.copy() for rows, at in ((Z, q), (X, i)))
        found[:, part] = _measured(z, x, distance, precision.reach)
    found[1] += precision.units * float(np.finfo(precision.dtype).tiny)
    return Distances(*found.reshape(2, *shape))


def in_range(*tables: Array) -> tuple[list[Array], int]:
    """Times a power of two that leaves squares the most room, and its exponent."""
    shift = 480 - int(np.frexp(max(np.abs(one).max() for one in tables))[1])
    return [np.ldexp(one, shift) for one in tables], shift


def _least(Z: Array, X: Array, count: int, distance: str) -> Numbers:
    """So many nearest rows, in any order. What rounding may swap here is far within a margin."""
    if distance == "cosine":
        Z, X = directions(Z), directions(X)
    (Z, X), _ = in_range(Z, X)
    if len(Z) * len(X) > _MANY_PAIRS and X.shape[1] <= _FEW_FEATURES:
        power = 1 if distance == "manhattan" else 2
        return np.reshape(scipy.spatial.KDTree(X).query(Z, count, p=power)[1], (len(Z), count))
    found, step = np.empty((len(Z), count), np.intp), 1 + CELLS // len(X)
    for start in range(0, len(Z), step):
        some = Z[start : start + step]
        table = scipy.spatial.distance.cdist(
            some, X, "cityblock" if distance == "manhattan" else "sqeuclidean"
        )
        found[start : start + step] = table.argpartition(count - 1)[:, :count]
    return found


def nearest(evidence: Evidence, count: int) -> tuple[Numbers, Distances]:
    """So many rows or more for each query, the nearest first."""
    Z, X = evidence.inputs["query"], evidence.inputs["X"]
    distance, queries = evidence.inputs.get("distance", "euclidean"), np.arange(len(Z))[:, None]
    if count >= len(X) or len(Z) * len(X) <= _FEW_PAIRS:
        rows = np.tile(np.arange(len(X)), (len(Z), 1))
    else:
        rows = _least(Z, X, count, distance)
    value, margin = between(Z, X, queries, rows, evidence.precision, distance)
    order = value.argsort(kind="stable")
    return rows[queries, order], Distances(value[queries, order], margin[queries, order])


def slack(evidence: Evidence, value: Array, tolerance: float, power: int = 1) -> float:
    """The tolerance's share of the largest distance, or of the terms that cancel in it."""
    if not tolerance:
        return 0.0
    distance, size = evidence.inputs.get("distance"), value.max(initial=0)
    terms = np.abs(evidence.inputs["X"] - evidence.offsets.get("X", 0)).max() ** power
    if distance == "cosine":
        return float(tolerance * max(size, 1))
    return float(tolerance * (max(size, terms) if distance == "manhattan" else size or terms))
