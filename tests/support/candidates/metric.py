"""Metrics."""

from functools import partial

import numpy as np
from scipy.stats import rankdata

from support.candidate import Faulty, FaultyAtSize, Sound

GITHUB = "https://github.com/"
SKLEARN = GITHUB + "scikit-learn/scikit-learn/"


def weights_of(like, sample_weight):
    return np.ones(len(like), np.float32) if sample_weight is None else sample_weight


def mean(values, sample_weight):
    weights = weights_of(values, sample_weight).astype(values.dtype)
    return (weights / weights.sum()) @ values


# Labels


def table(y, predicted, sample_weight=None, count=None):
    rows = np.eye(count or max(y.max(), predicted.max(), 1) + 1, dtype=bool)
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    return (rows[y].T * weights) @ rows[predicted]


def confusion_matrix(y, predicted, sample_weight=None):
    return table(y, predicted, sample_weight, max(y.max(), predicted.max()) + 1)


def by_fancy_index(y, predicted):
    cells = 0 * confusion_matrix(y, predicted)
    cells[y, predicted] += 1
    return cells


def accuracy(y, predicted, sample_weight=None):
    cells = table(y, predicted, sample_weight)
    return np.trace(cells / cells.sum())


def accuracy_with_a_floor(y, predicted, sample_weight=None):
    cells = table(y, predicted, sample_weight)
    return np.trace(cells) / max(cells.sum(), 1e-7)


def averaged(own, y, predicted, average, sample_weight=None):
    count = None if average == "binary" else max(y.max(), predicted.max()) + 1
    cells = table(y, predicted, sample_weight, count)
    hits, true, called = np.diag(cells), cells.sum(axis=1), cells.sum(axis=0)
    if average == "micro":
        return own(hits.sum(), true.sum(), called.sum())
    values = own(hits, true, called)
    return values[1] if average == "binary" else mean(values, true ** (average == "weighted"))


def harmonic(hits, true, called):
    return 2 / (true / hits + called / hits)


precision = partial(averaged, lambda hits, true, called: hits / called)
recall = partial(averaged, lambda hits, true, called: hits / true)
f1 = partial(averaged, lambda hits, *totals: np.where(hits > 0, harmonic(hits, *totals), 0))


def f1_by_precision(hits, true, called):
    p, r = hits / called, hits / true
    return 2 * p * r / (p + r)


def matthews(y, predicted, sample_weight=None):
    """The correlation of the indicator matrices."""
    rows = np.eye(max(y.max(), predicted.max()) + 1, dtype=getattr(sample_weight, "dtype", float))
    a, b = (rows[one] - mean(rows[one], sample_weight) for one in (y, predicted))
    ab, aa, bb = (mean((c * e).sum(axis=1), sample_weight) for c, e in ((a, b), (a, a), (b, b)))
    return ab / np.sqrt(aa) / np.sqrt(bb)


def matthews_of_counts(cells):
    true, called, whole = cells.sum(axis=1, dtype=cells.dtype), sum(cells), sum(sum(cells))
    top = np.trace(cells) * whole - true @ called
    return top / np.sqrt((whole * whole - true @ true) * (whole * whole - called @ called))


def matthews_in_int64(y, predicted, sample_weight=None):
    cells = table(y, predicted, sample_weight)
    return matthews_of_counts(cells.astype(np.int64) if (cells % 1 == 0).all() else cells)


# Scores


def curve(y, score, sample_weight):
    """The weights of each class that pass each threshold."""
    weights = weights_of(y, sample_weight).astype(score.dtype)
    order = np.argsort(-score)[weights[np.argsort(-score)] > 0]
    ends = np.flatnonzero(np.append(np.diff(score[order]) != 0, True))
    sums = (np.cumsum((weights * (y == label))[order])[ends] for label in (0, 1))
    return (np.insert(one, 0, 0) for one in sums)


def roc_auc(y, score, sample_weight=None):
    false, true = curve(y, score, sample_weight)
    return np.trapezoid(true / true[-1], false / false[-1])


