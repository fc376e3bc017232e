"""The objective on a long table, and how much a further step would lower it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from mlcanon.conformance.conditions.evidence import Evidence, Outcome
from mlcanon.conformance.conditions.summaries import Summary
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.array_oracle import growth
from mlcanon.spec.kmeans.formulas import clusters, to_centre, to_own
from mlcanon.spec.language.nodes import Each, MinOver
from mlcanon.spec.language.symbols import i, k, n
from mlcanon.spec.language.values import Array

_LEAST, _OWN = Each(MinOver(to_centre, k < clusters), i < n), Each(to_own, i < n)


def _least_squares(evidence: Evidence, centres: Array) -> Array:
    return evidence.for_case(lambda: evidence.estimate(_LEAST, centers=centres), "least", centres)


def cost(evidence: Evidence, centres: Array, weights: Array) -> Summary:
    """Beside the sum's own rounding, each distance may be off by the reach times its row's length.

    Where centres are means they err by more, but that changes the objective only at second order.
    """
    X, reach = evidence.inputs["X"], evidence.precision.reach
    lengths = evidence.for_case(lambda: np.einsum("ij,ij->i", X, X), "squared lengths")
    total = float((weights * _least_squares(evidence, centres)).sum())
    slip, grown = reach * np.sqrt(weights @ lengths), growth(len(X))
    return total, grown * reach * total + 2 * np.sqrt(total) * slip + (grown * slip) ** 2


def shortfalls(evidence: Evidence) -> Array:
    """What each row's square exceeds its least one by; infinite if it has no centre."""
    centres, labels = evidence.answer["centers"], evidence.answer["assignment"]

    def work() -> Array:
        exists = np.isin(labels, np.arange(len(centres)))
        own = evidence.estimate(_OWN, centers=centres, assignment=np.where(exists, labels, 0))
        return np.where(exists, own - _least_squares(evidence, centres), np.inf)

    return evidence.for_case(work, "shortfalls", centres, labels)


def with_saving(
    outcome: Outcome, evidence: Evidence, step: str, saving: float | None = None
) -> Outcome:
    """With a sentence on what the step takes off the objective: by default, the shortfalls."""
    weights = evidence.inputs["sample_weight"]
    with suppress(Undecided):
        total = weights @ _least_squares(evidence, evidence.answer["centers"])
        if saving is None:
            saving = float(weights @ shortfalls(evidence))
            total += saving
        if 0 < saving < np.inf:
            told = f"{step} lowers the objective, which is {total:.6g}, by {saving:.3g}."
            return replace(outcome, note=f"{outcome.note} {told}".strip())
    return outcome
