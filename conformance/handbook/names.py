"""What else the entries are called: in `names.toml`, and by the bundled scikit-learn target."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from mlcanon.conformance.targets._sklearn import implementations
from mlcanon.spec import entries


@cache
def listed() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8"))


@cache
def libraries() -> dict[str, dict[str, list[str]]]:
    """Each library's names, by id in the catalogue's order."""
    tables = dict(listed()["libraries"])
    own = tables["scikit-learn"] = dict(tables["scikit-learn"])
    for one in implementations():
        own[one.id] = sorted({*own.get(one.id, ()), *one.classes})
    return {
        library: {id: table[id] for id in entries if table.get(id)}
        for library, table in tables.items()
    }
