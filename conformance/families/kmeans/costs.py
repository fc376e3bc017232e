"""The objective on a long table, and how much a further step would lower it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from mlcanon.conformance.conditions.evidence import Evidence, Outcome
from mlcanon.conformance.conditions.sifting import by_blocks, shortfalls
from mlcanon.conformance.conditions.summaries import Summary
from mlcanon.conformance.families.moments import squared_distances
from mlcanon.spec.evaluation.array_oracle import growth
from mlcanon.spec.language.values import Array


def nearness(centres: Array) -> Callable[[Array], Array]:
    return lambda rows: squared_distances(centres, np.full(centres.shape, -1.0), rows)


def _least_squares(evidence: Evidence, centres: Array) -> Array:
    score, X = nearness(centres), evidence.inputs["X"]
    work = partial(by_blocks, lambda rows: -score(rows).max(axis=0), X)
    return evidence.for_case(work, "least squares", centres)


def cost(evidence: Evidence, centres: Array, weights: Array) -> Summary:
    """Beside the sum's own rounding, each distance may be off by the reach times its row's length.

    Where centres are means they err by more, but that changes the objective only at second order.
    """
    X, reach = evidence.inputs["X"], evidence.precision.reach
    lengths = evidence.for_case(lambda: np.einsum("ij,ij->i", X, X), "squared lengths")
    total = float((weights * _least_squares(evidence, centres)).sum())
    slip, grown = reach * np.sqrt(weights @ lengths), growth(len(X))
    return total, grown * reach * total + 2 * np.sqrt(total) * slip + (grown * slip) ** 2


def detours(evidence: Evidence) -> Array:
    """What each row's square exceeds its least one by; infinite if it has no centre."""
    centres, labels = evidence.answer["centers"], evidence.answer["assignment"]
    score, X = nearness(centres), evidence.inputs["X"]
    work = partial(by_blocks, lambda rows, own: shortfalls(score(rows), own), X, labels)
    return evidence.for_case(work, "detours", centres, labels)


def with_saving(
    outcome: Outcome, evidence: Evidence, step: str, saving: float | None = None
) -> Outcome:
    """With a sentence on what the step takes off the objective: by default, the detours."""
    weights = evidence.inputs["sample_weight"]
    total = weights @ _least_squares(evidence, evidence.answer["centers"])
    if saving is None:
        saving = float(weights @ detours(evidence))
        total += saving
    if not 0 < saving < np.inf:
        return outcome
    told = f"{step} lowers the objective, which is {total:.6g}, by {saving:.3g}."
    return replace(outcome, note=f"{outcome.note} {told}".strip())
