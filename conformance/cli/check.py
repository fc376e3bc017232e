"""`mlcanon check`."""

import json
import os
import re
import shlex
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.base.files import require_writable, write_bytes, write_json
from mlcanon.conformance.checking.leads import named, whole_input
from mlcanon.conformance.checking.plan import prepare
from mlcanon.conformance.checking.run import carry_out
from mlcanon.conformance.cli.arguments import option
from mlcanon.conformance.reporting import commands, junit, terminal
from mlcanon.conformance.reporting.causes import Member
from mlcanon.conformance.reporting.text import Page
from mlcanon.conformance.targets import bundled
from mlcanon.conformance.transport.pool import usual_jobs


def one_target(target: str | None, command: list[str] | None) -> str | list[str]:
    if (target is None) == (not command):
        raise UsageError(
            "give one thing to check: MODULE:NAME, a target such as sklearn, FILE.py, or -- COMMAND"
        )
    return command or target or ""


def _surplus(target: str, words: list[str]) -> UsageError:
    if target in bundled() or target.endswith(".py") or ":" in target:
        advice = "give one target at a time, and repeat --only for each id"
    else:
        advice = f"a program goes after --, as in `mlcanon check -- {shlex.join([target, *words])}`"
    return UsageError(f"{words[0]!r} is one argument too many: {advice}")


def _script(member: Member) -> str:
    if not member.finding.script:
        raise UsageError("only a target in Python has scripts: --input prints the finding's input")
    return member.finding.script


def check(
    context: typer.Context,
    target: Annotated[
        str | None,
        typer.Argument(
            metavar="MODULE:NAME | TARGET | FILE.py | -- COMMAND...", help="What to check."
        ),
    ] = None,
    only: Annotated[list[str] | None, option("GLOB", "Check these ids; repeatable.")] = None,
    seed: Annotated[int, option("N", "Chooses the cases.")] = 0,
    cases: Annotated[int | None, option("N", "Cases for each entry; by default, enough.")] = None,
    rows: Annotated[
        int | None, option("N", "The top for large cases: 70001, or 72 for none, as with --cases.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also fail on imprecise answers and gone findings.")
    ] = False,
    timeout: Annotated[
        float | None, option("SECONDS", "For one case; 10, or 60 for MODULE:NAME.")
    ] = None,
    jobs: Annotated[int | None, option("N", "Copies of the target to run at once.")] = None,
    python: Annotated[str | None, option("PATH", "The interpreter for the adapter.")] = None,
    baseline: Annotated[Path | None, option("FILE", "Known findings, which do not fail.")] = None,
    update_baseline: Annotated[
        bool, typer.Option("--update-baseline", help="Write this run's findings to the baseline.")
    ] = False,
    replay: Annotated[
        Path | None, option("REPORT", "Run only the inputs of this JSON report's findings.")
    ] = None,
    grid: Annotated[
        list[str] | None, option("NAME=VALUES", "Settings to try, as alpha=0.1,10; repeatable.")
    ] = None,
    conventions: Annotated[
        list[str] | None,
        option("NAME", "A relation's convention to accept; repeatable.", "--convention"),
    ] = None,
    like: Annotated[
        str | None, option("CLASS", "Also judge it as this class or metric of scikit-learn's.")
    ] = None,
    json_file: Annotated[Path | None, option("FILE", "Write the report as JSON.", "--json")] = None,
    junit_file: Annotated[Path | None, option("FILE", "Write JUnit XML.", "--junit")] = None,
    html_file: Annotated[Path | None, option("FILE", "Write a page to read.", "--html")] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Show every implementation, and known findings in full.")
    ] = False,
    input_of: Annotated[
        str | None, option("FINDING", "Print only this finding's input, as JSON.", "--input")
    ] = None,
    script_of: Annotated[
        str | None, option("FINDING", "Print only a script that shows this finding.", "--script")
    ] = None,
) -> None:
    """Judge any estimator or metric, a bundled target such as sklearn, an adapter or a program."""
    if target and context.args:
        raise _surplus(target, context.args)
    chosen = one_target(target, context.obj)
    if showing := input_of or script_of or "":
        if (input_of and script_of) or update_baseline or json_file or junit_file or html_file:
            raise UsageError(
                "--input and --script each print one thing, and write no file: "
                "give one of them, without reports or --update-baseline"
            )
        only = [showing.partition(":")[0]]
    taken = {"the baseline": baseline, "the report that is replayed": replay}
    if target and (source := re.fullmatch(r"(.+\.py)(:.*)?", target)):
        taken["the estimator's file" if source[2] else "the adapter"] = Path(source[1])
    for flag, path in (("--json", json_file), ("--junit", junit_file), ("--html", html_file)):
        if path:
            require_writable(path, "report")
            for what, other in taken.items():
                if other and os.path.realpath(other) == os.path.realpath(path):
                    raise UsageError(f"{flag} would overwrite {what}: give it another file")
            taken[f"the file of {flag}"] = path
    start = time.monotonic()
    plan = prepare(
        chosen,
        only=only,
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
        conventions=conventions,
        like=like,
        measuring=html_file is not None,
    )
    # Only of these is it known that copies can run side by side.
    usual = (
        usual_jobs() if target in bundled() or (plan.relating and plan.relating.is_package) else 1
    )
    with Page(stderr=True).console.status("Checking") as status:
        report = carry_out(
            replace(plan, showing=showing),
            usual if jobs is None else jobs,
            lambda done, total: status.update(f"Checked {done} of {total}"),
        )
    if showing:
        member = named(report.results, showing)
        print(_script(member) if script_of else json.dumps(whole_input(member)))
        return
    again = commands.rerun(chosen, context.params)
    try:
        if json_file:
            write_json(json_file, report.to_dict(), "report")
        if junit_file:
            write_bytes(junit_file, junit.xml(report, again, time.monotonic() - start), "report")
        if html_file:
            from mlcanon.conformance.reporting.html.page import page  # Jinja2 is slow to import

            write_bytes(html_file, page(report, again).encode(), "report")
    finally:  # a full disk must not cost the verdicts too
        terminal.show(Page(), report, again, everything)
    raise typer.Exit(0 if report.passed else 1)
