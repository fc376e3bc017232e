"""Finds a slip in how an adapter writes its answers, as against a fault of the library."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from mlcanon.conformance.judging.checks import (
    Checked,
    check_again,
)
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.transport.protocol import Offer
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.language.values import Array

_Edit = Callable[[Array], Array]
# How many failing cases are searched for a slip. Fewer could match by chance.
_FEWEST, _MOST = 4, 12


def adapter_advice(offer: Offer, check: str, ordinary: Sequence[Checked]) -> str:
    failing = [one for one in ordinary if one.answer and check in one.failures][:_MOST]
    if len(failing) < _FEWEST:
        return ""
    # Where the answer is not unique, some expected values are another right answer's.
    failures = [one.failures[check] for one in failing]
    if 2 * sum(_rounded(one.got, one.expected) for one in failures) > len(failing):
        return "The numbers look rounded: print them with 17 digits, as %.17g does."

    def passes(before: Checked, names: set[str], edit: _Edit) -> bool:
        answer = {name: edit(got) if name in names else got for name, got in before.answer.items()}
        after = check_again(offer, replace(before, answer=answer), offer.conventions, only=check)
        # An answer that was only imprecise is not mended by staying so.
        return not after.fails(check) if before.fails(check) else check not in after.failures

    for names, edit, advice in _repairs(entry_for(offer), [one.answer for one in failing]):
        if all(passes(one, names, edit) for one in failing):
            return advice
    return ""


def _repairs(
    entry: Judged, answers: Sequence[Mapping[str, Array]]
) -> Iterator[tuple[set[str], _Edit, str]]:
    def always(holds: Callable[[Array], object]) -> list[str]:
        given = [one.name for one in entry.outputs if any(one.name in a for a in answers)]
        return [name for name in given if all(holds(a[name]) for a in answers if name in a)]

    for name in always(lambda value: value.ndim == 2 and len(value) == len(value.T)):
        yield {name}, np.transpose, f"It passes with {name} transposed: write rows first."
    if entry.kind == "problem":
        whole = always(lambda value: np.array_equal(value, np.round(value), equal_nan=True))
        for names in [*([name] for name in whole), *([whole] if len(whole) > 1 else [])]:
            advice = f"It passes with 1 taken from {', '.join(names)}: indices start at 0."
            yield set(names), lambda value: np.where(value >= 0, value - 1, value), advice


def _rounded(got: object, expected: object) -> bool:
    """Whether each number is the expected one to its last digit, and some have too few digits."""
    try:
        ours, theirs = np.array([got, expected], dtype=np.float64).reshape(2, -1).tolist()
    except (TypeError, ValueError):
        return False
    if not np.isfinite([ours, theirs]).all():
        return False
    off = [
        (a, abs(a - b)) for a, b in zip(ours, theirs, strict=True) if abs(a - b) > 1e-14 * abs(b)
    ]
    return bool(off) and all(
        error
        <= min(0.51 * 10.0 ** int(Decimal(repr(a)).as_tuple().exponent), 1e-4 * max(1, abs(a)))
        for a, error in off
    )
