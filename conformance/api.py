"""The two ways in from Python, on which the command line is built too."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from mlcanon.conformance import baseline as baselines
from mlcanon.conformance.adapter import _check_options
from mlcanon.conformance.cases.classes import GIVEN
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.errors import UsageError
from mlcanon.conformance.files import require_writable
from mlcanon.conformance.jobs import Plan, in_parallel
from mlcanon.conformance.judging.examination import Examination, entry_for
from mlcanon.conformance.lookup import matching
from mlcanon.conformance.report import Report, Result
from mlcanon.conformance.targets import resolve
from mlcanon.conformance.transport._values import from_json
from mlcanon.conformance.transport.protocol import Handshake, Offer, Reply, to_json


def _run(
    plan: Plan,
    patterns: Sequence[str],
    jobs: int,
    progress: Callable[[int, int], object] | None,
) -> tuple[Handshake, list[Result]]:
    with ExitStack() as stack:
        session = stack.enter_context(plan.start())
        offers = list(session.handshake.offers)
        for offer in offers:
            entry_for(offer)  # every slip in the adapter is told before any case is run
        ids = matching((offer.id for offer in offers), patterns, "the target's ids")
        offers = [offer for offer in offers if offer.id in ids]
        if not offers:
            raise UsageError("the target implements nothing: `mlcanon list` shows the ids to offer")
        finishing = (plan.result(session, offer) for offer in offers)
        if min(jobs, len(offers)) > 1:
            session.close()
            finishing = stack.enter_context(closing(in_parallel(plan, offers, jobs)))
        done = {}
        for result in finishing:
            done[result.id, result.label] = result
            if progress:
                progress(len(done), len(offers))
    return session.handshake, [done[offer.id, offer.label] for offer in offers]


def check(
    target: str | os.PathLike[str] | Sequence[str],
    *,
    only: str | Sequence[str] = (),
    seed: int = 0,
    cases: int | None = None,
    strict: bool = False,
    timeout: float | None = None,
    jobs: int = 1,
    python: str | os.PathLike[str] | None = None,
    baseline: str | os.PathLike[str] | None = None,
    update_baseline: bool = False,
    progress: Callable[[int, int], object] | None = None,
) -> Report:
    """Run a bundled target by its name, an adapter by its path, or a command given as a list.

    The options are those of `mlcanon check`. With several `jobs`, a calling script needs the
    usual `if __name__ == "__main__"` guard. `progress` is told how many implementations are done,
    and of how many. Raises UsageError where the command would exit with 2.
    """
    for name, count in (("cases", cases), ("jobs", jobs)):
        if count is not None and count < 1:
            raise UsageError(f"--{name} must be at least 1, not {count}")
    chosen = resolve(target, None if python is None else os.fspath(python))
    path = chosen.baseline if baseline is None else Path(baseline)
    if update_baseline:
        if baseline is None:
            raise UsageError("--update-baseline needs --baseline FILE, to say which file to write")
        require_writable(Path(baseline), "baseline")
    is_new = path is None or (update_baseline and not path.exists())
    known = baselines.Baseline() if path is None or is_new else baselines.read(path)

    plan = Plan(chosen.command, chosen.timeout if timeout is None else timeout, seed, cases, known)
    handshake, results = _run(plan, [only] if isinstance(only, str) else only, jobs, progress)

    report = Report(
        mlcanon=version("mlcanon"),
        target=handshake.name or chosen.name,
        target_version=handshake.version,
        seed=seed,
        cases=cases,
        strict=strict,
        results=tuple(results),
    )
    if update_baseline and path:
        known = known.updated(report)
        known.write(path)
        marked = [_marked(known, result) for result in results]
        note = f"Wrote {path}, which lists {len(known.known)} findings. Give each its reason."
        return replace(report, results=tuple(marked), notes=(note,))
    notes = []
    if known.target_version not in (None, handshake.version):
        notes.append(
            f"The baseline is for version {known.target_version} of {report.target}, and this is "
            f"{handshake.version or 'an unnamed version'}: its findings may differ."
        )
    return replace(report, gone=known.gone(report), notes=tuple(notes))


def _marked(known: baselines.Baseline, result: Result) -> Result:
    findings = (known.mark(result.id, result.label, finding) for finding in result.findings)
    return replace(result, findings=tuple(findings))


def judge(
    id: str,
    inputs: Mapping[str, object],
    answer: object,
    *,
    conventions: Sequence[str] = (),
    dtype: Literal["float64", "float32"] = "float64",
    tolerance: float | None = None,
) -> Result:
    """Judge one answer on your own small data: a formula's value, or a problem's outputs by name.

    A problem's `query` defaults to X. Raises ValueError for an unknown name, or for inputs outside
    the entry's domain.
    """
    _check_options(id, "default", conventions, dtype, tolerance)
    exam = Examination(Offer(id, conventions=tuple(conventions), dtype=dtype, tolerance=tolerance))
    if "X" in inputs and any(variable.name == "query" for variable in exam.entry.inputs):
        inputs = {"query": inputs["X"], **inputs}
    values = exam.entry.bind(inputs)
    try:
        reply = Reply("answer", from_json(to_json(answer)))
    except ValueError as error:
        reply = Reply("malformed", message=str(error))
    exam.add(Case(GIVEN, {name: values[name] for name in inputs}, values), reply)
    return exam.result([exam.finding(witness) for witness in exam.witnesses()])
