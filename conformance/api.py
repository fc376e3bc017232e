"""The two ways in from Python, on which the command line is built too."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Literal

from mlcanon.conformance.adapter import _check_options
from mlcanon.conformance.baseline import Baseline
from mlcanon.conformance.cases.classes import GIVEN
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.errors import UsageError
from mlcanon.conformance.jobs import finishing
from mlcanon.conformance.judging.examination import Examination
from mlcanon.conformance.options import Setup, prepare
from mlcanon.conformance.report import Report, Result
from mlcanon.conformance.transport._values import from_json
from mlcanon.conformance.transport.protocol import Handshake, Offer, Reply, to_json


def _results(
    setup: Setup, jobs: int, progress: Callable[[int, int], object] | None
) -> tuple[Handshake, list[Result]]:
    done = {}
    with setup.plan.start() as session:
        offers = setup.offers(session.handshake)
        with closing(finishing(setup.plan, session, offers, jobs)) as results:
            for result in results:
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
    replay: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Report:
    """Run a bundled target by its name, an adapter by its path, or a command given as a list.

    The options are those of `mlcanon check`. With several `jobs`, a calling script needs the
    usual `if __name__ == "__main__"` guard. `progress` is told how many implementations are done,
    and of how many. Raises UsageError where the command would exit with 2.
    """
    if jobs < 1:
        raise UsageError(f"--jobs must be at least 1, not {jobs}")
    setup = prepare(
        target,
        only=[only] if isinstance(only, str) else only,
        seed=seed,
        cases=cases,
        strict=strict,
        timeout=timeout,
        python=python,
        baseline=baseline,
        update_baseline=update_baseline,
        replay=replay,
    )
    report = setup.report(*_results(setup, jobs, progress))
    if not update_baseline or baseline is None:
        return report
    old = setup.plan.known
    new = old.updated(report)
    new.write(Path(baseline))
    added, removed = new.known.keys() - old.known.keys(), old.known.keys() - new.known.keys()
    note = f"Wrote {os.fspath(baseline)}. Findings: {len(new.known)} listed, {len(added)} added, "
    note += f"{len(removed)} removed."
    if not all(one.reason for one in new.known.values()):
        note += " Give each its reason."
    marked = tuple(_marked(new, result) for result in report.results)
    return replace(report, results=marked, gone=(), notes=(note,))


def _marked(known: Baseline, result: Result) -> Result:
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
