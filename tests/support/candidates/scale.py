"""Scaling."""

from functools import partial

import numpy as np

from support.candidate import Faulty, FaultyAtSize, Sound

STANDARD, MIN_MAX = "scale.standard", "scale.min_max"
SKLEARN = "https://github.com/scikit-learn/scikit-learn/issues/"


def weighing(X, sample_weight):
    return X if sample_weight is None else X[sample_weight > 0]


def by_range(X, sample_weight, variances):
    return np.ptp(weighing(X, sample_weight), axis=0) == 0


def standard(X, query, sample_weight=None, is_constant=by_range):
    means = np.average(X, axis=0, weights=sample_weight)
    variances = np.average((X - means) ** 2, axis=0, weights=sample_weight)
    constant = is_constant(X, sample_weight, variances)
    return (query - means) * np.where(constant, 1, variances) ** -0.5


def from_sums_of_squares(X, query):
    variances = (X**2).mean(axis=0) - X.mean(axis=0) ** 2
    return (query - X.mean(axis=0)) / np.where(np.ptp(X, axis=0) == 0, 1, np.sqrt(variances))


def min_max(X, query, sample_weight=None, least=0):
    """As a product and a sum."""
    rows = weighing(X, sample_weight)
    ranges = np.ptp(rows, axis=0)
    factors = 1 / np.where(ranges <= least, 1, ranges)
    return query * factors - rows.min(axis=0) * factors


CANDIDATES = [
    Sound(STANDARD, "two passes, and the range for a constant", standard),
    Sound(MIN_MAX, "a product and a sum", min_max),
    Faulty(
        STANDARD,
        "a constant column's rounding taken for spread",
        lambda X, query: standard(X, query, None, lambda X, w, variances: variances == 0),
        "value",
        "unstable",
        report=SKLEARN + "17794",
    ),
    Faulty(
        STANDARD,
        "a small variance taken for none",
        partial(standard, is_constant=lambda X, w, variances: variances < 2e-15),
        "value",
        "unstable",
        report=SKLEARN + "19726",
    ),
    Faulty(
        STANDARD,
        "rows without weight keep a column from being constant",
        partial(standard, is_constant=lambda X, w, variances: by_range(X, None, variances)),
        "value",
    ),
    Faulty(STANDARD, "sums of squares", from_sums_of_squares, "value", "unstable"),
    Faulty(STANDARD, "0/0", lambda X, query: (query - X.mean(axis=0)) / X.std(axis=0), "value"),
    Faulty(
        MIN_MAX, "a small range taken for none", partial(min_max, least=1e-8), "value", "unstable"
    ),
    Faulty(
        MIN_MAX,
        "the greatest value starts at 0",
        lambda X, query: min_max(np.vstack([X, np.maximum(X[0], 0)]), query),
        "value",
    ),
    FaultyAtSize(
        STANDARD,
        "fitted on the first 50,000 rows",
        lambda X, query: standard(X[:50_000], query),
        "many_rows",
    ),
    FaultyAtSize(
        MIN_MAX,
        "a last block is dropped",
        lambda X, query: min_max(X[: len(X) // 256 * 256 or None], query),
        "many_raw_rows",
    ),
]
