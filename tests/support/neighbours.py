"""Neighbours, DBSCAN and isotonic regression in plain numpy, with other legal choices."""

from zlib import crc32

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from mlcanon.conformance.adapter import Unsupported


def up_to(rows, table):
    if len(table) > rows:
        raise Unsupported("it is too slow on so many rows")


def distances(X, query, distance="euclidean"):
    if distance == "cosine":
        X, query = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (X, query))
        return 1 - query @ X.T
    sides = (z[:, None] - x for z, x in zip(query.T, X.T.copy(), strict=True))
    return sum(map(np.abs, sides)) if distance == "manhattan" else sum(map(np.square, sides)) ** 0.5


def centred(X, query, distance="euclidean"):
    """Sound, but exact ties no longer come out equal."""
    origin = X.mean(axis=0) * (distance != "cosine")
    return distances(X - origin, query - origin, distance)


def expanded(X, query, distance="euclidean"):
    if distance != "euclidean":
        return distances(X, query, distance)
    return np.sqrt(np.maximum((query**2).sum(axis=1)[:, None] - 2 * query @ X.T + (X**2).sum(1), 0))


def search(X, query, k, distance="euclidean", *, measure=distances):
    """Each query breaks its ties in its own way."""
    D = measure(X, query, distance)
    if D.size > 10_000:
        indices = D.argsort()[:, :k]
    else:
        indices = np.lexsort((np.random.default_rng(crc32(X.tobytes())).random(D.shape), D))[:, :k]
    return {"indices": indices, "distances": np.take_along_axis(D, indices, 1)}


def inverse(D, power=1):
    return np.where(D.min(axis=1, keepdims=True) == 0, D == 0, 1 / D**power).astype(D.dtype)


def outputs(weights, targets, task, classes):
    """Of tied classes, the last wins."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    if task == "regression":
        return {"predictions": (shares * targets).sum(axis=1)}
    p = np.column_stack([(shares * (targets == c)).sum(axis=1) for c in range(int(classes))])
    return {"probabilities": p, "labels": p.shape[1] - 1 - p[:, ::-1].argmax(axis=1)}


def fit(X, y, task, k, weighting, query, *, measure=distances, weigh=inverse):
    indices, D = search(X, query, k, measure=measure).values()
    weights = weigh(D) if weighting == "distance" else np.ones_like(D)
    return outputs(weights, y[indices], task, y.max() + 1)


def dbscan(
    X, radius, min_points, sample_weight=None, *, measure=distances, within=np.less_equal, own=1
):
    """A cluster is named for its last core, and a border row joins any that reaches it."""
    weights = np.ones(len(X), X.dtype) if sample_weight is None else sample_weight
    blocks = np.split(X, range(48, len(X), 48))
    near = np.vstack([within(measure(X, some), X.dtype.type(radius)) for some in blocks])
    totals = np.hstack([some @ weights for some in np.array_split(near, len(blocks))])
    core = totals - (1 - own) * near.diagonal() * weights >= min_points
    sets = connected_components(csr_array(near & core & core[:, None]))[1]
    last = np.zeros(len(X), int)
    np.maximum.at(last, sets, np.arange(len(X)))
    reach, assignment = near[~core] & core, last[sets]
    luck = reach * (1 + np.random.default_rng(crc32(X.tobytes())).random(reach.shape))
    assignment[~core] = np.where(reach.any(axis=1), assignment[luck.argmax(axis=1)], -1)
    return {"core": core.astype(int), "assignment": assignment}


def isotonic(x, y, sample_weight=None):
    """The greatest, over starts, of the least mean over ends. Rows without weight interpolate."""
    up_to(400, x)
    weights = np.ones_like(y) if sample_weight is None else sample_weight
    knots = np.unique(x[weights > 0])
    inside = weights * (knots[:, None, None] <= x) * (x <= knots[:, None])
    with np.errstate(invalid="ignore"):
        means = inside @ y / inside.sum(axis=2)
    steps = [means[: at + 1, at:].min(axis=1).max() for at in range(len(knots))]
    return {"fitted": np.interp(x, knots, steps)}
