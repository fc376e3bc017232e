"""What goes with the fit: its value between the rows, and the choice of its direction."""

from dataclasses import replace

import numpy as np
from sympy import Expr, sqrt

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.fitting import sample_weight as w
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.catalogue.weighted import W, formula, mean
from mlcanon.spec.language.domains import positions, targets
from mlcanon.spec.language.draw import Draw, Numbers, Shape
from mlcanon.spec.language.nodes import Each, Indicator, Is, Max, Min, Named, Sum
from mlcanon.spec.language.symbols import i, m, n, q, r
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Variable, Vector

x, y = Vector("x", n, domain=positions), Vector("y", n, domain=targets)
query = Vector("query", m, domain=positions)


def _rising(draw: Draw, shape: Shape) -> Numbers:
    """From −3 on, over a range that most queries lie in."""
    ends = np.cumsum(draw.fill(shape, lambda: draw.number(0.25, 2)))
    return np.asarray(np.ldexp(ends, 3 - np.frexp(ends[-1])[1]) - 3)


knots = x.within(
    replace(
        positions,
        text="strictly rising",
        draw=_rising,
        contains=lambda value: bool((np.diff(value) > 0).all()),
        traits=frozenset(),
    )
)
along = (query[q] - x[i]) / (x[i + 1] - x[i])


def _line(share: Expr) -> Expr:
    return y[0] + Sum(share * (y[i + 1] - y[i]), i < n - 1)


interpolate = Formula(
    "isotonic.interpolate",
    "The straight line between the knots on either side of a query, and level beyond the ends",
    inputs=[knots, y, query],
    value=Each(_line(Min(Max(along, 0), 1)), q < m),
    conventions={"the knot before": _line(Indicator(query[q] >= x[i + 1]))},
    mistakes={"gaps taken as 1": _line(Min(Max(query[q] - x[i], 0), 1))},
)


def _centred_ranks(label: str, of: Variable) -> Expr:
    below = Sum(w[r] * (Indicator(of[r] < of[i]) + Is(of[r], of[i]) / 2), r < n)
    return Named(label, Each(below - W / 2, i < n))[i]


def _correlation(a: Expr, b: Expr) -> Expr:
    return mean(a * b) / sqrt(mean(a**2) * mean(b**2))


def _both_vary(values: Values) -> bool:
    return all(np.ptp(values[name][values["sample_weight"] > 0]) > 0 for name in "xy")


rank_correlation = formula(
    "isotonic.rank_correlation",
    "Spearman's correlation, of ranks in which tied rows share the middle one",
    inputs=[x, y],
    value=_correlation(_centred_ranks("R", x), _centred_ranks("S", y)),
    mistakes={
        "of the values": _correlation(x[i] - Named("a", mean(x[i])), y[i] - Named("b", mean(y[i])))
    },
    requires=[Requirement("x and y each vary among the rows with weight", _both_vary)],
)
