"""The two ways in from Python."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, Protocol

from mlcanon.conformance import families
from mlcanon.conformance.adapter import _check_options
from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.cases.classes import GIVEN
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.checking.plan import prepare
from mlcanon.conformance.checking.run import carry_out
from mlcanon.conformance.judging.checks import check_reply
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.results import Result
from mlcanon.conformance.judging.verdict import verdict_on
from mlcanon.conformance.reporting.report import Report
from mlcanon.conformance.transport.protocol import Offer, Reply, from_json, to_json
from mlcanon.spec.catalogue.judged import Bound, Judged
from mlcanon.spec.language.draw import Draw, seeded
from mlcanon.spec.language.variables import applicable, sample


class _Estimator(Protocol):
    @property
    def fit(self) -> object: ...


def _names(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def check(
    target: str | os.PathLike[str] | Sequence[str] | _Estimator | Callable[..., object],
    *,
    only: str | Iterable[str] = (),
    seed: int = 0,
    cases: int | None = None,
    rows: int | None = None,
    strict: bool = False,
    timeout: float | None = None,
    jobs: int = 1,
    python: str | os.PathLike[str] | None = None,
    baseline: str | os.PathLike[str] | None = None,
    update_baseline: bool = False,
    replay: str | os.PathLike[str] | None = None,
    grid: Mapping[str, Iterable[object]] | None = None,
    conventions: str | Iterable[str] = (),
    like: str | None = None,
) -> Report:
    """Check an estimator or a metric, a bundled target, an adapter file, or a command as a list.

    The options are those of `mlcanon check`. With several `jobs`, a calling script needs the
    usual `if __name__ == "__main__"` guard. Raises UsageError where the command would exit with 2.
    """
    plan = prepare(
        target,
        only=_names(only),
        seed=seed,
        cases=cases,
        rows=rows,
        strict=strict,
        timeout=timeout,
        python=python,
        baseline=baseline,
        update_baseline=update_baseline,
        replay=replay,
        grid=grid,
        conventions=_names(conventions),
        like=like,
    )
    return carry_out(plan, jobs)


def _bound(entry: Judged, inputs: Mapping[str, object]) -> Bound:
    """With any value at all for an idle input that is left out. Raises ValueError."""
    words = {name: value for name, value in inputs.items() if isinstance(value, str)}
    idle = [one for one in entry.inputs if one.idle(words) and inputs.get(one.name) is None]
    filled = {**inputs, **sample(idle, Draw(seeded(entry.id)))}
    for one in applicable(entry.inputs, words):
        if one.name in filled and filled[one.name] is None and not one.default:
            is_count = one.domain.integer and not one.shape
            advice = ". If it is a limit, a large number stands for none" * is_count
            raise ValueError(f"{entry.id}: {one.name} must be {one.domain.text}, not None{advice}")
    return families.bind(entry, filled)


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

    A problem's `query` defaults to X, and an input that bears on nothing, as `gamma` with a linear
    kernel, may be left out. The options are those of `implements`. Raises UsageError for an unknown
    name, a bad option, or inputs outside the entry's domain.
    """
    names = _names(conventions)
    try:
        _check_options(id, "default", names, dtype, tolerance)
        offer = Offer(id, inputs=tuple(inputs), conventions=names, dtype=dtype, tolerance=tolerance)
        entry = entry_for(offer)
        if "X" in inputs and any(variable.name == "query" for variable in entry.inputs):
            inputs = {"query": inputs["X"], **inputs}
        # A finding's input, and a vector's, spells a missing value "NaN".
        values = _bound(entry, {name: from_json(value) for name, value in inputs.items()})
    except ValueError as error:
        raise UsageError(str(error)) from None
    try:
        reply = Reply("answer", from_json(to_json(answer)))
    except ValueError as error:
        reply = Reply("malformed", message=str(error))
    case = Case(GIVEN, {name: values[name] for name in inputs}, values)
    return verdict_on(offer, [check_reply(offer, case, reply)])