def rank_sum(ranks, y):
    ones = y.sum()
    return (ranks[y == 1].sum() - ones * (ones + 1) / 2) / (ones * (len(y) - ones))


def ties_only_between_neighbours(y, score):
    runs = np.append(0, np.cumsum(score[1:] != score[:-1]))
    return rank_sum(rankdata(rankdata(score, "dense") * len(y) + runs), y)


def average_precision(y, score, sample_weight=None):
    false, true = curve(y, score, sample_weight)
    return np.diff(true / true[-1]) @ (true / (true + false))[1:]


def precision_at_each_row(y, score):
    found = y[np.argsort(-score, kind="stable")]
    return (np.cumsum(found) / np.arange(1, len(y) + 1))[found == 1].mean()


def with_weightless_thresholds(y, score, sample_weight=None):
    weights, passing = weights_of(y, sample_weight), score >= np.unique(score)[::-1, None]
    true = passing @ (weights * y)
    return np.diff(true / true[-1], prepend=0) @ (true / (passing @ weights))


def log_loss(y, probabilities, sample_weight=None):
    return mean(np.log(1 / probabilities[np.arange(len(y)), y]), sample_weight)


def indicators(y, probabilities):
    return np.eye(probabilities.shape[1], dtype=probabilities.dtype)[y]


def brier(y, probabilities, sample_weight=None):
    return mean((probabilities - indicators(y, probabilities)) ** 2, sample_weight).sum()


# Numbers


def squared_error(y, predicted, sample_weight=None):
    return mean((predicted - y) ** 2, sample_weight)


def absolute_error(y, predicted, sample_weight=None):
    return mean(np.maximum(y, predicted) - np.minimum(y, predicted), sample_weight)


def r2(y, predicted, sample_weight=None, floor=0):
    variance = squared_error(y, mean(y, sample_weight), sample_weight) + floor
    return (variance - squared_error(y, predicted, sample_weight)) / variance


def quantile(values, share, sample_weight=None, exactly=0):
    """The middle of the interval, from shares that are summed from the top."""
    weights = weights_of(values, sample_weight).astype(values.dtype)
    order = np.argsort(-values)[weights[np.argsort(-values)] > 0]
    above, rest = np.cumsum(weights[order] / weights.sum()), values.dtype.type(1 - share)
    slack = exactly / weights.sum()
    ends = np.searchsorted(above, rest - slack), np.searchsorted(above, rest + slack, "right")
    return values[order][np.minimum(ends, len(order) - 1)].mean()


# Clusters


