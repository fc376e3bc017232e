"""Asks the target more about a failure: on smaller inputs, and with smaller offsets."""

from collections.abc import Callable, Mapping
from math import copysign
from typing import NamedTuple

from mlcanon.conformance.cases.generate import Case, finish
from mlcanon.conformance.cases.shrink import shrink
from mlcanon.conformance.judging.abridging import is_long
from mlcanon.conformance.judging.ask import Asker
from mlcanon.conformance.judging.checks import Checked, Failure, check_reply
from mlcanon.conformance.judging.climbing import least_size
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.diagnosis import Diagnosis, diagnosed
from mlcanon.conformance.transport.protocol import Offer

_SMALLER_OFFSETS = (2.0**8, 2.0**14, 2.0**20, 2.0**27, 2.0**33)
_LARGE_QUESTION = 4  # what it costs of a budget


class Shrunk(NamedTuple):
    failure: Failure
    asked: int
    size: int | None
    """The least on its ladder, if it has one."""
    remark: str = ""


def _manner(failure: Failure) -> object:
    """A smaller input may fail the same check for another reason."""
    return failure.verdict, failure.is_explained, failure.not_finite, failure.raised


def shrunk(
    offer: Offer,
    ask: Asker,
    failure: Failure,
    diagnoses: Mapping[str, Diagnosis],
    budget: int,
    is_telling: Callable[[Failure], bool],
    known_size: int | None = None,
) -> Shrunk:
    """The smallest like failure that `budget` questions find."""
    smallest, check, size, remark = failure, failure.check, None, ""

    def alike(checked: Checked) -> Failure | None:
        if check not in checked.failures:
            return None
        smaller = diagnosed(offer, checked, check, diagnoses)
        return smaller if _manner(smaller) == _manner(failure) and is_telling(smaller) else None

    def still_fails(case: Case) -> bool:
        nonlocal smallest
        if ask.has_given_up and check != "crash":
            return False
        smaller = alike(check_reply(offer, case, ask(case), only=check))
        smallest = smaller or smallest
        return smaller is not None

    if failure.case.recipe:
        questions = budget // _LARGE_QUESTION
        smallest, remark = least_size(offer, ask, failure, questions, alike, known_size)
        size = smallest.case.recipe.size if smallest.case.recipe else None
        if is_long(smallest.case):
            return Shrunk(smallest, budget, size, remark)
    _, asked = shrink(entry_for(offer), smallest.case, offer.dtype, still_fails, budget)
    return Shrunk(smallest, asked, size)


def _at_offset(offer: Offer, ask: Asker, failure: Failure, size: float) -> Checked | None:
    """The failure's check on the same data with another offset. None if that gets no answer."""
    case = failure.case
    offsets = {name: copysign(size, shift) for name, shift in case.offsets.items()}
    moved = {name: case.inputs[name] - case.offsets[name] + offsets[name] for name in offsets}
    inputs = {**case.inputs, **moved}
    other = finish(entry_for(offer), case.input_class, inputs, offsets if size else {}, offer.dtype)
    if other is None or ask.has_given_up or (reply := ask(other)).kind != "answer":
        return None
    return check_reply(offer, other, reply, only=failure.check)


def hint(offer: Offer, ask: Asker, failure: Failure, *, with_onset: bool) -> str:
    """What a hard input's class suggests. For an offset, it is put to the test."""
    case = failure.case
    if not case.offsets or (centred := _at_offset(offer, ask, failure, 0)) is None:
        return case.input_class.hint
    if failure.check in centred.failures:
        return "The same data fails without the offset too."
    onset, shown = "", max(map(abs, case.offsets.values()))
    for size in (size for size in _SMALLER_OFFSETS if with_onset and size < shown):
        moved = _at_offset(offer, ask, failure, size)
        there = moved.failures.get(failure.check) if moved else None
        if there and there.verdict == failure.verdict:
            onset = f", and already fails at {size:.0f}"
            break
    return f"The same data passes without the offset{onset}. {case.input_class.hint}"
