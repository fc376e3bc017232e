"""Decides one check on one trial."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from mlcanon.conformance.relations import controls
from mlcanon.conformance.relations.calls import Bench, Lost
from mlcanon.conformance.relations.comparing import Comparison, Differences, compared, largest
from mlcanon.conformance.relations.effort import patience
from mlcanon.conformance.relations.pairs.pair import Pair
from mlcanon.conformance.relations.subjects import Model
from mlcanon.conformance.relations.trials import Trial

Check = Callable[[Trial], Pair | None]

# All are shares of an output's size.
DIVERGED = 1e6
_MATERIAL = 0.05
"""A smaller difference is let be if it comes of an early stop, or lies in a mean over seeds."""
SUSPICION = 10
"""The odds at which a difference is worth following up."""


@dataclass(frozen=True)
class Decision:
    """`exempt` is a case on which the relation is not owed. `open` is one that cannot tell."""

    state: Literal["held", "open", "exempt", "refused", "broken"]
    reason: str = ""
    seen: Comparison | None = None
    mean: Differences | None = None
    """The mean difference, where it shows only over many seeds."""
    stops_early: bool = False
    """The two agree once they are run to the end, and neither warned."""
    by_chance: bool = False
    """It took many seeds to decide."""

    @property
    def comparison(self) -> Comparison:
        """That of a broken one."""
        assert self.seen is not None
        return self.seen


def _over_seeds(bench: Bench, seen: Comparison, odds: float) -> Decision:
    shift = controls.shift(bench, seen, odds)
    if not shift.is_real or largest(shift.mean) < _MATERIAL:
        return Decision("held" if shift.is_sharp else "open", by_chance=True)
    sides = (seen.pair.expected, seen.expected), (seen.pair.got, seen.got)
    moves = (seen.between(bench(call, seen.trial.case.data, 1), side) for call, side in sides)
    is_random = any(map(largest, moves))
    if seen.pair.same_draws and not is_random:  # it magnifies rounding, which may be biased
        return Decision("open", by_chance=True)
    if is_random and seen.pair.sized:
        sized = compared(bench, seen.trial, seen.pair.sized)
        # To miss this shift would be a false alarm, so it gets a long try.
        if sized.names and not sized.agrees and controls.shift(bench, sized, 50, least=50).is_real:
            return Decision("exempt", "its random draws follow the number of rows", by_chance=True)
    return Decision("broken", seen=seen, mean=shift.mean if is_random else None, by_chance=True)


def _has_settled(seen: Comparison, later: Comparison) -> bool:
    moves = seen.between(later.got, seen.got), seen.between(later.expected, seen.expected)
    return max(map(largest, moves)) < seen.gap / 10


def _run_on(bench: Bench, check: Check, seen: Comparison) -> Comparison | None:
    """With every solver run to its end. None if that is refused, or takes too long."""
    patient = replace(seen.trial, model=seen.trial.model.setting(patience(seen.trial.model)))
    try:
        later = compared(bench, patient, pair) if (pair := check(patient)) else None
    except Lost:
        return None
    return later if later and later.names else None


def _controlled(bench: Bench, seen: Comparison, odds: float, over_seeds: bool) -> Decision:
    if controls.is_steady(bench, seen, odds):
        return Decision("broken", seen=seen)
    # Where rounding is magnified, float32's need not cancel in the mean.
    return (
        _over_seeds(bench, seen, odds)
        if over_seeds and not seen.pair.is_float32
        else Decision("open")
    )


def _at_the_end(bench: Bench, check: Check, found: Decision, seen: Comparison) -> Decision:
    """A gap that closes when the solvers run on is no fault, unless it is wide and silent."""
    later = _run_on(bench, check, seen)
    if later and later.gap <= max(seen.pair.tolerance, seen.gap / 30):
        is_ours = "max_iter" in seen.trial.model.pinned  # the suite itself cut it short
        is_silent = seen.gap > _MATERIAL and not (seen.stopped_short or found.mean or is_ours)
        return replace(found, stops_early=True) if is_silent else Decision("held")
    if seen.pair.same_draws or (later and not seen.stopped_short and _has_settled(seen, later)):
        return found
    is_left = later and not later.stopped_short and _controlled(bench, later, SUSPICION, True)
    return found if is_left and is_left.state == "broken" else Decision("open", by_chance=True)


def _has_several_optima(model: Model) -> bool:
    """No nuisance breaks these ties: a linear program, an indefinite kernel, equal eigenvalues."""
    is_indefinite = model.has("kernel", "sigmoid") and model.is_a("SV[CRM]")
    return is_indefinite or model.is_a("QuantileRegressor|Spectral|LocallyLinear")


def _outlasts_its_rows(bench: Bench, seen: Comparison) -> bool:
    """A tie between counts needs its very rows. A fault also shows without any fifth of them."""
    case, places = seen.trial.case, np.arange(len(seen.trial.case))
    trials = (replace(seen.trial, case=case.rows(places % 5 != k)) for k in range(5))
    return not any(compared(bench, trial, seen.pair).agrees for trial in trials)


def decide(
    bench: Bench,
    check: Check,
    trial: Trial,
    odds: float,
    *,
    over_seeds: bool = True,
    excuse: str = "",
) -> Decision | None:
    """None where the check does not apply. `excuse` is a convention that allows any difference.

    Raises Lost.
    """
    if (pair := check(trial)) is None:
        return None
    if pair.premise and not compared(bench, trial, pair.premise).agrees:
        return None
    seen = compared(bench, trial, pair)
    if not seen.names:
        return Decision("refused", seen.got.refusal or seen.expected.refusal)
    if seen.agrees:
        return Decision("held")
    if excuse:
        return Decision("exempt", f'the convention "{excuse}" allows the difference')
    if not pair.same_draws and _has_several_optima(trial.model):
        return Decision("exempt", "its problem has several optima, and any one is right")
    if pair.counts_may_tie and not _outlasts_its_rows(bench, seen):
        return Decision("open")
    found = _controlled(bench, seen, odds, over_seeds)
    if found.state != "broken" or seen.gap > DIVERGED:  # for which a warning is no excuse
        return found
    return _at_the_end(bench, check, found, seen)
