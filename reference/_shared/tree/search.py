"""The search for one node's best cut.

Missing values stand last, so a scan sends them right, and its last cut parts them from the others.
A second scan, with the slice rotated, sends them left.
"""

import math

import numpy as np

from mlcanon.reference._core.lean import lean_kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._shared.tree.columns import MISSING, ROW, Rows, rotate
from mlcanon.reference._shared.tree.impurity import (
    GAIN_RATIO,
    GINI,
    LN2,
    MISCLASSIFICATION,
    SQUARED_ERROR,
    divergence,
)
from mlcanon.reference._shared.tree.state import MASS, TERM, Node, Scan, Settings, Summary
from mlcanon.reference._shared.tree.sums import TIE, parts, scan_sums, to_beat

# Below this weight the squares in the constant-time score may underflow.
FEATHERWEIGHT = 2.0**-200


@lean_kernel
def _two_way_gain(
    light: Floats, totals: Floats, present: int, weight: float, total: float, criterion: int
) -> float:
    """The gain of splitting off the class weights `light`, which sum to `weight`.

    Entropy is in nats, and misclassification is a weight. This is `impurity.gain` for two
    children, the mode first, without its arrays.
    """
    rest = total - weight
    if criterion == MISCLASSIFICATION:
        near = far = 0.0
        for k in range(1, present):
            here = light[k] - light[0]
            near, far = max(near, here), max(far, totals[k] - totals[0] - here)
        return near + far
    odds = weight / rest
    near = far = balance = 0.0
    for k in range(present - 1, -1, -1):
        p, q = light[k] / weight, totals[k] / total
        gap = p - q if k > 0 else balance
        balance -= gap
        if criterion == GINI:
            near += gap * gap
        else:
            near += divergence(p, q, gap)
            far += divergence((totals[k] - light[k]) / rest, q, -odds * gap)
    if criterion == GINI:
        return odds * near
    share = weight / total
    gain = share * near + (1 - share) * far
    if criterion == GAIN_RATIO:
        gain /= -share * math.log(share) - (1 - share) * math.log1p(-share)
    return gain


@lean_kernel
def scan_classes(
    node: Node,
    entries: Ints,
    terms: Floats,
    codes: Rows,
    totals: Floats,
    summary: Summary,
    cuts: tuple[int, int],
    criterion: int,
    scratch: Floats,
    best: float,
) -> tuple[float, int]:
    """Improve on `best` for any number of classes. It runs and returns as `scan_sums` does.

    With class weights Lₖ of sum L on the light side and Tₖ of sum T in the node, the form
    Σ uₖ(Lₖ·T − L·Tₖ)² / (L·(T − L)) is updated in constant time. With uₖ = 1/T² it is the Gini
    reduction. With uₖ = 1/(T·Tₖ) it is χ²/T, which bounds the information gain in nats, so that
    most cuts need no logarithm. The mode's term is kept apart and unexpanded, or a nearly pure
    node would cancel.
    """
    start, stop = node.start, node.stop
    total, minority, present = summary.total, summary.moment, summary.present
    factors = scratch[present:]
    spread = 0.0
    for k in range(present):
        factors[k] = 1.0 if criterion == GINI else 1 / totals[k]
        if k > 0:
            spread += factors[k] * totals[k] * totals[k]
    norm = 1 / (total * total) if criterion == GINI else 1 / total
    cut = 0
    i, end, step, limit = start, stop - 1, 1, 0.5 * total
    for _ in range(2):
        bar = best * (1 + TIE)
        weight = partial = squares = products = 0.0
        for k in range(present):
            scratch[k] = 0.0
        while i != end:
            entry = entries[np.uint64(i)]
            row = entry & ROW
            weight += terms[row, MASS]
            if weight > limit:
                break
            code = codes[row]
            before = scratch[code]
            scratch[code] = before + terms[row, MASS]
            partial += terms[row, TERM]
            term = terms[row, TERM] * factors[code]
            squares += term * (before + scratch[code])
            products += term * totals[code]
            i += step

            gap = partial * total - weight * minority
            others = total * (total * squares - 2 * weight * products) + weight * weight * spread
            sizes = weight * (total - weight)
            score = (factors[0] * gap * gap + max(others, 0.0)) / sizes * norm
            if criterion == GAIN_RATIO:
                # The split information is at least 4·ln 2 times the product of the shares.
                score *= total * total / (4 * LN2 * sizes)
            unbounded = criterion == MISCLASSIFICATION or weight < FEATHERWEIGHT
            may_beat = score > bar or unbounded
            if may_beat and parts(entry, entries[np.uint64(i)], max(i, i - step), cuts):
                if criterion != GINI or unbounded:
                    score = _two_way_gain(scratch, totals, present, weight, total, criterion)
                if score > bar:
                    best, cut = max(best, score), max(i, i - step)
                    bar = to_beat(best, step > 0)
        i, end, step, limit = stop - 1, i, -1, math.inf
    return best, cut


@lean_kernel
def _rows_to_weigh(least: float, entries: Ints, terms: Floats) -> int:
    """How many of the first entries weigh `least` together, or else all of them."""
    count, weight = 0, 0.0
    while weight < least and count < len(entries):
        weight += terms[entries[count] & ROW, MASS]
        count += 1
    return count


@lean_kernel
def search(
    node: Node,
    settings: Settings,
    scan: Scan,
    summary: Summary,
    first: int,
    last: int,
    scratch: Floats,
) -> tuple[float, int, int, int]:
    """The best `Choice` among ``first:last`` of the features drawn."""
    criterion, start, stop = settings.criterion, node.start, node.stop
    errors = criterion == MISCLASSIFICATION
    one_sum = criterion == SQUARED_ERROR or (summary.present <= 2 and (criterion == GINI or errors))
    order, terms = scan.order if node.depth else scan.first, scan.terms
    best, choice = summary.bar, (0, 0, 0)
    for k in range(first, last):
        entries, moved = order[scan.lines[k]], 0
        while True:
            # The cut just after the moved rows is the first scan's last one, mirrored.
            lefts, rights = max(settings.min_leaf_rows, moved + 1), settings.min_leaf_rows
            if summary.least > 0:
                own = entries[start:stop]
                lefts = max(lefts, _rows_to_weigh(summary.least, own, terms))
                rights = max(rights, _rows_to_weigh(summary.least, own[::-1], terms))
            cuts = start + lefts, stop - rights
            if one_sum:
                best, cut = scan_sums(node, entries, terms, summary, cuts, errors, best)
            else:
                best, cut = scan_classes(
                    node,
                    entries,
                    terms,
                    scan.codes,
                    scan.totals,
                    summary,
                    cuts,
                    criterion,
                    scratch,
                    best,
                )
            if cut > 0:
                choice = k, cut, moved
            if moved > 0:
                rotate(entries, start, stop, stop - start - moved)
                break
            # A feature that is drawn varies, so some value is present.
            while entries[np.uint64(stop - 1 - moved)] | ROW == MISSING:
                moved += 1
            if moved == 0:
                break
            rotate(entries, start, stop, moved)
    return best, choice[0], choice[1], choice[2]
