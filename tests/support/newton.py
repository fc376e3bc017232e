"""Sound Newton boosting in plain numpy, which takes every legal choice at random."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, softmax

from support.gboost import sides

LEFT, RIGHT = True, False


@dataclass
class Grower:
    """The fields from `least_gain` on make it follow a variant, or give it a fault."""

    points: np.ndarray
    weights: np.ndarray
    l2: float
    min_child_weight: float
    min_leaf_rows: int
    random: np.random.Generator
    least_gain: float = 0
    counting: str = "weighed"
    root: str = "steps"
    forgets: bool = False
    merit: object = field(default=lambda G, H, rows, l2: G**2 / (H + l2))
    value: object = field(default=lambda G, H, l2: -G / (H + l2))
    is_heavy: object = field(default=lambda H, rows, least: least <= H)
    missing_sides: tuple = (LEFT, RIGHT)
    parts_missing: bool = True
    forgets_side: bool = False

    def cuts(self, rows, features):
        """Orders of the rows and cuts in them, with each one's feature, gap and missing side."""
        found = []
        for feature in features:
            column = self.points[rows, feature]
            lacks = np.isnan(column).any()
            for side in self.missing_sides if lacks else [self.random.choice(self.missing_sides)]:
                found.append(
                    (feature, side, np.where(np.isnan(column), -np.inf if side else np.inf, column))
                )
        feature, side, columns = map(np.array, zip(*found, strict=True))
        orders = columns.argsort(kind="stable")
        ordered = np.take_along_axis(columns, orders, 1)
        low, high = ordered[:, :-1], ordered[:, 1:]
        cuts = ((low < high) & (low > -np.inf) & ((high < np.inf) | self.parts_missing)).nonzero()
        return orders, cuts, feature[cuts[0]], low[cuts], high[cuts], side[cuts[0]]

    def counts(self, members, rows, columns, h):
        """Under a convention."""
        x = self.points[rows][:, columns[0]].T
        left = np.where(np.isnan(x), columns[2][:, None], x <= columns[1][:, None])
        everyone = members[: len(self.weights)].sum()
        if self.counting == "all":
            on_left = (columns[1][:, None] >= self.points[: len(self.weights), columns[0]].T) | (
                np.isnan(self.points[: len(self.weights), columns[0]].T) & columns[2][:, None]
            )
            on_left = on_left @ members[: len(self.weights)].astype(int)
            return on_left, everyone - on_left
        values = self.points[: len(self.weights)][members[: len(self.weights)] & (self.weights > 0)]
        bins = [np.unique(column, return_inverse=True)[1] for column in values.T]
        on_right = np.array(
            [
                np.floor(np.bincount(bins[feature], h * ~goes) * everyone / h.sum() + 0.5).sum()
                for feature, goes in zip(columns[0], left, strict=True)
            ]
        )
        return everyone - on_right, on_right

    def grow(self, g, h, members, levels, features, is_root=False):
        """What the tree adds to each point, of which the first are X."""
        rows = np.flatnonzero(members[: len(g)] & (self.weights > 0))
        G, H = g[rows].sum(), h[rows].sum()
        steps = self.root == "steps" or (self.root == "heavy" and self.min_child_weight <= H)
        leaf = np.where(members, self.value(G, H, self.l2) * (steps or not is_root), 0)
        if not levels or not len(features):
            return leaf
        orders, cuts, feature, low, high, side = self.cuts(rows, features)
        if not len(feature):
            return leaf
        free = is_root and self.root == "worthless"
        gains = 0 if free else -self.merit(G, H, len(rows), self.l2)
        sums = [sides(terms, orders, cuts) for terms in (g[rows], h[rows], np.ones_like(rows))]
        counts = sums[2]
        if self.counting != "weighed":
            counts = self.counts(members, rows, (feature, low, side), h[rows])
        allowed = np.minimum(*counts) >= self.min_leaf_rows
        gains = gains + self.merit(*sums, self.l2).sum(axis=0)
        allowed &= self.is_heavy(*sums[1:], self.min_child_weight).all(axis=0)
        allowed &= gains > self.least_gain
        if not allowed.any():
            return leaf
        at = self.random.choice(np.flatnonzero(allowed & (gains == gains[allowed].max())))
        x = self.points[:, feature[at]]
        goes = x <= low[at] if self.counting == "all" or self.random.integers(2) else x < high[at]
        goes = np.where(np.isnan(x), side[at], goes)
        if self.forgets_side:
            goes[len(g) :] &= ~np.isnan(x[len(g) :])
        rest = levels - 1, np.unique(feature[allowed]) if self.forgets else features
        return sum(self.grow(g, h, members & own, *rest) for own in (goes, ~goes))


