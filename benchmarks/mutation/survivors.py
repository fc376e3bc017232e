"""Why a survivor is no miss. reasons/README.md gives the form of the files."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from benchmarks.mutation.source import family_of

FOLDER = Path(__file__).parent / "reasons"


@dataclass(frozen=True)
class Reason:
    kind: Literal["equivalent", "allowed"]
    text: str


def _parse(text: str, family: str) -> dict[str, Reason]:
    data, found = tomllib.loads(text), {}
    groups = data.pop("survivors", [])
    if data or not isinstance(groups, list):
        raise ValueError("it must hold only [[survivors]] tables")
    for group in groups:
        match group:
            case {"kind": "equivalent" | "allowed", "reason": str(why), "ids": [_, *_]} if (
                why.strip()
            ):
                reason = Reason(group["kind"], why.strip())
            case _:
                raise ValueError(
                    f"give a kind (equivalent or allowed), a reason and ids in {group}"
                )
        for id in group["ids"]:
            if not isinstance(id, str) or family_of(id) != family:
                raise ValueError(f"{id!r} is no id of {family}")
            if id in found:
                raise ValueError(f"{id!r} has two reasons")
            found[id] = reason
    return found


def read(family: str, folder: Path = FOLDER) -> dict[str, Reason]:
    """By id. Raises ValueError for a file that is not as above."""
    file = folder / f"{family}.toml"
    try:
        return _parse(file.read_text("utf-8"), family) if file.exists() else {}
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None
