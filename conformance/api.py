"""The two ways in from Python, on which the command line is built too."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from mlcanon.conformance import baseline as baselines
from mlcanon.conformance.adapter import _check_options
from mlcanon.conformance.cases.classes import GIVEN
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.errors import UsageError
from mlcanon.conformance.files import require_writable
from mlcanon.conformance.judging.examination import Examination, entry_for
from mlcanon.conformance.judging.run import run
from mlcanon.conformance.report import Report, Result
from mlcanon.conformance.targets import resolve
from mlcanon.conformance.transport._values import from_json
from mlcanon.conformance.transport.protocol import Offer, Reply, to_json
from mlcanon.conformance.transport.session import Session
from mlcanon.spec.core.variables import suggestion

_FIRST_CASE = 5  # times the timeout, since it may have to compile


def matching(ids: Iterable[str], patterns: Sequence[str], owner: str) -> list[str]:
    """The ids that any glob or family name matches. One that matches nothing is a UsageError."""
    known = list(dict.fromkeys(ids))
    chosen = set() if patterns else set(known)
    for pattern in patterns:
        found = [id for id in known if fnmatchcase(id, pattern) or id.startswith(f"{pattern}.")]
        if not found:
            families = ", ".join(dict.fromkeys(id.partition(".")[0] for id in known))
            raise UsageError(
                f"{pattern!r} matches none of {owner}.{suggestion(pattern, known)} "
                f"Give an id, a glob such as 'svm.*', or a family: {families}."
            )
        chosen.update(found)
    return [id for id in known if id in chosen]


def check(
    target: str | os.PathLike[str] | Sequence[str],
    *,
    only: str | Sequence[str] = (),
    seed: int = 0,
    cases: int | None = None,
    strict: bool = False,
    timeout: float | None = None,
    python: str | os.PathLike[str] | None = None,
    baseline: str | os.PathLike[str] | None = None,
    update_baseline: bool = False,
    progress: Callable[[str, int, int], object] | None = None,
) -> Report:
    """Run a bundled target by its name, an adapter by its path, or a command given as a list.

    The options are those of `mlcanon check`. `progress` is called before each implementation with
    its id, how many are done and how many there are. Raises UsageError where the command would
    exit with 2.
    """
    if cases is not None and cases < 1:
        raise UsageError(f"--cases must be at least 1, not {cases}")
    chosen = resolve(target, None if python is None else os.fspath(python))
    path = chosen.baseline if baseline is None else Path(baseline)
    if update_baseline:
        if baseline is None:
            raise UsageError("--update-baseline needs --baseline FILE, to say which file to write")
        require_writable(Path(baseline), "baseline")
    is_new = path is None or (update_baseline and not path.exists())
    known = baselines.Baseline() if path is None or is_new else baselines.read(path)

    seconds = chosen.timeout if timeout is None else timeout
    results = []
    with Session(chosen.command, seconds, _FIRST_CASE * seconds) as session:
        handshake = session.handshake
        for offer in handshake.offers:
            entry_for(offer)  # every slip in the adapter is told before any case is run
        patterns = [only] if isinstance(only, str) else only
        ids = matching((offer.id for offer in handshake.offers), patterns, "the target's ids")
        offers = [offer for offer in handshake.offers if offer.id in ids]
        if not offers:
            raise UsageError("the target implements nothing: `mlcanon list` shows the ids to offer")
        for done, offer in enumerate(offers):
            if progress:
                progress(offer.id, done, len(offers))
            mark = partial(known.mark, offer.id, offer.label)
            results.append(run(offer, partial(session.ask, offer), seed, cases, mark))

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
