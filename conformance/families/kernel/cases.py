"""Settings that give a kernel large exponents."""

from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Ladders
from mlcanon.conformance.families.ladders import Ladder
from mlcanon.spec.language.draw import Draw, Numbers


def _high_degree(values: dict[str, Any], draw: Draw) -> None:
    """The bases stay within ±2, so their powers are in range."""
    if "large_exponents" in draw.traits:
        values["degree"] = np.array(int(abs(draw.exponent())))
        values["coef0"] = np.array(draw.number(0.75, 0.875))
        values["gamma"] = values["gamma"] / 2**10


def reaching_the_tail(rows: Numbers, others: Numbers, draw: Draw) -> Numbers:
    """The γ that gives even the nearest pair of distinct points a large exponent."""
    squares = sum((rows.T[:, :, None] - others.T[:, None]) ** 2)
    return np.asarray(abs(draw.exponent()) / np.min(squares, where=squares > 0, initial=2.0**20))


def _narrow(values: dict[str, Any], draw: Draw) -> None:
    if "large" in draw.traits:  # many features would else set all rows far apart
        values["gamma"] = values["gamma"] / (8 * draw.sizes["d"])
    if "large_exponents" in draw.traits:
        values["gamma"] = reaching_the_tail(values["X"], values["Z"], draw)


BUILD: Builders = {"kernel.polynomial": _high_degree, "kernel.rbf": _narrow}
# No entry depends on another row, so a few thousand raw ones show all that more would.
LADDERS: Ladders = {
    f"kernel.{name}": {"many_raw_rows": Ladder("n", {301: 1, 4_999: 1}, lambda _: {"d": 3})}
    for name in ("squared_distance", "rbf")
}
