"""What an implementation's trials put to the test, and what they did not."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from mlcanon.conformance.judging.checks import NO_ANSWER
from mlcanon.conformance.judging.trials import Tally, Trial
from mlcanon.conformance.transport.protocol import Offer
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.language.variables import applicable

# A reason that quotes its case would otherwise give a line for each.
_MOST_REASONS, _LONGEST_REASON = 6, 300


def lacking(entry: Judged, trials: Sequence[Trial]) -> dict[str, list[frozenset[str] | None]]:
    """As in `Tested`. An error is a finding, and so is no case that was skipped."""
    found = defaultdict[str, list[frozenset[str] | None]](list)
    for one in trials:
        wanted = applicable(entry.outputs, one.case.values) if one.reply.kind == "answer" else ()
        absent = frozenset(output.name for output in wanted) - one.assessment.returned
        is_skipped = one.reply.kind == "declined" or one.is_refused
        found[one.case.input_class.name].append(None if is_skipped else absent)
    return dict(found)


class Coverage:
    def __init__(
        self, entry: Judged, offer: Offer, trials: Sequence[Trial], tallies: Sequence[Tally]
    ) -> None:
        self._entry, self._offer, self._trials = entry, offer, trials
        self._decided = [tally for tally in tallies if tally.holds or tally.fails]
        counted = {id(one) for tally in self._decided for one in tally.trials}
        self.judged = [
            one
            for one in trials
            if one.assessment.judged or one.assessment.failures or id(one) in counted
        ]
        self._returned = set[str]().union(*(one.assessment.returned for one in trials))

    def declined_because(self) -> dict[str, int]:
        said = (one.reply.message for one in self._trials if one.reply.kind == "declined")
        counts = Counter(" ".join(text.split())[:_LONGEST_REASON] or "no reason" for text in said)
        reasons = Counter(dict(counts.most_common(_MOST_REASONS)))
        return dict(reasons + Counter({"other reasons": counts.total() - reasons.total()}))

    def unjudged_classes(self) -> tuple[str, ...]:
        reached = {one.case.input_class.name for one in self.judged}
        classes = dict.fromkeys(one.case.input_class.name for one in self._trials)
        return tuple(name for name in classes if name not in reached)

    def unjudged_outputs(self) -> tuple[str, ...]:
        credited = set[str]().union(*(one.assessment.judged for one in self._trials))
        credited.update(*(tally.condition.needs for tally in self._decided))
        return tuple(sorted(self._returned - credited))

    def unreturned_outputs(self) -> tuple[str, ...]:
        """Among those that some case called for."""
        cases = [one.case.values for one in self._trials]
        wanted = {one.name: None for one in self._entry.outputs if any(map(one.when, cases))}
        return tuple(name for name in wanted if name not in self._returned)

    def unsent_inputs(self) -> tuple[str, ...]:
        sent = set[str]().union(*(one.case.inputs for one in self._trials))
        if not self._offer.any_inputs:
            sent &= set(self._offer.inputs)
        optional = {one.name: None for one in self._entry.inputs if one.default}
        return tuple(name for name in optional if name not in sent)

    def held(self) -> frozenset[tuple[str, str]]:
        """A case that fails to be answered may hide any other fault of its class."""
        held, failed = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        for one in self._trials:
            held[one.case.input_class.name] |= one.assessment.held
            failed[one.case.input_class.name] |= one.assessment.failures.keys()
        for tally in self._decided:
            for one in tally.trials if tally.holds else ():
                held[one.case.input_class.name].add(tally.condition.name)
        return frozenset(
            (check, name)
            for name, checks in held.items()
            if failed[name].isdisjoint(NO_ANSWER.values())
            for check in checks - failed[name]
        )
