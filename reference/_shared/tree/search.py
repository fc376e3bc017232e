"""The search for one node's best cut.

A node is the slice ``start:stop`` of each row of `order`, which lists its rows by that feature's
value, and the same slice of `members`, which holds their targets and weights. Describing a node
fills ``terms[row]`` with the row's weight and with what the row adds to the sum that is scanned.
Both are in the node's own units, so nothing depends on scale or offset.

A scan sums only the lighter side of each cut: it runs up to the weighted median, and then down to
it from the other end. The heavier side is the node minus the lighter, which cannot cancel however
uneven the weights are. With whole weights and targets of moderate size the sums are exact.

Indices are cast to unsigned in the hot loops, which spares numba's test for negative ones.
"""

import math

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.cache_lines import prefetch
from mlcanon.reference._numerics.scales import unit_scale
from mlcanon.reference._shared.tree.columns import ROW
from mlcanon.reference._shared.tree.impurity import (
    GAIN_RATIO,
    GINI,
    LEAST_WEIGHT,
    LN2,
    MISCLASSIFICATION,
    SQUARED_ERROR,
    divergence,
    impurity,
)
from mlcanon.reference._shared.tree.state import (
    MASS,
    TARGET,
    TERM,
    WEIGHT,
    Node,
    Notes,
    Scan,
    Settings,
    Summary,
)

# Scores this close, relatively, differ by rounding alone and count as tied.
TIE = 2.0**-50
# Below this weight the squares in the constant-time score may underflow.
FEATHERWEIGHT = 2.0**-200
# The terms of more rows than this outgrow a core's own cache.
CACHED_ROWS = 1 << 14


@kernel
def describe_targets(
    members: Floats, node: Node, terms: Floats
) -> tuple[float, float, float, float, bool]:
    """Return a regression node's weight, sum of terms, mean, variance, and whether it is pure."""
    rows = range(np.uint64(node.start), np.uint64(node.stop))
    heaviest: int | np.uint64 = np.uint64(node.start)
    low = high = members[heaviest, TARGET]
    for row in rows:
        low, high = min(low, members[row, TARGET]), max(high, members[row, TARGET])
        if members[row, WEIGHT] > members[heaviest, WEIGHT]:
            heaviest = row
    scale, unit = unit_scale(max(-low, high)), unit_scale(members[heaviest, WEIGHT])
    pivot = members[heaviest, TARGET] * scale
    total = shift = 0.0
    for row in rows:
        weight = max(members[row, WEIGHT] * unit, LEAST_WEIGHT)
        terms[row, MASS] = weight
        total += weight
        shift += weight * (members[row, TARGET] * scale - pivot)
    shift /= total
    # The centre is the target nearest the mean. It lies within one standard deviation, so little
    # cancels, and unlike the mean it leaves short numbers exact, so that equal gains stay equal.
    centre, nearest = pivot, abs(shift)
    for row in rows:
        distance = abs(members[row, TARGET] * scale - pivot - shift)
        if distance < nearest:
            centre, nearest = members[row, TARGET] * scale, distance
    moment = squares = 0.0
    for row in rows:
        deviation = members[row, TARGET] * scale - centre
        terms[row, TERM] = terms[row, MASS] * deviation
        moment += terms[row, TERM]
        squares += terms[row, TERM] * deviation
    shift = moment / total
    mean = min(max((centre + shift) / scale, low), high)
    variance = max(squares / total - shift * shift, 0.0) / scale / scale
    return total, moment, mean, variance, low == high


@kernel
def describe_classes(
    members: Floats, node: Node, scan: Scan, notes: Notes
) -> tuple[float, float, float, int]:
    """Return a node's weight, its weight outside the mode, the mode, and how many classes it has.

    The classes present are numbered afresh in `codes`, the mode first, so that absent ones cost
    nothing; `totals` gets their weights. A row's term is its weight unless it is of the mode.
    """
    terms, totals, code_of, label_of = scan.terms, scan.totals, notes.code_of, notes.label_of
    rows = range(np.uint64(node.start), np.uint64(node.stop))
    heaviest = 0.0
    for row in rows:
        heaviest = max(heaviest, members[row, WEIGHT])
    unit = unit_scale(heaviest)
    present = 0
    for row in rows:
        label = np.uint64(int(members[row, TARGET]))
        if code_of[label] < 0:
            code_of[label], label_of[present], totals[present] = present, label, 0.0
            present += 1
        terms[row, MASS] = max(members[row, WEIGHT] * unit, LEAST_WEIGHT)
        totals[np.uint64(code_of[label])] += terms[row, MASS]
    major = 0
    for k in range(1, present):
        if totals[k] > totals[major] or (
            totals[k] == totals[major] and label_of[k] < label_of[major]
        ):
            major = k
    mode = label_of[major]
    code_of[label_of[0]] = major
    code_of[mode] = 0
    totals[0], totals[major] = totals[major], totals[0]
    for row in rows:
        scan.codes[row] = code_of[np.uint64(int(members[row, TARGET]))]
        # A test of the code would compile to a branch, and one of floats does not.
        terms[row, TERM] = terms[row, MASS] * (members[row, TARGET] != float(mode))
    minority = 0.0
    for k in range(present):
        code_of[label_of[k]] = -1
        if k > 0:
            minority += totals[k]
    return totals[0] + minority, minority, float(mode), present


