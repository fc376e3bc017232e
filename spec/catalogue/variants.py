"""What each convention and mistake is, and who does it, from the files `variants.toml`.

A family's file has a table for each entry, and above them the names that its entries share. The
file beside this one has the names that families share. The nearest text counts, and one that
starts with "…" goes on from the next.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

_GOES_ON = "…"


@cache
def texts(folder: str) -> dict[str, Any]:
    file = Path(__file__).parents[1] / folder / "variants.toml"
    return tomllib.loads(file.read_text(encoding="utf-8")) if file.exists() else {}


def explained(id: str, name: str, start: str = "") -> str:
    """Empty if nothing is said of it. `start` is the most general text, if the entry has one."""
    family, _, entry = id.partition(".")
    said = start
    for table in texts("catalogue"), texts(family), texts(family).get(entry, {}):
        if isinstance(text := table.get(name), str):
            said = said + text[1:] if text.startswith(_GOES_ON) else text
    return said