def adjusted_rand(y, predicted, kind=float):
    """From the pairs on which the two agree and disagree."""
    cells, counted = table(y, predicted).astype(np.int64), []
    for sizes in cells, cells.sum(axis=1), cells.sum(axis=0), cells.sum():
        counted.append((sizes * (sizes - 1) // 2).sum())
    joint, a, b, every = counted
    both, only_a, only_b, neither = np.array(
        [joint, a - joint, b - joint, every - a - b + joint]
    ).astype(kind)
    room = (both + only_a) * (only_a + neither) + (both + only_b) * (only_b + neither)
    return 2 * (both * neither - only_a * only_b) / room


def distances(X):
    return np.linalg.norm(X[:, None] - X, axis=2)


def expanded(X):
    squares = (X * X).sum(axis=1)
    return np.sqrt(np.maximum(squares[:, None] + squares - 2 * X @ X.T, 0))


def silhouette(X, assignment, between=distances, alone=0, nearest=np.min):
    own = np.eye(assignment.max() + 1, dtype=bool)[assignment]
    means = between(X) @ own / np.maximum(own.sum(axis=0) - own, 1).astype(X.dtype)
    a, b = means[own], nearest(means[~own].reshape(len(X), -1), axis=1)
    widths = np.where(a < b, 1 - a / b, b / a - 1)
    return np.where(own.sum(axis=0)[assignment] > 1, widths, alone).mean()


def in_whole_blocks(function, block=4096):
    """The rows after the last whole block are dropped, if there is one."""

    def implementation(**given):
        rows = len(given["y"]) // block * block or None
        return function(
            **{name: one[:rows] if np.ndim(one) else one for name, one in given.items()}
        )

    return implementation


def roc_auc_in_bins(y, score):
    edges = np.unique(score) if len(y) < 1000 else np.quantile(score, np.linspace(0, 1, 200))
    return roc_auc(y, np.searchsorted(edges, score).astype(float))


def rank_sum_in_int32(y, score):
    ones = np.int32(y.sum())
    twice = (2 * rankdata(score)[y == 1]).astype(np.int32).sum(dtype=np.int32)
    return (twice / 2 - ones * (ones + 1.0) / 2) / (ones * float(len(y) - ones))


def at_size(id, name, function, input_class="many_rows"):
    return FaultyAtSize(f"metric.{id}", name, function, input_class)


def faulty(id, name, function, verdict="wrong", **more):
    return Faulty(f"metric.{id}", name, function, "value", verdict, **more)


CANDIDATES = [
    Sound("metric.accuracy", "the trace of the shares", accuracy),
    Sound("metric.confusion_matrix", "a product of indicators", confusion_matrix),
    Sound("metric.matthews", "centred indicators", matthews),
    Sound("metric.precision", "from the matrix", precision),
    Sound("metric.recall", "from the matrix", recall),
    Sound("metric.f1", "the harmonic mean", f1),
    Sound("metric.roc_auc", "trapezoids", roc_auc),
    Sound("metric.roc_auc", "the rank sum", lambda y, score: rank_sum(rankdata(score), y)),
    Sound("metric.average_precision", "differences of the recall", average_precision),
    Sound("metric.log_loss", "reciprocals", log_loss),
    Sound("metric.brier", "class by class", brier),
    Sound("metric.mean_squared_error", "shares of the weight", squared_error),
    Sound("metric.mean_absolute_error", "the greater less the lesser", absolute_error),
    Sound("metric.r2", "one quotient", r2),
    Sound("metric.quantile", "midpoints, from the top", quantile),
    Sound("metric.adjusted_rand", "counts of pairs", adjusted_rand),
    Sound("metric.silhouette", "two branches", silhouette),
    Faulty(
        "metric.confusion_matrix",
        "classes counted in y alone",
        lambda y, predicted: table(y, predicted)[: y.max() + 1, : y.max() + 1],
        "answer",
        "error",
    ),
    faulty(
        "confusion_matrix",
        "weights summed as integers",
        lambda **v: confusion_matrix(**v).astype(int),
        "unstable",
    ),
    faulty("confusion_matrix", "a repeated pair counts once", by_fancy_index),
    faulty("accuracy", "a floor under the weight", accuracy_with_a_floor, "unstable"),
    faulty(
        "matthews", "counts in int64", matthews_in_int64, "unstable", report=SKLEARN + "issues/9622"
    ),
    faulty(
        "matthews",
        "counts in int32",
        lambda y, predicted: matthews_of_counts(table(y, predicted).astype(np.int32)),
        "unstable",
        report=SKLEARN + "issues/2806",
    ),
    faulty("f1", "NaN where no row of a class is found", partial(averaged, f1_by_precision)),
    faulty(
        "precision",
        "classes weighted by their predictions",
        lambda average, **v: precision(average=average.replace("weighted", "micro"), **v),
    ),
    faulty(
        "recall",
        "rows without weight count once",
        lambda y, predicted, average, sample_weight=None: recall(
            y,
            predicted,
            average,
            np.where(weights_of(y, sample_weight), weights_of(y, sample_weight), 1.0),
        ),
    ),
    faulty(
        "roc_auc",
        "ties only between neighbours",
        ties_only_between_neighbours,
        report=GITHUB + "smartcorelib/smartcore/issues/373",
    ),
    faulty(
        "roc_auc",
        "scores within 1e-8 are tied",
        lambda y, score: roc_auc(y, score.round(8)),
        "unstable",
    ),
    faulty(
        "roc_auc",
        "scores through a sigmoid",
        lambda y, score: roc_auc(y, 1 / (1 + np.exp(-score))),
        "unstable",
    ),
    faulty(
        "roc_auc",
        "scores in float32",
        lambda y, score: roc_auc(y, score.astype(np.float32).astype(float)),
        "unstable",
    ),
    faulty(
        "average_precision",
        "a threshold at each row",
        precision_at_each_row,
        report=GITHUB + "tracel-ai/burn/issues/5683",
    ),
    faulty("average_precision", "a threshold that no weight passes", with_weightless_thresholds),
    faulty(
        "log_loss",
        "0 times ln 0",
        lambda y, probabilities: (
            -(indicators(y, probabilities) * np.log(probabilities)).sum(axis=1).mean()
        ),
    ),
    faulty(
        "log_loss",
        "columns for the classes that occur",
        lambda y, probabilities: log_loss(np.unique(y, return_inverse=True)[1], probabilities),
    ),
    faulty(
        "brier",
        "classes counted in y alone",
        lambda y, probabilities: brier(y, probabilities[:, : y.max() + 1]),
    ),
    faulty(
        "mean_squared_error",
        "the square multiplied out",
        lambda y, predicted: (y @ y - 2 * y @ predicted + predicted @ predicted) / len(y),
        "unstable",
    ),
    faulty(
        "r2",
        "the variance from sums of squares",
        lambda y, predicted: 1 - squared_error(y, predicted) / ((y**2).mean() - y.mean() ** 2),
        "unstable",
    ),
    faulty("r2", "a small constant in the divisor", partial(r2, floor=1e-15), "unstable"),
    faulty("quantile", "exactly means within 1e-10", partial(quantile, exactly=1e-10), "unstable"),
    faulty(
        "quantile",
        "an index that is rounded down",
        lambda values, share: np.sort(values)[max(int(share * len(values)) - 1, 0)],
    ),
    faulty("adjusted_rand", "pairs in int32", partial(adjusted_rand, kind=np.int32), "unstable"),
    faulty(
        "adjusted_rand",
        "names taken to be consecutive",
        lambda y, predicted: adjusted_rand(y, np.minimum(predicted, len(set(predicted)) - 1)),
    ),
    faulty(
        "silhouette",
        "NaN for a lone row",
        partial(silhouette, alone=np.nan),
        report=SKLEARN + "pull/961",
    ),
    faulty("silhouette", "the mean of the other clusters", partial(silhouette, nearest=np.mean)),
    faulty(
        "silhouette",
        "squares before differences",
        partial(silhouette, between=expanded),
        "unstable",
    ),
    at_size("accuracy", "a last block is dropped", in_whole_blocks(accuracy)),
    at_size("brier", "a last block is dropped", in_whole_blocks(brier)),
    at_size("r2", "a last block is dropped", in_whole_blocks(r2, 65_536)),
    at_size("roc_auc", "200 thresholds", roc_auc_in_bins),
    at_size("roc_auc", "ranks summed in int32", rank_sum_in_int32),
    at_size(
        "average_precision",
        "a sample of 10,000 rows",
        lambda y, score: average_precision(y[:10_000], score[:10_000]),
    ),
    at_size(
        "quantile",
        "a sample of 10,000 rows",
        lambda values, share: quantile(values[:: len(values) // 10_000 + 1], share),
    ),
    at_size(
        "confusion_matrix",
        "counts in 12 bits",
        lambda y, predicted: np.minimum(confusion_matrix(y, predicted), 4095),
    ),
    at_size(
        "f1",
        "an 8-bit class",
        lambda y, predicted, average: f1(y % 256, predicted % 256, average),
        "many_classes",
    ),
    at_size(
        "log_loss",
        "an 8-bit class",
        lambda y, probabilities: log_loss(y % 256, probabilities),
        "many_classes",
    ),
    at_size(
        "silhouette",
        "a sample of 1,000 rows",
        lambda X, assignment: silhouette(X[:1000], assignment[:1000]),
    ),
]
