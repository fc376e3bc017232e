"""The lines of the `mlcanon` setting, or of `--mlcanon`."""

import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path

import pytest

# The title of the section that takes a test's notes to the summary.
NOTES = "mlcanon notes"


@dataclass
class Line:
    """One target, with its options."""

    name: str
    """What its node ids start with."""
    words: list[str]
    folder: Path
    """What its paths are relative to, and where the target runs."""
    whole: bool = False
    tests: list[str] = field(default_factory=list)
    """Those that were asked for by node id."""

    def is_named(self, name: str, here: Path) -> bool:
        return name == self.name or absolute(here, name) == absolute(self.folder, self.name)

    def lies_in(self, folder: Path) -> bool:
        paths = (absolute(self.folder, word) for word in (".", *self.words))
        return any(path.is_relative_to(folder) and os.path.exists(path) for path in paths)


def absolute(folder: Path, name: str) -> Path:
    return Path(os.path.abspath(folder / name))


def read_lines(texts: list[str], folder: Path) -> list[Line]:
    lines: list[Line] = []
    for text in dict.fromkeys(texts):
        try:
            words = shlex.split(text)
        except ValueError as error:
            raise pytest.UsageError(f"mlcanon: cannot read {text!r}: {error}") from None
        target = words[words.index("--") + 1 :] if "--" in words else words[:1]
        if not target or target[0].startswith("-"):
            raise pytest.UsageError(
                f"mlcanon: {text!r} should start with a target such as sklearn or FILE.py, "
                "or end with -- COMMAND"
            )
        name = " ".join(target)
        taken = any(line.name == name for line in lines)
        lines.append(Line(f"{name} #{len(lines) + 1}" if taken else name, words, folder))
    return lines
