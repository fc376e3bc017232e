"""A node's value and impurity, and the terms that its search will sum.

A node is the slice ``start:stop`` of each row of `order`, which lists its rows by that feature's
value, and the same slice of `members`, which holds their targets and weights. Describing a node
fills ``terms[row]`` with the row's weight and with what the row adds to the sum that is scanned.
Both are in the node's own units, so nothing depends on scale or offset.

The penalty ½·l2·value² on a leaf is the squared error of one more row in it, with the target 0 and
the weight l2. So a penalised search is the plain one, with such a row on each side of the cut.
"""

import numpy as np

from mlcanon.reference._core.lean import inlined_kernel, lean_kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.scales import unit_scale
from mlcanon.reference._shared.tree.draw import draw
from mlcanon.reference._shared.tree.impurity import LEAST_WEIGHT, SQUARED_ERROR, impurity
from mlcanon.reference._shared.tree.state import (
    MASS,
    TARGET,
    TERM,
    WEIGHT,
    Deck,
    Node,
    Notes,
    Scan,
    Settings,
)


@lean_kernel
def larger(a: float, b: float) -> float:
    """One instruction, where numba's `max` takes several that wait for each other."""
    return a if a > b else b


@lean_kernel
def describe_targets(
    members: Floats, node: Node, terms: Floats, l2: float
) -> tuple[float, float, float, float, float, float, float, bool]:
    """Return a regression node's weight, sum of terms, units of weight and target, and centre.

    After these come its mean, which l2 shrinks, its variance in its unit if l2 is 0, and whether
    it is pure.
    """
    rows = range(np.uint64(node.start), np.uint64(node.stop))
    low = high = heaviest = members[node.start, TARGET]
    most = 0.0
    for row in rows:
        target = members[row, TARGET]
        low, high = target if target < low else low, larger(target, high)
        heaviest = target if members[row, WEIGHT] > most else heaviest
        most = larger(members[row, WEIGHT], most)
    pure = low == high
    if l2 > 0:
        low, high = min(low, 0.0), max(high, 0.0)
    scale, unit = unit_scale(max(-low, high)), unit_scale(max(most, l2))
    ridge, pivot = l2 * unit, heaviest * scale if most > l2 else 0.0
    total, shift = 0.0, -ridge * pivot
    for row in rows:
        weight = larger(members[row, WEIGHT] * unit, LEAST_WEIGHT)
        terms[row, MASS] = weight
        total += weight
        shift += weight * (members[row, TARGET] * scale - pivot)
    shift /= total + ridge
    # The centre is the target nearest the mean. It lies within one standard deviation, so little
    # cancels, and unlike the mean it leaves short numbers exact, so that equal gains stay equal.
    centre, nearest = pivot, abs(shift)
    if l2 > 0 and abs(pivot + shift) < nearest:
        centre, nearest = 0.0, abs(pivot + shift)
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
    shift = (moment - ridge * centre) / (total + ridge)
    mean = min(max((centre + shift) / scale, low), high)
    variance = max(squares / total - shift * shift, 0.0)
    return total, moment, unit, scale, centre, mean, variance, pure


@lean_kernel
def describe_classes(
    members: Floats, node: Node, scan: Scan, notes: Notes
) -> tuple[float, float, float, float, int]:
    """Return a node's weight, that outside the mode, their unit, the mode, and its class count.

    The classes present are numbered afresh in `codes`, the mode first, so that absent ones cost
    nothing; `totals` gets their weights. A row's term is its weight unless it is of the mode.
    """
    terms, totals, code_of, label_of = scan.terms, scan.totals, notes.code_of, notes.label_of
    rows, tallies = range(np.uint64(node.start), np.uint64(node.stop)), notes.tallies
    heaviest = 0.0
    for row in rows:
        heaviest = larger(members[row, WEIGHT], heaviest)
    unit = unit_scale(heaviest)
    present = 0
    for row in rows:
        label = np.uint64(int(members[row, TARGET]))
        if code_of[label] < 0:
            code_of[label], label_of[present] = present, label
            present += 1
        terms[row, MASS] = larger(members[row, WEIGHT] * unit, LEAST_WEIGHT)
        # With one sum for a class, each row would wait for the one before.
        tallies[np.uint64(code_of[label]), np.int64(row) & 3] += terms[row, MASS]
    major = 0
    for k in range(present):
        totals[k] = 0.0
        for lane in range(4):
            totals[k], tallies[k, lane] = totals[k] + tallies[k, lane], 0.0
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
    return totals[0] + minority, minority, unit, float(mode), present


@inlined_kernel
def describe(
    node: Node, settings: Settings, scan: Scan, notes: Notes, deck: Deck
) -> tuple[float, float, float, float, float, float, int, int]:
    """Record the node's value and impurity, and draw the features to search. Give a `Summary`."""
    here = notes.members[node.depth & 1]
    ridge, pull, scale, bar = 0.0, 0.0, settings.scale, -1.0
    if settings.criterion == SQUARED_ERROR:
        total, moment, unit, scale, centre, value, spread, pure = describe_targets(
            here, node, scan.terms, settings.l2
        )
        present, ridge = len(scan.totals), settings.l2 * unit
        pull = -ridge * centre
        if settings.must_gain:
            # What a second leaf's penalty costs is the score of a cut that parts off no row.
            bar = (moment + centre * total) ** 2 * (ridge / (total + ridge))
    else:
        total, moment, unit, value, present = describe_classes(here, node, scan, notes)
        spread = impurity(scan.totals[:present], settings.criterion)
        pure = present == 1
    notes.value[node.number], notes.impurity[node.number] = value, spread / scale / scale
    share = total / settings.total * (settings.unit / unit)
    notes.risk[node.number] = 0.0 if pure else share * spread * (settings.scale / scale) ** 2
    least = settings.min_child_weight * unit
    if settings.min_leaf_share > 0:
        least = max(least, settings.min_leaf_share * settings.total * (unit / settings.unit))

    size = node.stop - node.start
    splits = node.depth < settings.max_depth and (settings.split_pure or not pure)
    has_room = size // 2 >= settings.min_leaf_rows and size >= settings.min_split_rows
    count = draw(node, settings, scan, here, deck) if splits and has_room else 0
    return total, moment, ridge, pull, least, bar, present, count
