"""One round of `gboost.fit_newton`: a tree for each score, from the sums G and H of its nodes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.gboost.objective import Objective
from mlcanon.conformance.families.gboost.scores import shares
from mlcanon.conformance.families.gboost.spans import ANYTHING, Span, drift, exactly, hull, summed
from mlcanon.conformance.families.gboost.splits import FEW_ROWS, Splits
from mlcanon.conformance.families.gboost.trees import Place, Trees
from mlcanon.conformance.families.tree.cuts import Numbers
from mlcanon.spec.evaluation.enclosures import UNIT
from mlcanon.spec.gboost.newton import Settings
from mlcanon.spec.language.symbols import K
from mlcanon.spec.language.values import Array, Mask

_ONE = exactly(1.0)


@dataclass(frozen=True)
class Rule:
    settings: Settings

    def first(self, evidence: Evidence, objective: Objective) -> Span:
        return objective.tolerated(exactly(evidence.inputs["initial"]))

    def round(
        self, evidence: Evidence, objective: Objective, F: Span, seen: Span | None
    ) -> "Round":
        return Round(self.settings, evidence, objective, F, seen)


def _adds_exactly(weights: Array) -> bool:
    """In any order, even in float32. Then it is no tie where H = min_child_weight."""
    units = weights * 2**10
    return bool((units == np.round(units)).all() and units.sum() <= 2**24)


def _derivatives(settings: Settings, evidence: Evidence, objective: Objective, F: Span) -> Any:
    """g and h, with a column for each score. Either may be off as 1 − p is."""
    y, weights = objective.y[:, None], evidence.inputs["sample_weight"][:, None]
    reach, F = objective.precision.reach, F[: len(y)]
    if objective.loss == "squared_error":
        g, h = F[:, None] - exactly(y), exactly(np.ones_like(y))
        h = h if _adds_exactly(weights) else h.widened(reach)
    else:
        p, factor = shares(F), float(settings.curvature.subs(K, evidence.inputs.get("K", 2)))
        if objective.loss == "log_loss":
            p, factor = p[:, 1:], 1.0
        else:
            y = y == np.arange(p.low.shape[1])
        bends = [end * (1 - end) for end in (p.low, p.high, np.clip(0.5, p.low, p.high))]
        g = (p - exactly(y)).widened(reach)
        h = Span(np.minimum(*bends[:2]), bends[2]).widened(reach) * exactly(factor)
    return g.widened(0, reach) * exactly(weights), h * exactly(weights)


def _over(top: Span, bottom: Span) -> Span:
    return (top * Span(1 / bottom.high, 1 / bottom.low)).where(bottom.low > 0, ANYTHING)


def _by_score(F: Span) -> Span:
    return F if F.low.ndim > 1 else F[:, None]


def _reaches(sizes: Span, least: float) -> Mask:
    """For each split, whether both its sides surely do, and whether they may."""
    return np.array([(end >= least).all(axis=0) for end in (sizes.low, sizes.high)])


class _Growth:
    """What decides the tree of one score. Its masks have two rows: surely, and possibly."""

    def __init__(self, settings: Settings, evidence: Evidence, g: Span, h: Span) -> None:
        self._settings, self._evidence, self._g, self._h = settings, evidence, g, h
        self._inputs, self._precision = evidence.inputs, evidence.precision
        self._l2 = exactly(self._inputs["l2"])
        self._gaining: dict[Place, Mask] = {}
        """The features that have a split which gains."""
        # Libraries hand float64 sums down by subtraction, so a small node has the root's rounding.
        count = len(g.low)
        lost = UNIT * count**0.5 * (count > FEW_ROWS)
        self._lost = [lost and lost * np.maximum(-one.low, one.high).sum() for one in (g, h)]

    def _sums(self, add: Any, rows: Numbers) -> tuple[Span, Span]:
        G, H = (summed(add, terms[rows], self._precision) for terms in (self._g, self._h))
        return G.widened(self._lost[0]), H.widened(self._lost[1])

    def value(self, place: Place) -> Span:
        (G, H), least = self._sums(np.sum, place.rows), self._inputs["min_child_weight"]
        step = _over(exactly(0.0) - G, H + self._l2)
        root = "steps" if place.parents else self._settings.root
        if root == "steps" or (root == "steps if heavy" and H.low >= least):
            return step
        return hull(
            [exactly(0.0), *([step] if root == "steps if heavy" and H.high >= least else [])]
        )

    def _unpenalised(self, G: Span, H: Span) -> Span:
        """The penalty draws a leaf's value toward 0, and the less so the larger the leaf."""
        free = _over(exactly(0.0) - G, H)
        return hull([free, exactly(0.0)]) if self._inputs["l2"] else free

    def extremes(self, rows: Numbers) -> Span:
        return self._unpenalised(*self._sums(np.sum, rows))

    def alone(self, rows: Numbers) -> Span:
        return self._unpenalised(*self._sums(np.asarray, rows))

    def _merit(self, G: Span, H: Span) -> Span:
        doubt = self._precision.reach + self._precision.tie_tolerance
        return _over(G.squared, H + self._l2).widened(0, doubt)

    def _enough_rows(self, place: Place, splits: Splits, H: Span) -> Mask:
        least, counting = self._inputs["min_leaf_rows"], self._settings.counting
        spare, count = 0, len(place.rows)
        if counting != "weighed":  # the rows without weight that may be here
            spare = int(np.count_nonzero(place.reached < self._inputs["n"])) - count
        if counting != "estimated":
            return _reaches(Span(splits.counts, splits.counts + spare), least)
        h, reach = self._h[place.rows], self._precision.reach + drift(self._precision, count)

        def rounded(terms: Array, whole: float, factor: float) -> Array:
            def rows(part: Array) -> Array:
                share = np.clip(part / whole, 0, 1) if H.low > 0 else float(factor > count)
                return np.asarray(np.floor(factor * share + 0.5))

            return splits.by_value(terms, rows)

        found, most = [], count + spare
        bounds = (
            [(one, one) for one in range(count, most + 1)] if spare <= FEW_ROWS else [(count, most)]
        )
        for few, many in bounds:
            low = rounded(h.low, H.high, few * (1 - reach))
            high = rounded(h.high, H.low, many * (1 + reach))
            found += [
                _reaches(Span(np.array([a, few - b]), np.array([b, many - a])), least)
                for a, b in zip(low, high, strict=True)
            ]
        surely, possibly = np.swapaxes(found, 0, 1)
        return np.array([surely.all(axis=0), possibly.any(axis=0)])

    def _tried(self, place: Place, splits: Splits, allowed: Mask) -> Mask:
        """Where a feature is tried only if it gained at the parent."""
        features = splits.features
        if place.parents:
            above = np.array([self._gaining[parent] for parent in place.parents])
            allowed &= np.array([above[:, 0].all(axis=0), above[:, 1].any(axis=0)])[:, features]
        gaining = self._gaining.setdefault(place, np.zeros((2, self._inputs["d"]), dtype=bool))
        for own, some in zip(gaining, allowed, strict=True):
            own[features[some]] = True
        return allowed

    def merits(self, place: Place, splits: Splits) -> Span:
        settings, totals = self._settings, self._sums(np.sum, place.rows)
        G, H = self._sums(splits.added, place.rows)
        merits = self._merit(G, H)
        merits = merits[0] + merits[1]
        is_worthless = not place.parents and settings.root == "stays, without merit"
        bar = exactly(0.0) if is_worthless else self._merit(*totals)
        bar += exactly(float(settings.least_gain))
        # Below the root, H may have been handed down with a guard against 0, as LightGBM's is.
        H = H.widened(0, self._precision.reach) if place.parents else H
        allowed = _reaches(H, self._inputs["min_child_weight"])
        allowed &= self._enough_rows(place, splits, totals[1])
        allowed &= np.array([merits.low > bar.high, merits.high >= bar.low])
        surely, possibly = self._tried(place, splits, allowed) if settings.forgets else allowed
        return Span(np.where(surely, merits.low, -np.inf), np.where(possibly, merits.high, -np.inf))


