"""Whether the objective has a minimum, decided exactly."""

import numpy as np
from flint import fmpq

from mlcanon.conformance.conditions.minimum.rational import exact, remembered, with_ones
from mlcanon.spec.language.values import Array, Values


@remembered
def classes_overlap(rows: Array, y: Array) -> bool:
    """Whether no plane has every row on its own side or on the plane, and some row off it.

    By Stiemke's theorem that is so just when Σλᵢ·signᵢ·rowᵢ = 0 for some λ ≥ 1. This is the first
    phase of the simplex method for λ − 1, in rationals, with Bland's rule against cycling.
    """
    table = []
    for equation in exact((rows * (2 * y - 1)[:, None]).T).tolist():
        right = -sum(equation, fmpq())
        table.append([-value if right < 0 else value for value in (*equation, right)])
    count = len(rows)
    basis = [count + a for a in range(len(table))]  # at first, one artificial variable for each
    while True:
        unmet = [row for row, variable in zip(table, basis, strict=True) if variable >= count]
        if not any(row[-1] for row in unmet):
            return True
        useful = (a for a in range(count) if sum((row[a] for row in unmet), fmpq()) > 0)
        if (entering := next(useful, None)) is None:
            return False
        limits = [a for a, row in enumerate(table) if row[entering] > 0]
        leaving = min(limits, key=lambda a: (table[a][-1] / table[a][entering], basis[a]))
        pivot = [value / table[leaving][entering] for value in table[leaving]]
        table = [[a - row[entering] * b for a, b in zip(row, pivot, strict=True)] for row in table]
        table[leaving], basis[leaving] = pivot, entering


def has_minimum(values: Values) -> bool:
    kept = values.get("sample_weight", np.ones(len(values["y"]))) > 0
    return bool(values["l2"] > 0) or classes_overlap(
        with_ones(values["X"][kept]), values["y"][kept]
    )
