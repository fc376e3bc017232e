"""Lloyd's algorithm in plain numpy, with every choice that the problem leaves open."""

import numpy as np


def nearest(rows, centers, ties="last"):
    squares = np.array([np.einsum("ij,ij->i", gaps, gaps) for gaps in map(rows.__sub__, centers)]).T
    tied = squares == squares.min(axis=1, keepdims=True)
    if ties == "mixed":  # equal rows go different ways
        turns = np.arange(len(rows)) % tied.sum(axis=1)
        return (tied.cumsum(axis=1) > turns[:, None]).argmax(axis=1)
    return (
        tied.argmax(axis=1) if ties == "first" else len(centers) - 1 - tied[:, ::-1].argmax(axis=1)
    )


def lloyd(
    X, centers, query, sample_weight=None, *, ties="last", empty="stay", limit=2000, tolerance=0
):
    """It stops once the centres' squared moves are within `tolerance` of the data's variance."""
    weights = np.ones(len(X), X.dtype) if sample_weight is None else sample_weight
    centers, assignment = centers.copy(), nearest(X, centers, ties)
    for _ in range(limit):
        before = centers.copy()
        for k in range(len(centers)):
            own = weights * (assignment == k)
            if own.any() or empty == "0/0":
                # einsum adds one row after another, which loses more than BLAS does.
                centers[k] = np.einsum("i,ij", own, X) / own.sum()
            elif empty == "far":
                centers[k] = 16 * np.abs(X).max()
            elif empty == "farthest row":
                squares = ((X[:, None] - centers) ** 2).sum(axis=2).min(axis=1)
                centers[k] = X[(squares * (weights > 0)).argmax()]
        assignment = nearest(X, centers, ties)
        if not ((centers - before) ** 2).sum() > (tolerance and tolerance * X.var(axis=0).mean()):
            break
    return {
        "centers": centers,
        "assignment": assignment,
        "objective": weights @ ((X - centers[assignment]) ** 2).sum(axis=1),
        "labels": nearest(query, centers, ties),
    }
