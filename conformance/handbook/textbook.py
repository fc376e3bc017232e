"""A problem's textbook code, read as text so that the reference is not imported."""

import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from mlcanon.spec import Problem, entries


@dataclass(frozen=True)
class Listing:
    lines: list[str]
    uses: list[str]
    """The id of a problem whose page shows it, for each other textbook file that it imports."""


def _first_fit(family: str) -> str:
    return min(one.id for one in entries.values() if one.id.startswith(f"{family}.fit"))


def listing(problem: Problem) -> Listing | None:
    """The family's whole file, if it has this problem's function."""
    family, name = problem.id.split(".")
    package = find_spec("mlcanon.reference")
    assert package is not None
    file = Path(str(package.origin)).parent / family / "textbook.py"
    code = file.read_text(encoding="utf-8") if file.exists() else ""
    if f"\ndef {name}(" not in code:
        return None
    others = re.findall(
        r"^from mlcanon\.reference\.(\w+)(?:\.| import )textbook", code, re.MULTILINE
    )
    return Listing(code.splitlines(keepends=True), [_first_fit(other) for other in others])
