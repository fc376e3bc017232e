"""Products of a dense design in plain floats, which read X once whatever the number of scores.

For a gradient, a tile of rows is standardised and transposed, so that the rows lie side by side in
the lanes. A `frame` is the centre above the scale.
"""

from functools import reduce

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.cache_lines import aligned_zeros
from mlcanon.reference._numerics.lanes import LANES, along, ask_for, down, fused, put, spread
from mlcanon.reference._shared.linear.design import Design
from mlcanon.reference._shared.penalised.derivatives import derive
from mlcanon.reference._shared.penalised.losses import Loss

# Rows whose sums advance together, and those of a tile.
_GROUP, _TILE = 4 * LANES, 16 * LANES
# A share of the rows has sums of its own, so the shares are long and few.
_SHARE, _MOST_SHARES = 2048, 16


@kernel
def _fill(X: Floats, frame: Floats, start: int, tile: Floats) -> None:
    """With a group of rows. Each column has four of the tile's rows, and the ones come first."""
    d = X.shape[1]
    for part in range(4):
        i = start + part * LANES
        for j in range(d):
            ask_for(X, (i + _TILE) * d + j * LANES)
            values = (down(X, i, j) - spread(frame[0, j])) * spread(frame[1, j])
            put(tile, 4 * (j + 1) + part, 0, values)


@kernel
def _score(tile: Floats, theta: Floats, t: int, scores: Floats) -> None:
    for k in range(len(theta)):
        a = b = c = d = spread(0.0)
        for j in range(theta.shape[1]):
            factor = spread(theta[k, j])
            a, b = (
                fused(along(tile, 4 * j, 0), factor, a),
                fused(along(tile, 4 * j + 1, 0), factor, b),
            )
            c = fused(along(tile, 4 * j + 2, 0), factor, c)
            d = fused(along(tile, 4 * j + 3, 0), factor, d)
        put(scores, k, t, a)
        put(scores, k, t + LANES, b)
        put(scores, k, t + 2 * LANES, c)
        put(scores, k, t + 3 * LANES, d)


@kernel
def _gather(tile: Floats, slopes: Floats, t: int, sums: Floats) -> None:
    """Add a group's terms to the sums, which have a lane for each of several rows."""
    size = len(sums) // len(slopes)
    for k in range(len(slopes)):
        a, b = along(slopes, k, t), along(slopes, k, t + LANES)
        c, d = along(slopes, k, t + 2 * LANES), along(slopes, k, t + 3 * LANES)
        for j in range(size):
            total = fused(along(tile, 4 * j, 0), a, along(sums, k * size + j, 0))
            total = fused(along(tile, 4 * j + 1, 0), b, total)
            total = fused(along(tile, 4 * j + 2, 0), c, total)
            put(sums, k * size + j, 0, fused(along(tile, 4 * j + 3, 0), d, total))


@kernel
def _sweep(
    X: Floats,
    frame: Floats,
    theta: Floats,
    form: tuple[int, float],
    given: tuple[Floats, Floats, Floats],
    tiles: Floats,
    work: Floats,
    sums: Floats,
) -> None:
    (y, offsets, weights), high, low, out = given, work[0], work[1], work[2:]
    for start in range(0, len(X), _TILE):
        count = min(_TILE, len(X) - start)
        for t in range(0, count, _GROUP):
            _fill(X, frame, start + t, tiles[t // _GROUP])
            _score(tiles[t // _GROUP], theta, t, high)
        for t in range(count if len(offsets) else 0):
            low[0, t] = offsets[start + t]
        derive(form, y[start : start + count], weights[start : start + count], high, low, out)
        for k in range(len(theta)):
            for t in range(count, _TILE):
                out[0, k, t] = 0.0
        for t in range(0, count, _GROUP):
            _gather(tiles[t // _GROUP], out[0], t, sums)


def gradient(design: Design, loss: Loss, weights: Floats, theta: Floats) -> Floats:
    """That of the weighted losses."""
    (classes, size), n = theta.shape, len(weights)
    frame = np.array([design.centre, design.scale])

    ends = np.cumsum([_TILE * size, 5 * classes * _TILE, theta.size * LANES])

    def share(rows: slice) -> Floats:
        room, X = aligned_zeros(ends[2], np.float64), design.block(rows)[0]
        tiles = room[: ends[0]].reshape(-1, 4 * size, LANES)
        work = room[ends[0] : ends[1]].reshape(5, classes, _TILE)
        tiles[:, :4], sums = 1.0, room[ends[1] :].reshape(-1, LANES)
        given = readonly(loss.y[rows]), readonly(loss.offsets[rows]), readonly(weights[rows])
        _sweep(X, frame, theta, (loss.kind, loss.power), given, tiles, work, sums)
        return sums

    shares = threads.shares(n, n * (size + 16) * classes, min(n // _SHARE, _MOST_SHARES))
    return np.asarray(reduce(np.add, threads.run(share, shares)).sum(axis=1).reshape(theta.shape))


@kernel
def _add_rows(X: Floats, centre: Floats, scale: Floats, r: Floats, sums: Floats) -> None:
    """The quarters of X advance together, since memory serves four streams faster than one."""
    quarter, last = (len(X) + 3) // 4, len(X) - 1
    for i in range(quarter):
        a, b = X[i], X[min(i + quarter, last)]
        c, e = X[min(i + 2 * quarter, last)], X[min(i + 3 * quarter, last)]
        pulls = r[i], r[i + quarter], r[i + 2 * quarter], r[i + 3 * quarter]
        for j in range(len(sums)):
            mid, unit = centre[j], scale[j]
            half = (a[j] - mid) * unit * pulls[0] + (b[j] - mid) * unit * pulls[1]
            sums[j] += half + ((c[j] - mid) * unit * pulls[2] + (e[j] - mid) * unit * pulls[3])


def correlate(design: Design, r: Floats) -> Floats:
    """Aᵀr."""

    def share(rows: slice) -> Floats:
        sums, padded = np.zeros(len(design.scale)), np.append(r[rows], np.zeros(3))
        _add_rows(design.block(rows)[0], design.centre, design.scale, padded, sums)
        return sums

    shares = threads.shares(len(r), design.X.size, _MOST_SHARES)
    return np.append(r.sum(), reduce(np.add, threads.run(share, shares)))
