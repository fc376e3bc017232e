"""Reads the README and docs/, and follows their examples as a reader would.

A block whose first line is a comment with a file's name is that file, and `add to FILE` extends it.
A command is to succeed, unless it ends with `# exits with N`. `<!-- in a clone -->` before a block
runs it in a fresh clone; the others of a page share a new project's folder. A `text` block is part
of what the last commands printed.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
_FENCE = re.compile(r"^(<!-- in a clone -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_FILE = re.compile(r"(?:#|//) (add to )?([\w/]+\.\w+)\n")
_PROJECT = '[project]\nname = "mylib"\nversion = "2.0"\n[tool.setuptools]\npy-modules = []\n'


@dataclass(frozen=True)
class Block:
    where: str
    in_clone: bool
    language: str
    code: str

    @property
    def commands(self):
        if self.language == "console":
            return re.findall(r"^\$ (.*)", self.code, re.MULTILINE)
        if self.language == "yaml":  # a workflow's other steps install what the tests already have
            return re.findall(r"run: (mlcanon .*)", self.code)
        return self.code.splitlines() if self.language == "sh" else []

    @property
    def file(self):
        """The name of the file that it stands for, if any."""
        return found[2] if (found := _FILE.match(self.code)) else None

    @property
    def output(self):
        lines = self.code.splitlines() if self.language in ("console", "text") else []
        return [line for line in lines if line.strip("… ") and not line.startswith("$ ")]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page):
    text = text_of(page)
    return [
        Block(f"{page}:{text.count(chr(10), 0, m.start()) + 1}", bool(m[1]), m[2], m[3])
        for m in _FENCE.finditer(text)
    ]


def prose(page):
    return _FENCE.sub("", text_of(page))


def spans(page):
    """The code within sentences and tables."""
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def _expecting(command):
    if found := re.search(r"# exits with (\d)", command):
        return f"{command[: found.start()]} && code=0 || code=$?; test $code = {found[1]}"
    return f"{{ {command}\n}} || exit"  # `set -e` overlooks a failure before &&


class Reader:
    def __init__(self, folder):
        self._folder = folder
        self.project = folder / "project"
        self.project.mkdir()
        (self.project / "pyproject.toml").write_text(_PROJECT)

    @cached_property
    def clone(self):
        subprocess.run(["git", "clone", "-q", ROOT, self._folder / "clone"], check=True)
        return self._folder / "clone"

    def save(self, block):
        """Write the file that the block stands for, if any."""
        if found := _FILE.match(block.code):
            path = (self.clone if block.in_clone else self.project) / found[2]
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a" if found[1] else "w", encoding="utf-8") as file:
                head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True)
                file.write(block.code.replace("URL@COMMIT", f"{ROOT.as_uri()}@{head.strip()}"))

    def shell(self, commands, in_clone=False):
        """Run them with this Python's commands on the path, and return what they print."""
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        own = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
        done = subprocess.run(
            ["bash", "-ec", "\n".join(map(_expecting, commands))],
            cwd=self.clone if in_clone else self.project,
            env={**own, "PATH": path},
            capture_output=True,
            text=True,
        )
        evidence = f"{commands}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
        assert done.returncode == 0, evidence
        # A crash exits with 1, as a failing verdict does.
        assert "Traceback (most recent call last)" not in done.stderr, evidence
        return done.stdout
