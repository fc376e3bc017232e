"""The judge of a best choice: any option is right that no other beats by more than rounding."""

from collections.abc import Iterator

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.evidence import (
    HELD,
    OPEN,
    Check,
    Evidence,
    Outcome,
    broken,
    decided,
    whole_numbers,
)
from mlcanon.conformance.conditions.regions import Region, among
from mlcanon.spec.catalogue.statement import Condition
from mlcanon.spec.evaluation.choices import choices
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.language.values import Array, Mask


def _margins(scores: Expected, tolerance: float) -> Iterator[Array]:
    return (one + (tolerance and tolerance * scores.size) for one in scores.allowances())


def unbeaten(scores: Expected, tolerance: float) -> Iterator[Mask]:
    """The options along a last axis that may be best, as more of the allowance is worked out."""
    for margin in _margins(scores, tolerance):
        yield scores.value + margin >= (scores.value - margin).max(axis=-1, keepdims=True)


def tied(shortfalls: Expected, tolerance: float) -> Iterator[Mask]:
    """The same from the options' shortfalls, in which errors that the scores share cancel."""
    return (shortfalls.value <= margin for margin in _margins(shortfalls, tolerance))


def best(condition: Condition, needs: tuple[str, ...], choice: Expr) -> Check:
    """Each element of the first of `needs` is one that the `ArgMax` or `Sign` allows."""
    note = f"The expected values follow from the returned {' and '.join(needs[1:])}."

    def test(evidence: Evidence) -> Outcome:
        got, (shortfalls, label) = evidence.answer[needs[0]], choices(choice, evidence.expect)
        chosen = got[..., None] == label(np.arange(shortfalls.value.shape[-1]))
        for right in tied(shortfalls, evidence.precision.tolerance):
            if (chosen & right).any(axis=-1).all():
                return OPEN if right.all() else HELD
        first = label(shortfalls.value.argmin(axis=-1))
        return broken(whole_numbers(got), first, note * (len(needs) > 1))

    def region(evidence: Evidence) -> Region | None:
        shortfalls, label = choices(choice, evidence.expect)
        *_, right = tied(shortfalls, evidence.precision.tolerance)
        return among(right, label(np.arange(right.shape[-1])))

    return decided(condition, needs, test, discrete=True, region=region)
