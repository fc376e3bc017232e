"""Follows a difference up: to its conventions, to its smallest case, and to certainty."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from mlcanon.conformance.relations.calls import Bench, Lost
from mlcanon.conformance.relations.comparing import Comparison, compared, largest
from mlcanon.conformance.relations.controls import ODDS
from mlcanon.conformance.relations.conventions import Convention
from mlcanon.conformance.relations.data import Case
from mlcanon.conformance.relations.deciding import DIVERGED, SUSPICION, Check, Decision, decide
from mlcanon.conformance.relations.shrinking import smaller
from mlcanon.conformance.relations.trials import Trial

_QUESTIONS, _QUESTIONS_OVER_SEEDS = 100, 8
_PLAIN_TO_SEE = 0.1


def without(conventions: Iterable[Convention], trial: Trial) -> Trial:
    for one in conventions:
        trial = one.without(trial) if one.without else trial
    return trial


@dataclass(frozen=True)
class Inquiry:
    bench: Bench
    check: Check
    conventions: Mapping[str, Convention]
    """Those that may explain the difference."""

    def _is_confirmed(self, convention: Convention, seen: Comparison) -> bool:
        """Spelling the definition out must leave the library's own answer as it is."""
        trial = without([convention], seen.trial)
        if not convention.spells_out or (pair := self.check(trial)) is None:
            return True
        same = seen.between(compared(self.bench, trial, pair).got, seen.got)
        return largest(same) < seen.gap / 10

    def explained(self, decision: Decision) -> tuple[Decision, tuple[str, ...]]:
        """With the conventions that explain it. If none do, it is what remains without them all."""
        seen = decision.comparison
        cures = [
            k for k, v in self.conventions.items() if v.without and self._is_confirmed(v, seen)
        ]
        for names in [*((name,) for name in cures), *([tuple(cures)] * (len(cures) > 1))]:
            trial = without(map(self.conventions.__getitem__, names), seen.trial)
            found = decide(self.bench, self.check, trial, SUSPICION)
            if found and found.state != "broken" and found.state != "refused":
                return decision, names
        documented = [name for name, one in self.conventions.items() if not one.without]
        remains = found if cures and found and found.state == "broken" else decision
        return remains, tuple(documented[:1])

    def _shows(self, decision: Decision, case: Case) -> bool:
        seen = decision.comparison
        trial = replace(seen.trial, case=case)
        try:
            if decision.mean:
                found = decide(self.bench, self.check, trial, SUSPICION)
                return bool(found and found.state == "broken")
            again = compared(self.bench, trial, pair) if (pair := self.check(trial)) else None
        except Lost:
            return False
        if again is None or again.stopped_short > seen.stopped_short:
            return False
        return min(seen.gap / 2, _PLAIN_TO_SEE) < again.gap and (again.gap > DIVERGED) <= (
            seen.gap > DIVERGED
        )

    def settled(
        self, decision: Decision, hint: Case | None
    ) -> tuple[Decision, tuple[str, ...]] | None:
        """On the smallest case where the same difference is sure. `hint` may be such a case."""
        decision, names = self.explained(decision)
        trial = decision.comparison.trial
        if hint and self._shows(decision, hint):
            cases = [trial.case, hint]
        else:
            budget = _QUESTIONS_OVER_SEEDS if decision.mean else _QUESTIONS
            cases = smaller(trial.case, lambda case: self._shows(decision, case), budget)
        # Shrinking may have strayed into a tie, so it is taken back as far as need be.
        for place in dict.fromkeys((len(cases) - 1, 2 * len(cases) // 3, len(cases) // 3, 0)):
            small = replace(trial, case=cases[place])
            over_seeds = decision.by_chance or not place
            found = decide(self.bench, self.check, small, ODDS, over_seeds=over_seeds)
            if (
                found
                and found.state == "broken"
                and (not place or self.explained(found)[1] == names)
            ):
                return found, names
        return None