class Round:
    """One round, from scores within F."""

    def __init__(
        self,
        settings: Settings,
        evidence: Evidence,
        objective: Objective,
        F: Span,
        seen: Span | None,
    ) -> None:
        self._objective, self._F, self._rate = objective, F, evidence.inputs["rate"]
        g, h = _derivatives(settings, evidence, objective, F)
        changes = seen and _by_score(seen - F)
        self._trees = [
            Trees(
                evidence, _Growth(settings, evidence, g[:, k], h[:, k]), changes and changes[:, k]
            )
            for k in range(g.low.shape[1])
        ]
        ends = np.array([(one.low, one.high) for one in (trees.outputs for trees in self._trees)])
        self._values = Span(*(end.reshape(F.low.shape) for end in ends.transpose(1, 2, 0)))
        self.is_exact = all(trees.are_followed for trees in self._trees)
        self.may_be_infinite = not (self._values.width < np.inf).all()

    def after(self, steps: Span | None = None) -> Span:
        return self._objective.rounded(self._F + exactly(self._rate) * self._values)

    def steps_to(self, scores: Span) -> Span | str:
        changes = (scores - self._F) * exactly(1 / self._rate)
        for k, trees in enumerate(self._trees):
            own, tree = (
                (changes[:, k], f"tree of class {k}") if changes.low.ndim > 1 else (changes, "tree")
            )
            if (trees.steps_for(own) & _ONE).empty:
                return f"No right {tree} changes the rows of X so."
            possible = trees.can_change(own, _ONE)[len(self._objective.y) :]
            if not possible.all():
                return f"No leaf of a right {tree} gives query {possible.argmin()} this."
        return _ONE
