"""Isotonic regression."""

from functools import partial

import numpy as np

from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed, unweighted
from support.neighbours import isotonic

FIT = "isotonic.fit"


def ranked(*names):
    def places(v):
        keys = [np.arange(len(v["x"])), *(v[name] for name in names[::-1])]
        return {"x": np.lexsort(keys).argsort()}

    return changed(isotonic, places)


def by_running_totals(x, y):
    """The slopes of the greatest convex minorant. Equal x in falling y are sure to be pooled."""
    order, fitted, start = np.lexsort((-y, x)), np.empty_like(y), 0
    totals = np.cumsum(np.append(y[:0], [y.dtype.type(0), *y[order]]))
    while start < len(y):
        slopes = (totals[start + 1 :] - totals[start]) / np.arange(1, len(y) - start + 1)
        end = start + 1 + slopes.argmin()
        fitted[order[start:end]], start = slopes.min(), end
    return {"fitted": fitted}


def pooled(*, steps_back=True, by_size=True):
    def solver(x, y):
        pools = []
        for place in np.unique(x):
            pools.append((y[x == place].mean(), x == place))
            while len(pools) > 1 and pools[-2][0] > pools[-1][0]:
                (first, some), (second, others) = pools.pop(), pools.pop()
                rows = some | others
                pools.append((y[rows].mean() if by_size else (first + second) / 2, rows))
                if not steps_back:
                    break
        return {"fitted": sum(mean * rows for mean, rows in pools)}

    return solver


def weightless_rows_kept(fitted, v):
    return np.where(v.get("sample_weight", 1) > 0, fitted, v["y"])


def running_maximum(x, y):
    return {"fitted": np.where(x <= x[:, None], y, -np.inf).max(axis=1)}


def on_a_stack(x, y, sample_weight=None, *, most_steps=np.inf):
    """Running means in the targets' type. Equal x in falling y are sure to be pooled."""
    weights = np.ones_like(y) if sample_weight is None else sample_weight
    order, pools = np.lexsort((-y, x)), []
    order = order[weights[order] > 0]
    for mean, weight in zip(y[order], weights[order], strict=True):
        pool, steps = (mean, weight, 1), 0
        while pools and pools[-1][0] >= pool[0] and (steps := steps + 1) <= most_steps:
            (low, some, rows), (high, more, others) = pools.pop(), pool
            pool = (low * some + high * more) / (some + more), some + more, rows + others
        pools.append(pool)
    means, _, sizes = zip(*pools, strict=True)
    return {"fitted": np.interp(x, x[order], np.repeat(means, sizes))}


def binned(v):
    edges = np.sort(v["x"])[:: 1 + len(v["x"]) // 1024]
    return {"x": edges.searchsorted(v["x"], side="right")}


CANDIDATES = [
    Sound("isotonic.interpolate", "by slopes", lambda x, y, query: np.interp(query, x, y)),
    Sound(FIT, "greatest least mean", isotonic),
    Sound(FIT, "running totals", by_running_totals),
    Sound(FIT, "a stack of means", changed(on_a_stack)),
    Following(FIT, "equal x may differ", ranked("x", "y")),
    Following(FIT, "weights ignored", changed(isotonic, unweighted)),
    Following(FIT, "rows not sorted", ranked()),
    Following(FIT, "equal x not pooled", ranked("x")),
    Faulty(FIT, "one step back", pooled(steps_back=False), "order"),
    Faulty(FIT, "a mean of means", pooled(by_size=False), "fitted"),
    Faulty(FIT, "a running maximum", running_maximum, "fitted"),
    Faulty(FIT, "left sorted", changed(isotonic, fitted=lambda f, v: np.sort(f)), "order"),
    Faulty(
        FIT, "rows without weight keep y", changed(isotonic, fitted=weightless_rows_kept), "order"
    ),
    Faulty(
        FIT,
        "close x are merged",
        changed(isotonic, lambda v: {"x": v["x"].round(9)}),
        "fitted",
        "unstable",
    ),
    FaultyAtSize(FIT, "a thousand bins", changed(on_a_stack, binned), "many_raw_rows"),
    FaultyAtSize(
        FIT, "100 steps back at most", changed(partial(on_a_stack, most_steps=100)), "many_rows"
    ),
]
