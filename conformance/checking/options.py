"""What the options of `check` come to: which offers are run, how, and the report on them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.base.files import require_writable
from mlcanon.conformance.base.lookup import matching
from mlcanon.conformance.checking import replay as replays
from mlcanon.conformance.checking.jobs import Plan
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.results import Result
from mlcanon.conformance.reporting import baseline_file
from mlcanon.conformance.reporting.baseline import Baseline
from mlcanon.conformance.reporting.report import Report
from mlcanon.conformance.targets import resolve
from mlcanon.conformance.transport.protocol import Handshake, Offer


@dataclass(frozen=True)
class Setup:
    name: str
    plan: Plan
    only: Sequence[str]
    strict: bool
    updating: Path | None
    """The baseline to write."""

    def _parted(self, handshake: Handshake) -> tuple[list[Offer], list[Offer]]:
        """The offers that --only chooses, and those that it leaves out."""
        offers, whose = list(handshake.offers), "the target's ids"
        if self.plan.stored:
            offers, whose = replays.offers(self.plan.stored, handshake), "the ids with findings"
        ids = matching((offer.id for offer in offers), self.only, whose)
        return [one for one in offers if one.id in ids], [o for o in offers if o.id not in ids]

    def offers(self, handshake: Handshake) -> list[Offer]:
        for offer in handshake.offers:
            entry_for(offer)  # every slip in the adapter is told before any case is run
        chosen, left_out = self._parted(handshake)
        if self.plan.stored and set(chosen).isdisjoint(handshake.offers):
            raise UsageError(
                "the target offers nothing that is to be replayed, such as "
                f"{chosen[0].id} ({chosen[0].label}): give the report's own target"
            )
        if not chosen:
            raise UsageError("the target implements nothing: `mlcanon list` shows the ids to offer")
        if self.updating:
            self._require_one_seed(left_out)
        return chosen

    def _require_one_seed(self, left_out: Sequence[Offer]) -> None:
        """A baseline has one seed and case count, and findings from others would seem gone."""
        known = self.plan.known
        kept = {key[:2] for key in known.known} & {(one.id, one.label) for one in left_out}
        if kept and not known.has_cases(self.plan.seed, self.plan.cases):
            cases = f"--cases {known.cases}" if known.cases else "no --cases"
            raise UsageError(
                f"the baseline's findings for {min(kept)[0]} come from --seed {known.seed} and "
                f"{cases}: use the same, or update the whole baseline, without --only"
            )

    def report(self, handshake: Handshake, results: Sequence[Result]) -> Report:
        known, name, notes = self.plan.known, handshake.name or self.name, []
        if known.target_version not in (None, handshake.version):
            notes.append(
                f"The baseline is for version {known.target_version} of {name}, and this is "
                f"{handshake.version or 'an unnamed version'}: its findings may differ."
            )
        offered = {(offer.id, offer.label) for offer in handshake.offers}
        if idle := sorted({key[:2] for key in known.known} - offered):
            names = ", ".join(f"{id} ({label})" for id, label in idle)
            notes.append(f"The baseline lists {names}, which the target does not offer.")
        if self.plan.stored:
            notes += replays.notes(self.plan.stored, handshake, results)
        report = Report(
            mlcanon=version("mlcanon"),
            date=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            target=name,
            target_version=handshake.version,
            seed=self.plan.seed,
            cases=self.plan.cases,
            strict=self.strict,
            results=tuple(results),
            left_out=tuple(dict.fromkeys(offer.id for offer in self._parted(handshake)[1])),
            notes=tuple(notes),
        )
        if self.plan.stored:  # a few inputs cannot show that a finding has gone from its class
            return report
        return replace(report, gone=known.gone(report), notes=(*notes, *known.notes(report)))


def prepare(
    target: str | os.PathLike[str] | Sequence[str],
    *,
    only: Sequence[str] | None,
    seed: int,
    cases: int | None,
    strict: bool,
    timeout: float | None,
    python: str | os.PathLike[str] | None,
    baseline: str | os.PathLike[str] | None,
    update_baseline: bool,
    replay: str | os.PathLike[str] | None,
    measuring: bool = False,
) -> Setup:
    """Check the options and read their files. No target is started yet."""
    if cases is not None and cases < 1:
        raise UsageError(f"--cases must be at least 1, not {cases}")
    chosen = resolve(target, None if python is None else os.fspath(python))
    stored: replays.Findings = {}
    if replay is not None:
        if update_baseline:
            raise UsageError(
                "--replay runs too few cases to update a baseline: run --update-baseline without it"
            )
        if seed or cases:
            raise UsageError("--replay takes its cases from the report: drop --seed and --cases")
        stored, seed, cases = replays.read(Path(replay))
    path = chosen.baseline if baseline is None else Path(baseline)
    if update_baseline:
        if baseline is None:
            raise UsageError("--update-baseline needs --baseline FILE, to say which file to write")
        require_writable(Path(baseline), "baseline")
    is_new = path is None or (update_baseline and not path.exists())
    known = Baseline() if path is None or is_new else baseline_file.read(path)
    seconds = chosen.timeout if timeout is None else timeout
    plan = Plan(chosen.command, seconds, seed, cases, known, stored, measuring)
    return Setup(chosen.name, plan, only or (), strict, path if update_baseline else None)
