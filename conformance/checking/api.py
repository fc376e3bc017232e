"""Checks a target from Python."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol

from mlcanon.conformance.checking.plan import prepare
from mlcanon.conformance.checking.run import carry_out
from mlcanon.conformance.reporting.report import Report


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
