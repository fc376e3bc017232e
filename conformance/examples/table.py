"""Runs targets against their baselines, and prints their verdicts as a Markdown table.

    python conformance/examples/table.py [--jobs N] [NAME...]

A name is a bundled target, or a folder here with `run` and `baseline.json`. The default is every
such folder, and every bundled target that has a baseline. The exit code is that of `mlcanon check`.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mlcanon.conformance import Report, Result, UsageError, check
from mlcanon.conformance.judging.results import SEVERITY
from mlcanon.conformance.targets import bundled, resolve

HERE = Path(__file__).resolve().parent


def examples() -> list[str]:
    folders = sorted(path.parent for path in HERE.glob("*/baseline.json"))
    return [folder.name for folder in folders if (folder / "run").is_file()]


def report_on(name: str, jobs: int) -> Report:
    if name in bundled():
        return check(name, jobs=jobs)
    return check([str(HERE / name / "run")], baseline=HERE / name / "baseline.json", jobs=jobs)


def _faulty(results: Sequence[Result]) -> str:
    """Labels are given only where they tell an id's faulty implementations from its others."""
    offered = Counter(result.id for result in results)
    faulty: dict[str, list[str]] = {}
    for result in results:
        if result.verdict in ("wrong", "error"):
            faulty.setdefault(result.id, []).append(result.label)
    return ", ".join(
        f"`{id}`" if len(labels) == offered[id] else f"`{id}` ({', '.join(labels)})"
        for id, labels in sorted(faulty.items())
    )


def table(reports: dict[str, Report]) -> str:
    """One row for each target, and one column for each verdict that some target has."""
    counts = {name: Counter(one.verdict for one in r.results) for name, r in reports.items()}
    verdicts = [one for one in SEVERITY if any(count[one] for count in counts.values())]
    rows = [["target", "version", *(f"`{one}`" for one in verdicts), "wrong or error"]]
    for name, report in reports.items():
        numbers = (str(counts[name][one] or "") for one in verdicts)
        rows.append([f"`{name}`", report.target_version or "", *numbers, _faulty(report.results)])
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--jobs", type=int, default=1, help="copies of a target to run at once")
    options = parser.parse_args(arguments)
    known = [*bundled(), *examples()]
    for name in options.names:
        if name not in known:
            parser.error(f"{name!r} is no target: give any of {', '.join(known)}")
    with_baseline = [name for name in bundled() if resolve(name, None).baseline]

    reports, code = {}, 0
    for name in options.names or [*with_baseline, *examples()]:
        print(f"Checking {name}", file=sys.stderr)
        try:
            reports[name] = report_on(name, options.jobs)
        except UsageError as error:
            print(f"{name} is left out: {error}", file=sys.stderr)
            code = 2
            continue
        if not reports[name].passed:
            print(f"{name} fails against its baseline", file=sys.stderr)
            code = max(code, 1)
    print(table(reports))
    return code


if __name__ == "__main__":
    sys.exit(main())
