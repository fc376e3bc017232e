"""Turns one implementation's replies into its result."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from mlcanon.conformance import families
from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.cases.shrink import complexity
from mlcanon.conformance.judging.adapter_advice import slip
from mlcanon.conformance.judging.checks import Assessor, Failure, precision_of
from mlcanon.conformance.judging.coverage import Coverage, lacking
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.results import SEVERITY, Finding, Json, Result, Tested, Verdict
from mlcanon.conformance.judging.trials import Tally, Trial, Witness
from mlcanon.conformance.judging.variants import Explanation, explain
from mlcanon.conformance.transport.protocol import Offer, Reply, to_json

_ENOUGH_CASES = 8
NO_MATCH = "No named mistake or convention matches."


def _is_grave(failure: Failure | None) -> bool:
    return failure is not None and failure.verdict != "imprecise"


def broke(statement: str) -> str:
    return f"Broken: {statement}."


def _plain(value: object) -> Json:
    data: Json = to_json(value)  # type: ignore[assignment]
    return data


class Examination:
    def __init__(self, offer: Offer) -> None:
        self.offer, self.entry = offer, entry_for(offer)
        self.trials: list[Trial] = []
        self._explanations: dict[str, Explanation | None] = {}
        self._slips: dict[str, str] = {}

    def assessor(
        self, case: Case, reply: Reply, variants: tuple[str, ...] | None = None
    ) -> Assessor:
        """By default, under the declared conventions."""
        variants = self.offer.conventions if variants is None else variants
        precision = precision_of(self.entry, self.offer, case)
        return Assessor(self.entry, case, reply, precision, variants)

    def add(self, case: Case, reply: Reply) -> None:
        assessment = self.assessor(case, reply).assess()
        if reply.kind == "answer" and (malformed := assessment.failures.get("answer")):
            reply = Reply("malformed", malformed.got, malformed.note)  # the whole may be huge
        self.trials.append(Trial(case, reply, assessment))

    def failure(
        self, check: str, case: Case, reply: Reply, variants: tuple[str, ...] | None = None
    ) -> Failure | None:
        return self.assessor(case, reply, variants).assess(check).failures.get(check)

    def _explanation(self, check: str) -> Explanation | None:
        if check not in self._explanations:
            self._explanations[check] = self._explain(check)
        return self._explanations[check]

    def _explain(self, check: str) -> Explanation | None:
        ordinary = [trial for trial in self.trials if not trial.case.input_class.hard]

        def passes(trial: Trial, variants: tuple[str, ...]) -> bool:
            """The check holds under the variants, and they break no other check."""
            assessor = self.assessor(trial.case, trial.reply, variants)
            if _is_grave(assessor.assess(check).failures.get(check)):
                return False
            before = trial.assessment.failures
            if check not in before:
                return True
            after = assessor.assess()
            # A case or two can be left open by any variant, and that is no match.
            if len(ordinary) < _ENOUGH_CASES and _is_grave(before[check]) and not after.judged:
                return False
            return all(name in before for name, one in after.failures.items() if _is_grave(one))

        failing = [one for one in ordinary if _is_grave(one.assessment.failures.get(check))]
        passing = [one for one in ordinary if not _is_grave(one.assessment.failures.get(check))]
        found = explain(self.entry, self.offer.conventions, failing, passing, passes)
        sharp = any(one.sharp for one in families.checks(self.entry) if one.name == check)
        if found and len(ordinary) < _ENOUGH_CASES and not sharp:
            return replace(
                found, is_convention=False, text=f"So few cases can match by chance. {found.text}"
            )
        return found

    def _slip(self, check: str) -> str:
        if check not in self._slips:
            failing = [
                (one.case, one.reply, one.assessment.failures[check])
                for one in self.trials
                if one.reply.kind == "answer" and not one.case.input_class.hard
                if check in one.assessment.failures
            ]
            self._slips[check] = slip(
                self.entry, failing, lambda *given: not _is_grave(self.failure(check, *given))
            )
        return self._slips[check]

    def classify(
        self, check: str, case: Case, reply: Reply, failure: Failure
    ) -> tuple[Failure, bool]:
        """The failure in the light of the check's explanation, and whether that accounts for it."""
        explanation = self._explanation(check)
        if explanation is None:
            return failure, False
        left = self.failure(check, case, reply, explanation.variants)
        if left is None or left.verdict == "imprecise":
            verdict = "convention" if explanation.is_convention else failure.verdict
            note = f"{failure.note} {explanation.text}".strip()
            return replace(failure, verdict=verdict, note=note), True
        if explanation.is_convention:
            names = ", ".join(explanation.variants)
            return replace(left, note=f"{left.note} Judged under: {names}.".strip()), False
        return failure, False

    def _tallies(self) -> list[Tally]:
        pools: dict[tuple[str, bool], list[Trial]] = defaultdict(list)
        for trial in self.trials:
            for check in trial.assessment.tallied:
                pools[check, trial.case.input_class.hard].append(trial)
        conditions = {one.name: one for one in families.checks(self.entry, self.offer.conventions)}
        return [Tally(conditions[check], trials) for (check, _), trials in pools.items()]

    def witnesses(self) -> list[Witness]:
        """One for each check and input class, the worst verdicts first."""
        found: dict[tuple[str, str], list[Witness]] = defaultdict(list)
        for trial in self.trials:
            for check, failure in trial.assessment.failures.items():
                classified = self.classify(check, trial.case, trial.reply, failure)
                witness = Witness(check, trial.case, *classified, failures=1)
                found[check, trial.case.input_class.name].append(witness)

        def rank(one: Witness) -> tuple[int, bool, tuple[int, float]]:
            return -SEVERITY[one.failure.verdict], not one.explained, complexity(one.case)

        def summed_up(same: list[Witness]) -> Witness:
            first = min(same, key=rank)
            alike = (one for one in same if one.failure.verdict == first.failure.verdict)
            farthest = max(alike, key=lambda one: one.error or 0)
            return replace(first, failures=len(same), farthest=farthest)

        worst = list(map(summed_up, found.values()))
        worst += [tally.witness() for tally in self._tallies() if tally.fails]
        classes, checks = list(FINDING_CLASSES), [one.name for one in families.checks(self.entry)]
        return sorted(
            worst,
            key=lambda one: (
                -SEVERITY[one.failure.verdict],
                classes.index(one.case.input_class.name),
                checks.index(one.check) if one.check in checks else -1,
            ),
        )

    def finding(self, witness: Witness, remark: str = "") -> Finding:
        case, failure, error = witness.case, witness.failure, witness.error
        alike = [one for one in self.trials if one.case.input_class is case.input_class]
        names_it = self.entry.kind == "problem" and failure.statement
        advice = "" if witness.explained else self._slip(witness.check)
        parts = (broke(failure.statement) if names_it else "", failure.note, advice, remark)
        return Finding(
            check=witness.check,
            input_class=case.input_class.name,
            verdict=failure.verdict,
            input={name: _plain(value) for name, value in case.inputs.items()},
            got=_plain(failure.got),
            expected=_plain(failure.expected),
            diagnosis=" ".join(filter(None, parts)) or NO_MATCH,
            failures=witness.failures,
            error=error and float(f"{error:.2g}"),
            outputs=failure.outputs,
            skipped=Tested(lacking=lacking(self.entry, alike)).skipped(
                case.input_class.name, failure.outputs
            ),
            offsets={name: shift for name, shift in case.offsets.items() if name in case.inputs},
        )

    def result(self, findings: Sequence[Finding], not_run: int = 0) -> Result:
        trials, offer = self.trials, self.offer
        coverage = Coverage(self.entry, offer, trials, self._tallies())
        verdicts: list[Verdict] = [finding.verdict for finding in findings]
        verdicts.append("pass" if coverage.judged else "unchecked")
        return Result(
            id=offer.id,
            label=offer.label,
            verdict=max(verdicts, key=SEVERITY.__getitem__),
            findings=tuple(findings),
            cases=len(trials),
            judged=len(coverage.judged),
            declined=sum(one.reply.kind == "declined" for one in trials),
            refused=sum(one.is_refused for one in trials),
            not_run=not_run,
            declined_because=coverage.declined_because(),
            unjudged_classes=coverage.unjudged_classes(),
            unjudged_outputs=coverage.unjudged_outputs(),
            unreturned_outputs=coverage.unreturned_outputs(),
            unsent_inputs=coverage.unsent_inputs(),
            conventions=offer.conventions,
            dtype=offer.dtype,
            tolerance=offer.tolerance,
            _tested=Tested() if not_run else Tested(coverage.held(), lacking(self.entry, trials)),
        )
