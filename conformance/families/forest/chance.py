"""The one statistical test: is a count too far from what fair draws would give?

Let x be a sum of indicators with chances pᵢ. For any tilt λ, the ratio

    exp(λx) / Π (1 − pᵢ + pᵢ·exp λ)

has a mean of at most 1 in each of these cases:

- the indicators are independent;
- each pᵢ is the chance given all that came before;
- they say which bins some independently thrown balls hit, since those are negatively associated.

By Markov's inequality it reaches B/LEVEL with a chance of at most LEVEL/B. A test looks at B such
ratios, all chosen before the answer is seen, so it rejects fair draws with a chance of at most
LEVEL, at any size. Nothing is approximated. The draws are taken to be truly random.
"""

import math
from typing import Any

import numpy as np

from mlcanon.spec.forest.problems import LEVEL
from mlcanon.spec.language.values import Array


def _tilts(indicators: int, too_many: bool) -> Array:
    """The telling ones shrink as the root of the number of indicators."""
    sizes = 2.0 ** np.arange(min(-4, 3 - indicators.bit_length() // 2), 4.5, 0.5)
    return np.concatenate([-sizes, sizes]) if too_many else -sizes


def _largest_ratios(counts: Array, p: Array, trials: int, tilts: Array) -> Array:
    """For each count, as a logarithm; −∞ may stand for one that is too small to reject."""
    most, mean = np.full(len(p), -np.inf), trials * p.sum(axis=1)
    # A binomial count's is at most its χ², which spares nearly all of a long list the logarithms.
    is_near = (counts - mean) ** 2 < -math.log(LEVEL) * mean * (1 - mean / trials)
    far = np.flatnonzero(~is_near | (p.shape[1] > 1))
    counts, p = counts[far], p[far]
    for some in np.array_split(tilts, min(1 + p.size // 1024, len(tilts))) if len(far) else ():
        scale = np.log(1 - p + p * np.exp(some)[:, None, None]).sum(axis=2)
        most[far] = np.maximum(most[far], (np.outer(some, counts) - trials * scale).max(axis=0))
    return most


def unlikely(
    counts: Any, chances: Any, trials: int, *, too_many: bool = True, total: Array | None = None
) -> int | None:
    """The position of the count that fair draws explain least, if the test rejects them.

    Count j sums `trials` indicators for each chance in row j of `chances`. Without `too_many`, a
    count need only be at least such a sum. `total` adds a last count, the sum of the others, with
    those chances.
    """
    p = np.clip(np.reshape(chances, (np.size(counts), -1)), 0, 1)
    parts = [(np.ravel(counts), p)]
    if total is not None:
        parts.append((np.ravel(np.sum(counts)), np.clip(total[None], 0, 1)))
    tilts = _tilts(int(trials) * parts[-1][1].shape[1], too_many)
    most = np.concatenate([_largest_ratios(*part, trials, tilts) for part in parts])
    return None if most.max() < math.log(most.size * len(tilts) / LEVEL) else int(most.argmax())


def in_bag(share: Array, n: int) -> Array:
    """The chance that n draws hit some rows, which each draw hits with this chance."""
    chance: Array = 1 - (1 - share) ** n
    return chance