def best_constant(y, loss, weights):
    if loss == "squared_error":
        return weights @ y / weights.sum()
    logs = np.log([weights[y == k].sum() for k in range(y.max() + 1)])
    return logs - logs.mean() if loss == "softmax" else logs[1] - logs[0]


def fit_newton(
    X,
    y,
    loss,
    rounds,
    max_depth,
    rate,
    l2,
    min_child_weight,
    initial,
    query,
    sample_weight=None,
    min_leaf_rows=1,
    missing=0,
    *,
    curvature=lambda K: 1,
    bends=lambda p, weights: weights * p * (1 - p),
    in_turn=False,
    **growth,
):
    """With `in_turn`, each class's tree sees the scores that the classes before it have changed."""
    n, points = len(y), np.vstack([X, query])
    weights = np.ones(n, X.dtype) if sample_weight is None else sample_weight
    initial = best_constant(y, loss, weights) if initial is None else initial
    F = np.tile(np.asarray(initial, X.dtype), (len(points), 1))
    K, random = F.shape[1], np.random.default_rng([*X.shape, rounds])
    grower = Grower(points, weights, l2, min_child_weight, min_leaf_rows, random, **growth)
    truth = (y[:, None] == np.arange(K) if loss == "softmax" else y[:, None]).astype(X.dtype)
    link = {"squared_error": np.array, "log_loss": expit, "softmax": lambda F: softmax(F, axis=1)}
    stages, root = [], (np.ones(len(points), bool), max_depth, range(X.shape[1]), True)
    for _ in range(rounds):
        for k in range(K):
            if in_turn or k == 0:
                p = link[loss](F[:n])
            h = weights if loss == "squared_error" else bends(p[:, k], weights)
            h = h * (curvature(K) if loss == "softmax" else 1)
            F[:, k] += rate * grower.grow(weights * (p - truth)[:, k], h, *root)
        stages.append(F[n:].copy() if loss == "softmax" else F[n:, 0].copy())
    p = link[loss](F[n:])
    shares = p if loss == "softmax" else np.hstack([1 - p, p])
    return {
        "stages": np.array(stages),
        "predictions": stages[-1],
        "probabilities": shares,
        "labels": shares.shape[1] - 1 - shares[:, ::-1].argmax(axis=1),
    }


# For each named variant, the inputs and settings with which `fit_newton` follows it.
VARIANTS = {
    "softmax Hessian times 2": lambda v: {"curvature": lambda K: 2},
    "softmax Hessian times K/(K - 1)": lambda v: {"curvature": lambda K: K / (K - 1)},
    "least gain of 1e-6": lambda v: {"least_gain": 1e-6},
    "rows estimated from H": lambda v: {"counting": "estimated"},
    "rows without weight count": lambda v: {"counting": "all"},
    "no step below min_child_weight": lambda v: {"root": "heavy"},
    "no step without a split": lambda v: {"root": "stays"},
    "the root splits or takes no step": lambda v: {"root": "worthless"},
    "starts at the best constant": lambda v: {"initial": None},
    "weights ignored": lambda v: {"sample_weight": None},
    "rate ignored": lambda v: {"rate": 1},
    "l2 ignored": lambda v: {"l2": 0},
    "min_child_weight ignored": lambda v: {"min_child_weight": 0},
    "a feature without gain is not tried below": lambda v: {"forgets": True},
    "one level too few": lambda v: {"max_depth": max(v["max_depth"] - 1, 0)},
    "one level too many": lambda v: {"max_depth": v["max_depth"] + 1},
}
