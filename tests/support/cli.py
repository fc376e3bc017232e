"""Runs the `mlcanon` command."""

import json
import os
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from mlcanon.conformance.cli import main

COMMAND = [sys.executable, "-c", "from mlcanon.conformance.cli import main; main()"]
HEADER = "import os, sys, time\nfrom mlcanon.conformance.adapter import Unsupported, implements\n"


@pytest.fixture
def without_numpy(tmp_path_factory, monkeypatch):
    """Adapters then get lists, and start several times as fast."""
    folder = tmp_path_factory.mktemp("hidden")
    (folder / "numpy.py").write_text("raise ModuleNotFoundError(name='numpy')")
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)


@dataclass
class Run:
    code: int
    out: str
    err: str


class Shell:
    """The command in this process, in an empty folder."""

    def __init__(self, folder, monkeypatch, capsys):
        monkeypatch.chdir(folder)
        self._monkeypatch, self._capsys = monkeypatch, capsys

    def __call__(self, *arguments):
        self._monkeypatch.setattr(sys, "argv", ["mlcanon", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code or 0, *self._capsys.readouterr())

    def adapter(self, **bodies):
        """Write adapter.py, with `return BODY` for tree.NAME(p)."""
        functions = [
            f'@implements("tree.{name}")\ndef {name}(p):\n    return {body}\n'
            for name, body in bodies.items()
        ]
        return self.file("".join(functions))

    def file(self, source):
        Path("adapter.py").write_text(HEADER + textwrap.dedent(source))
        return "adapter.py"

    def results(self, *arguments):
        run = self("check", "--json", "report.json", *arguments)
        report = json.loads(Path("report.json").read_text())
        return run, {result["id"]: result for result in report["results"]}