@kernel
def describe(
    node: Node, settings: Settings, scan: Scan, notes: Notes, random: np.random.Generator
) -> tuple[float, float, int, int]:
    """Record the node's value and impurity, and draw the features to search. Give a `Summary`."""
    here, order, deck = notes.members[node.depth % 2], scan.order, notes.deck
    if settings.criterion == SQUARED_ERROR:
        total, moment, value, spread, pure = describe_targets(here, node, scan.terms)
        present = len(scan.totals)
    else:
        total, moment, value, present = describe_classes(here, node, scan, notes)
        spread = impurity(scan.totals[:present], settings.criterion)
        pure = present == 1
    notes.value[node.number], notes.impurity[node.number] = value, spread

    d, count = len(order), 0
    splits = node.depth < settings.max_depth and (settings.split_pure or not pure)
    for k in range(d if splits else 0):
        if count == settings.features:
            break
        if settings.features < d:
            other = k + int(random.random() * (d - k))
            deck[k], deck[other] = deck[other], deck[k]
        scan.features[count] = f = deck[k]
        count += order[f, node.start] | ROW != order[f, node.stop - 1] | ROW
    return total, moment, present, count


@kernel
def _to_beat(best: float, ascending: bool) -> float:
    """What the next score must exceed. A tie goes to the lower cut, which a descent meets last."""
    return best * (1 + TIE) if ascending else best * (1 - TIE) - 1e-307


@kernel
def scan_sums(
    node: Node,
    feature: int,
    order: Ints,
    terms: Floats,
    summary: Summary,
    errors: bool,
    best: float,
) -> tuple[float, int]:
    """Improve on `best` where one sum decides: squared error, or two classes without entropy.

    Returns the best score, which is proportional to the gain, and the position of the first row
    on the right of its cut, or 0 if this feature has no better cut. The Gini impurity of two
    classes is twice the variance of the label.
    """
    f, start, stop = np.uint64(feature), node.start, node.stop
    total, moment = summary.total, summary.moment
    cut, excess = 0, 2 * moment - total
    i, end, step, limit = start, stop - 1, 1, 0.5 * total
    for _ in range(2):
        bar = best * (1 + TIE)
        weight = partial = 0.0
        while i != end:
            entry = order[f, np.uint64(i)]
            row = entry & ROW
            if stop - start > CACHED_ROWS:
                ahead = min(max(i + 32 * step, start), stop - 1)
                prefetch(terms, order[f, np.uint64(ahead)] & ROW)
            weight += terms[row, MASS]
            if weight > limit:
                break
            partial += terms[row, TERM]
            i += step
            if errors:
                lead = 2 * partial - weight
                score = max(max(lead, excess - lead), 0.0)
            else:
                gap, sizes = partial * total - weight * moment, weight * (total - weight)
                if gap * gap < bar * sizes:  # this spares most cuts the division
                    continue
                score = gap * (gap / sizes)
            # Ranks are compared last, because few cuts get this far.
            if score > bar and entry | ROW != order[f, np.uint64(i)] | ROW:
                best, cut = max(best, score), max(i, i - step)
                bar = _to_beat(best, step > 0)
        i, end, step, limit = stop - 1, i, -1, math.inf
    return best, cut


@kernel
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


@kernel
def scan_classes(
    node: Node,
    feature: int,
    scan: Scan,
    summary: Summary,
    criterion: int,
    scratch: Floats,
    best: float,
) -> tuple[float, int]:
    """Improve on `best` for any number of classes. Returns what `scan_sums` does.

    With class weights Lₖ of sum L on the light side and Tₖ of sum T in the node, the form
    Σ uₖ(Lₖ·T − L·Tₖ)² / (L·(T − L)) is updated in constant time. With uₖ = 1/T² it is the Gini
    reduction. With uₖ = 1/(T·Tₖ) it is χ²/T, which bounds the information gain in nats, so that
    most cuts need no logarithm. The mode's term is kept apart and unexpanded, or a nearly pure
    node would cancel.
    """
    f, start, stop = np.uint64(feature), node.start, node.stop
    order, terms, codes, totals = scan.order, scan.terms, scan.codes, scan.totals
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
            entry = order[f, np.uint64(i)]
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
            if (score > bar or unbounded) and entry | ROW != order[f, np.uint64(i)] | ROW:
                if criterion != GINI or unbounded:
                    score = _two_way_gain(scratch, totals, present, weight, total, criterion)
                if score > bar:
                    best, cut = max(best, score), max(i, i - step)
                    bar = _to_beat(best, step > 0)
        i, end, step, limit = stop - 1, i, -1, math.inf
    return best, cut


@kernel
def search(
    node: Node, criterion: int, scan: Scan, summary: Summary, first: int, last: int, scratch: Floats
) -> tuple[float, int, int]:
    """The best score, feature and cut among ``first:last`` of the features drawn. No cut is 0."""
    errors = criterion == MISCLASSIFICATION
    one_sum = criterion == SQUARED_ERROR or (summary.present <= 2 and (criterion == GINI or errors))
    order, terms, features = scan.order, scan.terms, scan.features
    best, chosen, cut = -1.0, 0, 0
    for k in range(first, last):
        f = features[k]
        if one_sum:
            best, found = scan_sums(node, f, order, terms, summary, errors, best)
        else:
            best, found = scan_classes(node, f, scan, summary, criterion, scratch, best)
        if found > 0:
            chosen, cut = f, found
    return best, chosen, cut
