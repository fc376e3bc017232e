"""The two ways in from Python."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from mlcanon.conformance.adapter import _check_options
from mlcanon.conformance.cases.classes import GIVEN
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.checking import carry_out
from mlcanon.conformance.errors import UsageError
from mlcanon.conformance.judging.examination import Examination
from mlcanon.conformance.options import prepare
from mlcanon.conformance.report import Report, Result
from mlcanon.conformance.transport._values import from_json
from mlcanon.conformance.transport.protocol import Offer, Reply, to_json


def _names(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def check(
    target: str | os.PathLike[str] | Sequence[str],
    *,
    only: str | Iterable[str] = (),
    seed: int = 0,
    cases: int | None = None,
    strict: bool = False,
    timeout: float | None = None,
    jobs: int = 1,
    python: str | os.PathLike[str] | None = None,
    baseline: str | os.PathLike[str] | None = None,
    update_baseline: bool = False,
    replay: str | os.PathLike[str] | None = None,
) -> Report:
    """Run a bundled target by its name, an adapter by its path, or a command given as a list.

    The options are those of `mlcanon check`. With several `jobs`, a calling script needs the
    usual `if __name__ == "__main__"` guard. Raises UsageError where the command would exit with 2.
    """
    setup = prepare(
        target,
        only=_names(only),
        seed=seed,
        cases=cases,
        strict=strict,
        timeout=timeout,
        python=python,
        baseline=baseline,
        update_baseline=update_baseline,
        replay=replay,
    )
    return carry_out(setup, jobs)


def judge(
    id: str,
    inputs: Mapping[str, object],
    answer: object,
    *,
    conventions: str | Iterable[str] = (),
    dtype: Literal["float64", "float32"] = "float64",
    tolerance: float | None = None,
) -> Result:
    """Judge one answer on your own small data: a formula's value, or a problem's outputs by name.

    A problem's `query` defaults to X. The options are those of `implements`. Raises UsageError
    for an unknown name, a bad option, or inputs outside the entry's domain.
    """
    names = _names(conventions)
    try:
        _check_options(id, "default", names, dtype, tolerance)
        exam = Examination(Offer(id, conventions=names, dtype=dtype, tolerance=tolerance))
        if "X" in inputs and any(variable.name == "query" for variable in exam.entry.inputs):
            inputs = {"query": inputs["X"], **inputs}
        values = exam.entry.bind(inputs)
    except ValueError as error:
        raise UsageError(str(error)) from None
    try:
        reply = Reply("answer", from_json(to_json(answer)))
    except ValueError as error:
        reply = Reply("malformed", message=str(error))
    exam.add(Case(GIVEN, {name: values[name] for name in inputs}, values), reply)
    return exam.result([exam.finding(witness) for witness in exam.witnesses()])
