"""Holds the harness's shortcuts to account, by running the real command on a mutated copy."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path

from benchmarks.mutation import sampling
from benchmarks.mutation.mutants import Mutant
from benchmarks.mutation.report import Row
from benchmarks.mutation.source import Modules
from mlcanon.conformance.families.ladders import SMALL_ROWS

_COMMAND = "from mlcanon.conformance.cli import main; main()"


def choose(rows: Sequence[Row], count: int, seed: int) -> list[Row]:
    """Caught and surviving mutants in turn. Hangs come last, since each takes many minutes."""
    by_id = {row.mutant.id: row for row in rows}
    ranked = [by_id[id] for id in sampling.ranked(by_id, seed)]
    caught = [row for row in ranked if row.outcome.caught not in (None, "hang")]
    surviving = [row for row in ranked if not row.outcome.caught and row.outcome.cases]
    in_turn = [row for pair in zip_longest(caught, surviving) for row in pair if row]
    return [*in_turn, *(row for row in ranked if row not in in_turn)][:count]


def exit_code(modules: Modules, mutant: Mutant, ids: Iterable[str], *, large: bool) -> int | None:
    """Of `mlcanon check reference` on these ids; None if it ends without a report.

    With the `large` cases, the mutant is compiled, and runs at the real sizes and thresholds.
    """
    with tempfile.TemporaryDirectory() as folder:
        # `mlcanon` is a namespace package, so this reference hides the installed one.
        for module in modules.values():
            file = Path(folder, "mlcanon", "reference", module.path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(
                mutant.source() if module is mutant.site.module else module.text, "utf-8"
            )
        paths = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
        report = Path(folder, "report.json")
        options = [
            "--jobs=1",
            f"--json={report}",
            *(f"--only={id.partition('[')[0]}" for id in ids),
        ]
        options += [] if large else [f"--rows={SMALL_ROWS}"]
        compiling = {"NUMBA_DISABLE_JIT": "0", "NUMBA_BOUNDSCHECK": "1", "NUMBA_NUM_THREADS": "2"}
        done = subprocess.run(
            [sys.executable, "-c", _COMMAND, "check", "reference", *options],
            env={**os.environ, "PYTHONPATH": paths, **(compiling if large else {})},
            capture_output=True,
            check=False,
        )
        return done.returncode if report.exists() else None
