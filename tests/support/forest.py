"""A plain forest that shares no choice with the reference, and can be given faults."""

from functools import partial

import numpy as np


def fair(random, y, trees):
    """Sorted, since a sample may come in any order."""
    return np.sort(random.integers(len(y), size=(trees, len(y))))


def weighted(random, weights, trees):
    """By inverting the cumulative weight."""
    ends = weights.cumsum(dtype=float)
    return ends.searchsorted(random.random((trees, len(weights))) * ends[-1], side="right")


def cuts(X, y, rows, query, queries, random, stops=lambda X, y: False, depth=np.inf):
    """Cut at a random drawn value of a random feature, until the rows or their targets agree."""
    varying = np.flatnonzero(np.ptp(X[rows], axis=0))
    if not len(queries):
        return
    if not len(varying) or (y[rows] == y[rows[0]]).all() or stops(X[rows], y[rows]) or not depth:
        yield queries, rows
        return
    feature = varying[random.integers(len(varying))]
    levels = sorted(set(X[rows, feature].tolist()))[:-1]
    cut = levels[random.integers(len(levels))]
    left, to_left = X[rows, feature] <= cut, query[queries, feature] <= cut
    yield from cuts(X, y, rows[left], query, queries[to_left], random, stops, depth - 1)
    yield from cuts(X, y, rows[~left], query, queries[~to_left], random, stops, depth - 1)


def cells(X, y, rows, query, queries, random):
    """A drawn row keeps its y, and any other query goes to a drawn row at random."""
    same = (query[:, None] == X[rows]).all(axis=2)
    anywhere = rows[random.integers(len(rows), size=len(query))]
    homes = np.where(same.any(axis=1), rows[same.argmax(axis=1)], anywhere)
    copies = (X[homes][:, None] == X[rows]).all(axis=2)
    return ((q, rows[copies[q]]) for q in queries)


def _many_cells(points, targets, rows, masses, random):
    """What `cells` gives the queries, for a large table. `points` numbers X and the queries."""
    own, asked = points[rows], points[len(targets) :]
    sums, totals = (
        np.zeros((len(points), width), targets.dtype) for width in (targets.shape[1], 1)
    )
    np.add.at(sums, own, masses[:, None] * targets[rows])
    np.add.at(totals[:, 0], own, masses)
    homes = np.where(totals[asked, 0] > 0, asked, random.choice(own, len(asked)))
    return sums[homes] / totals[homes]


def _last_mode(shares):
    return shares.shape[-1] - 1 - shares[..., ::-1].argmax(axis=-1)


def forest(X, y, task, trees, seed, query, *, draw=fair, soft=False, grow=None, masses=None):
    """On odd seeds, and with many trees, they are as free as the catalogue lets them be.

    `masses(rows)` is how much each draw counts in its tree.
    """
    grow = grow or (cells if seed % 2 or trees > 10 or len(X) > 72 else cuts)
    masses = masses or (lambda rows: np.ones(len(rows), X.dtype))
    random = np.random.default_rng(seed)
    samples = draw(random, y, trees)
    width = y.max() + 1 if task == "classification" else 1
    leaves = np.zeros((trees, len(query), width), X.dtype)
    targets = np.eye(width, dtype=X.dtype)[y] if task == "classification" else y[:, None]
    points = np.unique(np.vstack([X, query]), axis=0, return_inverse=True)[1].ravel()
    for tree, rows in enumerate(samples):
        if not len(rows := rows[masses(rows) > 0]):
            leaves[tree, :, 0] = 1  # with no weight to go by, any vote will do
            continue
        if grow is cells and len(X) > 72:
            leaves[tree] = _many_cells(points, targets, rows, masses(rows), random)
            continue
        for queries, own in grow(X, y, rows, query, np.arange(len(query)), random):
            leaves[tree, queries] = masses(own) @ targets[own] / masses(own).sum()
    if task == "regression":
        return {"samples": samples, "votes": leaves[..., 0], "predictions": leaves.mean(0)[:, 0]}
    votes = _last_mode(leaves)
    shares = (leaves if soft else np.eye(width, dtype=X.dtype)[votes]).mean(axis=0)
    labels = _last_mode(shares)
    return {"samples": samples, "votes": votes, "labels": labels, "probabilities": shares}


def with_options(
    X,
    y,
    task,
    trees,
    seed,
    query,
    sample_weight=None,
    max_depth=None,
    *,
    in_draws=True,
    in_leaves=False,
    **others,
):
    """The weights may set the chances of the draws, and what a draw counts for."""
    if sample_weight is not None and in_draws:
        others["draw"] = lambda random, y, trees: weighted(random, sample_weight, trees)
    if sample_weight is not None and in_leaves:
        others["masses"] = sample_weight.__getitem__
    if max_depth is not None:
        others["grow"] = partial(cuts, depth=max_depth)
    return forest(X, y, task, trees, seed, query, **others)
