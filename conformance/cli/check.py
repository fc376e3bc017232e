"""`mlcanon check`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from mlcanon.conformance import api
from mlcanon.conformance.cli import verdicts
from mlcanon.conformance.cli.arguments import option
from mlcanon.conformance.cli.text import Page
from mlcanon.conformance.errors import UsageError
from mlcanon.conformance.files import require_writable, write_json
from mlcanon.conformance.targets import default_jobs


def check(
    context: typer.Context,
    target: Annotated[
        str | None,
        typer.Argument(metavar="TARGET | FILE.py | -- COMMAND...", help="What to check."),
    ] = None,
    only: Annotated[list[str] | None, option("GLOB", "Check these ids; repeatable.")] = None,
    seed: Annotated[int, option("N", "Chooses the cases.")] = 0,
    cases: Annotated[int | None, option("N", "Cases for each entry; by default, enough.")] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also fail on imprecise answers and gone findings.")
    ] = False,
    timeout: Annotated[float | None, option("SECONDS", "For one case; 10 by default.")] = None,
    jobs: Annotated[int | None, option("N", "Copies of the target to run at once.")] = None,
    python: Annotated[str | None, option("PATH", "The interpreter for the adapter.")] = None,
    baseline: Annotated[Path | None, option("FILE", "Known findings, which do not fail.")] = None,
    update_baseline: Annotated[
        bool, typer.Option("--update-baseline", help="Write this run's findings to the baseline.")
    ] = False,
    json_file: Annotated[Path | None, option("FILE", "Write the report as JSON.", "--json")] = None,
) -> None:
    """Judge a bundled target (reference, sklearn), a Python adapter, or any program."""
    command: list[str] = context.obj or []
    if (target is None) == (not command):
        raise UsageError(
            "give one thing to check: a target such as sklearn, FILE.py, or -- COMMAND"
        )
    if json_file:
        require_writable(json_file, "report")
        if baseline and json_file.resolve() == baseline.resolve():
            raise UsageError("--json would overwrite the baseline: give the report another file")
    with Page(stderr=True).console.status("Checking") as status:
        report = api.check(
            command if target is None else target,
            only=only or (),
            seed=seed,
            cases=cases,
            strict=strict,
            timeout=timeout,
            jobs=default_jobs(target) if jobs is None else jobs,
            python=python,
            baseline=baseline,
            update_baseline=update_baseline,
            progress=lambda done, total: status.update(f"Checked {done} of {total}"),
        )
    given = {"--seed": seed or None, "--cases": cases, "--timeout": timeout, "--python": python}
    options = [str(part) for pair in given.items() if pair[1] is not None for part in pair]

    def again(id: str) -> str:
        what = [target] if target else ["--", *command]
        rest = ["--only", id, *options]
        return shlex.join(["mlcanon", "check", *(what + rest if target else rest + what)])

    if json_file:
        write_json(json_file, report.to_json(), "report")
    verdicts.show(Page(), report, again)
    raise typer.Exit(0 if report.passed else 1)
