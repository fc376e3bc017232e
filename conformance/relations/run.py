"""Judges one relation on one subject, under each of its settings."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from mlcanon.conformance.judging.results import Finding, Result
from mlcanon.conformance.relations import findings, subjects, trials
from mlcanon.conformance.relations.calls import Bench, Lost
from mlcanon.conformance.relations.conventions import CONVENTIONS, Convention
from mlcanon.conformance.relations.data import Case
from mlcanon.conformance.relations.deciding import SUSPICION, Check, decide
from mlcanon.conformance.relations.explaining import Inquiry, without
from mlcanon.conformance.relations.pairs import CHECKS
from mlcanon.conformance.relations.subjects import Model, Settings, Subject
from mlcanon.conformance.relations.tallies import Tally, result_of
from mlcanon.conformance.relations.trials import Trial
from mlcanon.spec.catalogue.relations import Relation

# Cases for each check of a swept setting, and comparisons over many seeds for the defaults.
_CASES_IN_A_SWEEP, _OVER_SEEDS = 2, 3
_ITS_OWN = ("unstable", "wrong", "error")


@dataclass(frozen=True)
class Options:
    seed: int = 0
    cases: int | None = None
    grid: Mapping[str, Sequence[str]] = field(default_factory=dict)
    conventions: Collection[str] = ()
    is_package: bool = False
    """Then a declared convention excuses only those subjects that are known to follow it."""


Mark = Callable[[str, Finding], Finding]
"""Takes a label too."""


class _Run:
    def __init__(
        self, relation: Relation, bench: Bench, subject: Subject, options: Options
    ) -> None:
        self._relation, self._bench, self._options = relation, bench, options
        self.base = Tally(subjects.under(subject, {}))

    def _conventions(self, name: str, trial: Trial) -> dict[str, Convention]:
        """Those that may bear on the check. To declare one vouches for it."""
        vouched = () if self._options.is_package else self._options.conventions
        return {
            key: one
            for key, one in CONVENTIONS.get(self._relation.id, {}).items()
            if name in (one.checks or [name])
            if one.applies(trial) or (key in vouched and not one.without)
        }

    def _decide(self, tally: Tally, name: str, check: Check, trial: Trial) -> bool:
        """Whether the check applies. What is declared or found already is taken out of play."""
        conventions, declared = self._conventions(name, trial), self._options.conventions
        earlier = (one.findings.get(name) for one in (self.base, tally))
        known = {*declared, *(key for one in earlier if one for key in one.variants)}
        excused = {key: conventions.pop(key) for key in list(conventions) if key in known}
        over_seeds = tally.by_chance < (_OVER_SEEDS if tally is self.base else 1)
        trial = without(excused.values(), trial)
        excuse = next((key for key, one in excused.items() if not one.without), "")
        decision = decide(
            self._bench, check, trial, SUSPICION, over_seeds=over_seeds, excuse=excuse
        )
        if decision is None:
            return False
        tally.conventions.update(excused.keys() & declared)
        tally.by_chance += decision.by_chance
        if decision.state != "broken":
            tally.count(decision.state, decision.reason)
            tally.held.update([name] * (decision.state == "held"))
        elif found := Inquiry(self._bench, check, conventions).settled(decision, tally.smallest):
            tally.count("broken")
            tally.add(findings.of_difference(self._relation, name, *found))
            tally.smallest = found[0].seen and found[0].seen.trial.case
        else:
            tally.count("open")
        return True

    def _is_settled(self, tally: Tally, name: str) -> bool:
        """A fault that the defaults show is reported once."""
        found = (one.findings.get(name) for one in (self.base, tally))
        return any(one and one.verdict in _ITS_OWN for one in found)

    def _lose(self, tally: Tally, trial: Trial, lost: Lost) -> None:
        """A large case may simply be slow."""
        if trial.case.input_class == trials.LARGE and lost.check == "hang":
            tally.count("open")
            return
        tally.count("broken")
        if tally is self.base or lost.check not in self.base.findings:
            tally.add(findings.of_loss(trial, lost))

    def _taken(self, tally: Tally, untried: Sequence[Trial]) -> Iterator[Trial]:
        reasons = []
        for one in (replace(one, model=tally.model) for one in untried):
            try:
                found = "" if self._bench.has_given_up else trials.taken(self._bench, one)
            except Lost as lost:
                self._lose(tally, one, lost)
                continue
            if isinstance(found, Trial):
                yield found
            else:
                reasons.append(found)
        tally.unfit = reasons[0] if len(reasons) == len(untried) else ""

    def examine(self, tally: Tally, untried: Sequence[Trial], most: int | None) -> Tally:
        """Each check, on at most so many cases."""
        taken = list(self._taken(tally, untried))
        for name, check in CHECKS[self._relation.id].items():
            made = 0
            for trial in taken:
                is_idle = trial.case.input_class == trials.LARGE and name != "csr"
                if made == most or self._is_settled(tally, name) or is_idle:
                    continue
                if self._bench.has_given_up:
                    tally.count("not run")
                    continue
                try:
                    made += self._decide(tally, name, check, trial)
                except Lost as lost:
                    self._lose(tally, trial, lost)
                    break
        return tally

    def untried(self) -> list[Trial]:
        """As many rounds of the input classes as --cases takes."""
        seed, found = self._options.seed, list[Trial]()
        for turn in range(self._options.cases or 1):
            if len(found) < 2 * (self._options.cases or 1):
                found += trials.untried(self._bench, self.base.model, [abs(seed), seed < 0, turn])
        is_sparse = self._relation.id == "relation.sparse"
        return [one for one in found if is_sparse or one.case.input_class != trials.LARGE]

    def companion(self, model: Model, others: Sequence[Settings], trial: Trial) -> Model | None:
        """A word that is refused alone may go with one other, as a penalty goes with a solver."""
        for other in others:
            both = subjects.under(model.subject, {**model.swept, **other})
            if other.keys().isdisjoint(model.swept) and trials.works(
                self._bench, replace(trial, model=both)
            ):
                return both
        return None


def _swept(run: _Run, untried: Sequence[Trial], options: Options) -> Iterator[Tally]:
    subject, seen = run.base.model.subject, [dict[str, str]()]
    for settings in subjects.of_grid(subject, options.grid):
        if settings not in seen:
            seen.append(dict(settings))
            yield run.examine(Tally(subjects.under(subject, settings)), untried, options.cases)
    few = [one for place, one in enumerate(untried) if place < 2 or one.case.input_class == "ties"]
    examine = partial(
        run.examine,
        untried=untried if options.cases else few,
        most=options.cases or _CASES_IN_A_SWEEP,
    )
    words = list(subjects.sweep(subject))
    for settings in (one for one in words if one not in seen):
        tally = examine(Tally(subjects.under(subject, settings)))
        if (
            tally.unfit
            and not run.base.unfit
            and (both := run.companion(tally.model, words, few[1]))
        ):
            tally = Tally(both) if both.swept in seen else examine(Tally(both))
            seen.append(dict(both.swept))
        yield tally


def _result(id: str, tallies: Sequence[Tally], mark: Mark) -> Result:
    first = tallies[0]
    return result_of(id, tallies, [mark(first.model.label, one) for one in first.findings.values()])


def run(
    relation: Relation,
    bench: Bench,
    subject: Subject,
    options: Options,
    mark: Mark,
    listed: Collection[str] = (),
) -> list[Result]:
    """No result where the relation does not apply.

    One stands for the subject and all its settings. A setting has a result of its own if it has a
    finding of its own, or if its label is `listed`.
    """
    whole = _Run(relation, bench, subject, options)
    untried = whole.untried()
    base = whole.examine(whole.base, untried, options.cases)
    others = list(_swept(whole, untried, options))
    apart = [one for one in others if one.findings or one.model.label in listed]
    together = [base, *(one for one in others if not any(one is other for other in apart))]
    if all(one.unfit for one in together):
        base.count("refused", base.unfit)
    elif not any(
        one.states.keys() - {"exempt", *["refused"] * (relation.id == "relation.sparse")}
        for one in together
    ):
        together = []
    return [_result(relation.id, one, mark) for one in (together, *([one] for one in apart)) if one]


def replay(
    relation: Relation,
    bench: Bench,
    subject: Subject,
    options: Options,
    mark: Mark,
    stored: Mapping[str, Sequence[Case]],
) -> list[Result]:
    """The stored cases, by label."""
    results = []
    for label, cases in stored.items():
        whole = _Run(relation, bench, subject, options)
        tally = Tally(subjects.under(subject, subjects.swept_in(subject, label)))
        first = whole.untried()[0]
        whole.examine(tally, [replace(first, case=case) for case in cases], None)
        results.append(replace(_result(relation.id, [tally], mark), label=label))
    return results
