"""Says why a check fails: a named convention or mistake, or a slip in the adapter."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from mlcanon.conformance import families
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.cases.shrink import count_numbers
from mlcanon.conformance.judging.abridging import is_long
from mlcanon.conformance.judging.checks import (
    Checked,
    Failure,
    check_again,
    check_answer,
    precision_of,
)
from mlcanon.conformance.judging.declared import compatible, entry_for
from mlcanon.conformance.judging.slips import adapter_advice
from mlcanon.conformance.transport.protocol import Offer
from mlcanon.spec import Formula
from mlcanon.spec.evaluation.effort import steps

# Cases take the input classes in turn, so the first few dozen cover them all.
_FIRST_LOOK, _COUNTER_EXAMPLES = 4, 64
_ENOUGH_CASES = 8
# The work that variants may take on one case, and what each takes for a number of its input.
_STEPS, _STEPS_FOR_A_NUMBER = 10**8, 20
# A recurrence reads its input about so many times more.
_PASSES = 32


@dataclass(frozen=True)
class Match:
    """Variants that the answers may follow."""

    variants: tuple[str, ...]
    """All that they are judged under, the declared conventions included."""
    is_convention: bool
    text: str


@dataclass(frozen=True)
class Diagnosis:
    """Of one check, from all ordinary cases."""

    match: Match | None
    advice: str = ""
    """For the failures that no match accounts for."""


def candidates(offer: Offer) -> Iterator[Match]:
    """The conventions first, and the fewest of them first."""
    entry, declared = entry_for(offer), tuple(offer.conventions)
    others = [name for name in entry.conventions if name not in declared]
    for count in range(1, len(others) + 1):
        for names in combinations(others, count):
            if compatible(entry, (*declared, *names)):
                quoted = " and ".join(f'"{name}"' for name in names)
                listed = ", ".join(f'"{name}"' for name in (*declared, *names))
                text = (
                    f"This follows the convention {quoted}. If that is meant, declare it: "
                    f"conventions=[{listed}]."
                )
                yield Match((*declared, *names), True, text)
    for name in entry.mistakes:
        variants = (*declared, name) if compatible(entry, (*declared, name)) else (name,)
        yield Match(variants, False, f'This matches the known mistake "{name}".')
    if declared:
        yield Match((), False, "This is right without the conventions that are declared.")


def _is_long_run(offer: Offer, case: Case) -> bool:
    return is_long(case) and bool(entry_for(offer).statement().steps)


def _affordable(offer: Offer, case: Case) -> Iterator[Match]:
    """On large data, each convention by itself, and then what others there is time for."""
    entry, left, scan = entry_for(offer), _STEPS, _STEPS_FOR_A_NUMBER * count_numbers(case)
    for match in candidates(offer):
        cost = scan * _PASSES if _is_long_run(offer, case) else scan
        if isinstance(entry, Formula) and is_long(case):  # a variant may pair the rows
            cost = max(cost, steps(entry.statement(match.variants)["value"].value, case.values))
        if match.is_convention and len(match.variants) == len(offer.conventions) + 1:
            yield match
        elif cost <= left:
            left -= cost
            yield match


def _is_far_off(offer: Offer, check: str, before: Checked, match: Match) -> bool:
    """A formula at a large input is first tried with no trials, which take most of the time."""
    entry, case = entry_for(offer), before.case
    if not isinstance(entry, Formula) or not is_long(case):
        return False
    hasty = replace(precision_of(entry, offer, case), trials=0)
    return check_answer(entry, case, before.answer, hasty, match.variants).fails(check)


def _passes(offer: Offer, check: str, before: Checked, match: Match, are_few: bool) -> bool:
    """The check holds under the variants. Where they mend it, they break no other check."""
    if check not in before.failures:
        return not check_again(offer, before, match.variants, only=check).fails(check)
    if _is_far_off(offer, check, before, match):
        return False
    after = check_again(offer, before, match.variants, first=check)
    # A case or two can be left open by any variant, and that is no match.
    if after.fails(check) or (are_few and before.fails(check) and not after.judged):
        return False
    return all(name in before.failures for name in after.failures if after.fails(name))


def _best_match(offer: Offer, check: str, ordinary: Sequence[Checked]) -> Match | None:
    """The one that mends most failures and breaks nothing, so no coincidence gets a name.

    It need not mend them all, because a second fault may lie under the first.
    """
    failing = [one for one in ordinary if one.fails(check)]
    passing = [one for one in ordinary if not one.fails(check)]
    best, most, are_few = None, len(failing) // 2, len(ordinary) < _ENOUGH_CASES

    def pass_under(match: Match, some: Sequence[Checked]) -> Iterator[bool]:
        return (_passes(offer, check, one, match, are_few) for one in some)

    for match in _affordable(offer, failing[0].case) if failing else ():
        if most == len(failing):
            break
        # A convention that is not followed shows on more than a stray case.
        if not match.variants and 10 * len(failing) < len(passing):
            continue
        if not any(pass_under(match, failing[:_FIRST_LOOK])):
            continue
        mended = sum(pass_under(match, failing))
        if mended > most and all(pass_under(match, passing[:_COUNTER_EXAMPLES])):
            best, most = match, mended
    is_sharp = any(one.sharp for one in families.checks(entry_for(offer)) if one.name == check)
    if best and are_few and not is_sharp:
        return Match(best.variants, False, f"So few cases can match by chance. {best.text}")
    return best


def diagnose(offer: Offer, checked: Sequence[Checked]) -> dict[str, Diagnosis]:
    """For each check that fails on some case."""
    ordinary = [one for one in checked if one.case.input_class.is_basic]
    checks = dict.fromkeys(check for one in checked for check in one.failures)
    if checks and len(ordinary) == 1 and _is_long_run(offer, ordinary[0].case):
        # Every check rests on the same costly steps, so one search serves them all.
        matches = dict.fromkeys(checks, _best_match(offer, next(iter(checks)), ordinary))
    else:
        matches = {check: _best_match(offer, check, ordinary) for check in checks}
    followed = [match for match in matches.values() if match and match.is_convention]

    def borrowed(check: str) -> Match | None:
        """A convention that other checks have shown, and that this one meets on no basic case."""
        failing = [one for one in checked if one.fails(check)]
        if failing and not any(one.case.input_class.is_basic for one in failing):
            for match in followed:
                if all(_passes(offer, check, one, match, are_few=False) for one in failing):
                    return match
        return None

    return {
        check: Diagnosis(match or borrowed(check), adapter_advice(offer, check, ordinary))
        for check, match in matches.items()
    }


def _noted(failure: Failure, note: str) -> Failure:
    return replace(failure, note=f"{failure.note} {note}".strip()) if note else failure


def diagnosed(
    offer: Offer, checked: Checked, check: str, diagnoses: Mapping[str, Diagnosis]
) -> Failure:
    """A case's failure, in the light of its check's diagnosis."""
    failure, match = checked.failures[check], diagnoses[check].match
    if match:
        after = check_again(offer, checked, match.variants, only=check)
        if not after.fails(check):
            verdict = "convention" if match.is_convention else failure.verdict
            undeclared = tuple(name for name in match.variants if name not in offer.conventions)
            failure = replace(failure, verdict=verdict, is_explained=True, variants=undeclared)
            return _noted(failure, match.text)
        if match.is_convention:
            failure = _noted(after.failures[check], f"Judged under: {', '.join(match.variants)}.")
    return _noted(failure, diagnoses[check].advice)
