"""Rules rows out by a lower bound on their distance, a block at a time."""

import math

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._shared.neighbours.estimate import (
    Frame,
    bounds_for,
    fill,
    panels_for,
    place,
    room_for,
)
from mlcanon.reference._shared.neighbours.lanes import LANES, TOGETHER, Singles, compare
from mlcanon.reference._shared.neighbours.tasks import LINK, Task, gap, is_linked, meet
from mlcanon.reference._shared.neighbours.tree import Tree

# So many rows stay in the second cache while so many queries meet them.
QUERIES, ROWS = 192, 240


@kernel
def _limit(reach: float, manhattan: bool) -> float:
    return reach if manhattan else reach * reach / 2


@kernel
def _sweep(
    tree: Tree,
    points: Singles,
    scale: float,
    manhattan: bool,
    Z: Floats,
    first: int,
    queries: Singles,
    panels: Singles,
    bounds: Singles,
    task: Task,
) -> None:
    """The last line of a panel holds the `_limit` too, so a sum above 0 rules its pair out."""
    rows, order = tree[0], tree[1]
    kind, reach, _, marks, _ = task
    places = np.arange(len(rows))
    for start in range(0, len(rows), ROWS):
        stop = min(start + ROWS, len(rows))
        for p in range(len(panels)):
            lanes, is_wanted = range(min(LANES, len(queries) - p * LANES)), False
            for lane in lanes:
                q = first + p * LANES + lane
                if reach[q] < 0 or (kind == LINK and is_linked(marks, q, start, stop)):
                    panels[p, -1, lane] = math.inf
                else:
                    limit, is_wanted = _limit(reach[q] * scale, manhattan), True
                    panels[p, -1, lane] = queries[q - first, -1] - limit
            for top in range(start, stop if is_wanted else start, TOGETHER):
                doubts = compare(panels, p, points, places, top, manhattan, bounds)
                if not doubts:
                    continue
                for lane in lanes:
                    if not doubts >> lane & 1:
                        continue
                    q = first + p * LANES + lane
                    for at in range(top, min(top + TOGETHER, stop)):
                        if bounds[at - top, p, lane] > 0 or reach[q] < 0:
                            continue
                        if kind == LINK and is_linked(marks, q, at, at + 1):
                            continue
                        distance = gap(Z, q, rows, rows, at, manhattan)
                        if distance <= reach[q]:
                            meet(task, q, at, order[at], distance)
                    limit = _limit(reach[q] * scale, manhattan)
                    panels[p, -1, lane] = queries[q - first, -1] - limit


def sweep(tree: Tree, points: Singles, frame: Frame, Z: Floats, part: slice, task: Task) -> None:
    """Let each of these queries meet the rows within its reach."""
    queries = place(Z[part], frame, room_for(Z[part]))
    fill(panels := panels_for(queries), queries)
    _sweep(tree, points, *frame[1:], Z, part.start, queries, panels, bounds_for(panels), task)
