"""A seeded sample, which changes little when the source does."""

import hashlib
from collections.abc import Collection, Iterable, Mapping

LEAST = 12


def ranked(ids: Iterable[str], seed: int) -> list[str]:
    """Two ids keep their order, whatever others come and go."""
    return sorted(ids, key=lambda id: hashlib.sha256(f"{seed} {id}".encode()).digest())


def quotas(sizes: Mapping[str, int], total: int) -> dict[str, int]:
    """`LEAST` for each family, and the rest in proportion. A smaller total is shared evenly."""
    least = min(LEAST, total // len(sizes))
    shares = {family: min(least, size) for family, size in sizes.items()}
    for _ in range(min(total, sum(sizes.values())) - sum(shares.values())):
        neediest = min(shares, key=lambda family: (shares[family] + 0.5) / sizes[family])
        shares[neediest] += 1
    return shares


def draw(
    ids: Collection[str], seed: int, count: int, earlier: Iterable[tuple[int, int]] = ()
) -> list[str]:
    """`earlier` has the seed and count of each sample to avoid, in the order of their drawing."""
    left = set(ids)
    for used, taken in earlier:
        left -= set(ranked(left, used)[:taken])
    return ranked(left, seed)[:count]
