"""The judge of a best choice: any option is right that no other beats by more than rounding.

Options lie along a last axis, and a mask marks the right ones. An allowance is worked out in
steps, so right options come as a series of growing masks, which is read only as far as it must be.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import starmap

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.evidence import HELD, OPEN, Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.regions import Region, among
from mlcanon.spec.catalogue.statement import Condition
from mlcanon.spec.evaluation.choices import choices
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.language.nodes import Sign
from mlcanon.spec.language.values import Array, Mask

SIGNS = (-1, 1)
# The size of so many scores is costly, and is worked out only if rounding does not decide.
_MANY = 10_000

# Which options are right


def possible(low: Array, high: Array) -> Mask:
    """The options that may be best, where each one's score is known to lie within these bounds."""
    return np.asarray(high >= low.max(axis=-1, keepdims=True))


def _margins(scores: Expected, tolerance: float, error: Array | float = 0.0) -> Iterator[Array]:
    if tolerance and scores.value.size > _MANY:
        yield next(scores.allowances())
    yield from (one + (tolerance and tolerance * scores.size) for one in scores.allowances(error))


def bounds(scores: Expected, tolerance: float) -> Iterator[tuple[Array, Array]]:
    """Where rounding may put exact scores, as a series of widening intervals."""
    return ((scores.value - one, scores.value + one) for one in _margins(scores, tolerance))


def unbeaten(scores: Expected, tolerance: float) -> Iterator[Mask]:
    """The options that may be best, from exact scores with their allowance."""
    return starmap(possible, bounds(scores, tolerance))


def tied(shortfalls: Expected, tolerance: float, error: Array | float = 0.0) -> Iterator[Mask]:
    """The same from the options' shortfalls, in which errors that the scores share cancel."""
    return (shortfalls.value <= margin for margin in _margins(shortfalls, tolerance, error))


# How a returned choice is judged


def mislabelled(got: Array, expected: object, note: str = "") -> Outcome:
    """A report shows labels as integers, where they are whole."""
    whole = np.all(got == np.round(got)) and np.all(np.abs(got) < 2**53)
    return broken(got.astype(np.int64) if whole else got, expected, note)


def chooses(
    got: Array,
    rights: Iterable[Mask],
    labels: Sequence[int] | None = None,
    note: str = "",
    favoured: Mask | None = None,
) -> Outcome:
    """Whether each element of `got` is a right option: its position, or else its label.

    Where `got` only favours some options, as probabilities do, one of those must be right.
    """
    surest = None
    for right in rights:
        names = np.arange(right.shape[-1]) if labels is None else np.array(labels)
        chosen = np.asarray(got)[..., None] == names if favoured is None else favoured
        if (chosen & right).any(axis=-1).all():
            return OPEN if right.all() else HELD
        surest = names[right.argmax(axis=-1)] if surest is None else surest
    # A choice that is right is shown as it is, so that only the wrong ones differ.
    kept = np.where((chosen & right).any(axis=-1), names[(chosen & right).argmax(axis=-1)], surest)
    return mislabelled(got, kept, note)


def among_the_right(
    condition: Condition,
    needs: tuple[str, ...],
    rights: Callable[[Evidence], Iterable[Mask]],
    labels: Sequence[int] | None = None,
) -> Check:
    """Each element of the first of `needs` is one of its right options."""
    note = f"The expected values follow from the returned {' and '.join(needs[1:])}."

    def test(evidence: Evidence) -> Outcome:
        return chooses(evidence.answer[needs[0]], rights(evidence), labels, note * (len(needs) > 1))

    def region(evidence: Evidence) -> Region | None:
        *_, right = rights(evidence)
        return among(right, labels)

    return Check(condition, needs, test, discrete=True, region=region)


def best(condition: Condition, needs: tuple[str, ...], choice: Expr) -> Check:
    """Each element of the first of `needs` is one that the `ArgMax` or `Sign` allows."""

    def rights(evidence: Evidence) -> Iterator[Mask]:
        shortfalls, label = choices(choice, evidence.expect)
        got, names = evidence.answer.get(needs[0]), label(np.arange(shortfalls.value.shape[-1]))
        taken = 0.0 if got is None else shortfalls.value[got[..., None] == names]
        return tied(shortfalls, evidence.precision.tolerance, taken)

    labels = SIGNS if isinstance(choice.function, Sign) else None
    return among_the_right(condition, needs, rights, labels)
