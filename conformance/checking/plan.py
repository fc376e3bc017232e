"""What the options of `check` come to: how the target is started, and how an offer is judged."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.base.files import require_writable
from mlcanon.conformance.checking import relating
from mlcanon.conformance.checking import replay as replays
from mlcanon.conformance.families.ladders import MOST_ROWS, SMALL_ROWS, USUAL_ROWS
from mlcanon.conformance.judging.ask import cases_for, climbs_for
from mlcanon.conformance.judging.following import as_followed
from mlcanon.conformance.judging.results import Result, is_relation
from mlcanon.conformance.judging.room import ask_with_room
from mlcanon.conformance.judging.run import run
from mlcanon.conformance.relations.run import Options
from mlcanon.conformance.relations.target import with_relations
from mlcanon.conformance.reporting import baseline_file, report_file
from mlcanon.conformance.reporting.baseline import Baseline
from mlcanon.conformance.targets import Target, resolve
from mlcanon.conformance.transport.protocol import Offer
from mlcanon.conformance.transport.session import Session

_FIRST_CASE = 5  # times the timeout, since it may have to compile


@dataclass(frozen=True)
class Plan:
    target: Target
    only: Sequence[str]
    seed: int
    cases: int | None
    rows: int
    strict: bool
    known: Baseline
    updating: Path | None
    """The baseline to write."""
    stored: report_file.Stored
    """The findings to replay."""
    measuring: bool
    """Whether results carry the ratios that the HTML report draws."""
    relating: Options | None = None
    """For a target of estimators or metrics."""
    showing: str = ""
    """The name of the one finding whose input or script is wanted."""

    def start(self) -> Session:
        session = Session(
            self.target.command, self.target.timeout, _FIRST_CASE * self.target.timeout
        )
        if self.relating:
            session.handshake = with_relations(session.handshake)
        return session

    def results(self, session: Session, offer: Offer) -> list[Result]:
        """A relation has one for each setting with a finding, and none where it does not apply."""
        if self.relating and is_relation(offer.id):
            return relating.results(session, offer, self.relating, self.known, self.stored)
        return [replace(self._result(session, offer), _is_claimed=not self.relating)]

    def _result(self, session: Session, offer: Offer) -> Result:
        own_cases = self.known.has_cases(self.seed, self.cases)
        mark = partial(self.known.mark, offer.id, offer.label, own_cases)
        send, stored = (
            partial(ask_with_room, session, offer),
            self.stored.get((offer.id, offer.label)),
        )
        if offer not in session.handshake.offers:  # it stands in for one that is to be replayed
            return run(offer, send, [])
        if self.relating:
            offer = as_followed(
                offer, self.relating.conventions, send, cases_for(offer, self.seed, self.cases)
            )
        if stored and not replays.obstacle(offer, stored):
            return replays.replay(offer, send, stored, mark, measuring=self.measuring)
        cases = cases_for(offer, self.seed, self.cases)
        climbs = climbs_for(offer, self.seed, self.rows)
        return run(offer, send, cases, mark, climbs=climbs, measuring=self.measuring)


def prepare(
    target: object,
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
    rows: int | None = None,
    grid: relating.Grid | None = None,
    conventions: Sequence[str] | None = None,
    like: str | None = None,
    measuring: bool = False,
) -> Plan:
    """Check the options and read their files. No target is started yet."""
    if cases is not None and cases < 1:
        raise UsageError(f"--cases must be at least 1, not {cases}")
    if rows is not None and not SMALL_ROWS <= rows <= MOST_ROWS:
        raise UsageError(f"--rows must be from {SMALL_ROWS} to {MOST_ROWS:,}, not {rows:,}")
    chosen = resolve(target, None if python is None else os.fspath(python), like)
    if not chosen.subjects and (grid or conventions or like):
        raise UsageError(
            "--grid, --convention and --like are for an estimator or a metric, given as "
            "MODULE:NAME. An adapter declares its conventions itself"
        )
    stored: report_file.Stored = {}
    if replay is not None:
        if update_baseline:
            raise UsageError(
                "--replay runs too few cases to update a baseline: run --update-baseline without it"
            )
        if seed or cases or rows:
            raise UsageError(
                "--replay takes its cases from the report: drop --seed, --cases and --rows"
            )
        stored, seed, cases, rows = report_file.read(Path(replay))
    path = chosen.baseline if baseline is None else Path(baseline)
    if update_baseline:
        if baseline is None:
            raise UsageError("--update-baseline needs --baseline FILE, to say which file to write")
        require_writable(Path(baseline), "baseline")
    is_new = path is None or (update_baseline and not path.exists())
    known = Baseline() if path is None or is_new else baseline_file.read(path)
    if timeout is not None:
        chosen = replace(chosen, timeout=timeout)
    updating = path if update_baseline else None
    options = None
    if chosen.subjects:
        options = relating.options(chosen.subjects, seed, cases, grid or (), conventions or ())
    rows = rows or (SMALL_ROWS if cases else chosen.rows or USUAL_ROWS)
    return Plan(
        chosen, only or (), seed, cases, rows, strict, known, updating, stored, measuring, options
    )
