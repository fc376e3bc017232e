"""Takes a target up the ladders of its large cases, as far as it gets. Slow is not wrong."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from mlcanon.conformance import families
from mlcanon.conformance.cases.generate import Case, Recipe
from mlcanon.conformance.cases.recipes import Climb, case_of
from mlcanon.conformance.judging.ask import OUT_OF_MEMORY, OUT_OF_TIME, Asker
from mlcanon.conformance.judging.checks import Checked, Failure, check_reply
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.results import Ending, Reach
from mlcanon.conformance.transport.protocol import Offer

_SPENT: dict[str, Ending] = {OUT_OF_TIME.message: "time", OUT_OF_MEMORY.message: "memory"}
_EVERYDAY = ("plain", "uneven_weights", "optional_inputs")
_TURNS = 3


def _failing_anyway(small: Sequence[Checked], case: Case) -> set[str]:
    """The checks that fail on a small case of the same kind. A large one would tell no more."""
    words = {name: value for name, value in case.inputs.items() if isinstance(value, str)}
    return {
        check
        for one in small
        if one.case.input_class.name in _EVERYDAY and one.case.inputs.keys() <= case.inputs.keys()
        if all(one.case.values.get(name) == word for name, word in words.items())
        for check in one.failures
        if one.fails(check)
    }


def _ending(checked: Checked | None) -> Ending:
    """Why a rung counts for nothing, or "" if it counts."""
    if checked is None:
        return "undecided"
    if checked.reply.kind == "declined":
        return _SPENT.get(checked.reply.message, "declined")
    if checked.is_refused:
        return "refused"
    if any(map(checked.fails, checked.failures)):
        return "failed"
    return "" if checked.judged or checked.tallied else "undecided"


@lru_cache(maxsize=1)
def _drawn(id: str) -> dict[str, Case | None]:
    """The cases of the latest entry, which all its labels are asked."""
    return {}


def climb(
    offer: Offer, ask: Asker, way: Climb, small: Sequence[Checked]
) -> tuple[list[Checked], Reach]:
    """A recipe goes on to the next rung unless it fails or gets no answer."""
    entry, ladder = entry_for(offer), way.ladder

    def asked(recipe: Recipe, turns: int) -> Checked | None:
        checked = None
        for turn in range(recipe.turn, recipe.turn + turns):
            drawn, own = _drawn(entry.id), replace(recipe, turn=turn)
            if (key := f"{way.input_class.name} {own} {offer.dtype}") not in drawn:
                drawn[key] = case_of(entry, way.input_class, own, offer.dtype)
            if case := drawn[key]:
                skip = _failing_anyway(small, case)
                checked = check_reply(offer, case, ask(case), skip=skip)
                if _ending(checked) != "declined":
                    break
        return checked

    found: list[Checked] = []
    live, reach = way.recipes, Reach(0, max(ladder.rungs), ladder.counts)
    for size, wanted in ladder.rungs.items():
        asks: list[Checked | None] = []
        answered: list[Checked] = []
        for recipe in live:
            # On the first rung, other settings are tried in the place of those that it declines.
            asks.append(one := asked(replace(recipe, size=size), 1 if found else _TURNS))
            if _ending(one) in _SPENT.values():
                return [*found, *answered, *filter(None, [one])], replace(reach, ended=_ending(one))
            if one and one.reply.kind != "declined":
                answered.append(one)
            if len(answered) == wanted:
                break
        found += answered or [*filter(None, asks)][:1]
        endings = list(map(_ending, answered or asks))
        reach = replace(reach, ended=min(endings))
        if any(one.judged or one.tallied or one.failures for one in answered):
            reach = replace(reach, size=size)
        going = (one for one in answered if _ending(one) in ("", "undecided"))
        if not (live := [one.case.recipe for one in going if one.case.recipe]):
            break
    return found, reach


def least_size(
    offer: Offer,
    ask: Asker,
    failure: Failure,
    questions: int,
    again: Callable[[Checked], Failure | None],
    known: int | None = None,
) -> tuple[Failure, str]:
    """The like failure at the least size that halving finds, and a sentence that says so.

    A size that is `known` is tried first, with the one below it.
    """
    entry, kind, recipe = entry_for(offer), failure.case.input_class, failure.case.recipe
    assert recipe
    ladder = families.ladders_of(entry)[kind.name]
    failing = recipe.size
    low = max([ladder.least - 1, *(size for size in ladder.rungs if size < failing)])
    passing = low if low in ladder.rungs else 0
    for _ in range(questions):
        guesses = [size for size in ((known, known - 1) if known else ()) if low < size < failing]
        if (size := [*guesses, (low + failing) // 2][0]) <= low:
            break
        case = case_of(entry, kind, replace(recipe, size=size), offer.dtype)
        checked = case and check_reply(offer, case, ask(case), only=failure.check)
        if checked and (smaller := again(checked)):
            failure, failing = smaller, size
        else:
            low, passing = size, size if checked and failure.check in checked.held else passing
    but = f", but not with {passing:,}" if passing else ""
    return failure, f"It shows with {failing:,} {ladder.counts}{but}."
