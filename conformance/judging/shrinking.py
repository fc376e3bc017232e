"""Asks the target more about a failure: on smaller inputs, and without its offset."""

from collections.abc import Callable, Mapping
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


def _centred(offer: Offer, ask: Asker, failure: Failure) -> Checked | None:
    """The failure's check on the same data without the offset. None if that gets no answer."""
    case = failure.case
    moved = {name: case.inputs[name] - shift for name, shift in case.offsets.items()}
    other = finish(entry_for(offer), case.input_class, {**case.inputs, **moved}, {}, offer.dtype)
    if other is None or ask.has_given_up or (reply := ask(other)).kind != "answer":
        return None
    return check_reply(offer, other, reply, only=failure.check)


def hinted(offer: Offer, ask: Asker, failure: Failure) -> tuple[str, str]:
    """A remark and a hint for a hard input's class. For an offset, the hint is put to the test."""
    case = failure.case
    if not case.offsets or (centred := _centred(offer, ask, failure)) is None:
        return "", case.input_class.hint
    if failure.check in centred.failures:
        return "The same data fails without the offset too.", ""
    return "The same data passes without the offset.", case.input_class.hint
