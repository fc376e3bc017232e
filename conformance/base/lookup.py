"""Finds entries by the ids and globs that users type."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from mlcanon.conformance.base.errors import UsageError
from mlcanon.spec import entries
from mlcanon.spec.catalogue.registry import Entry
from mlcanon.spec.language.variables import suggestion


def entry_named(id: str) -> Entry:
    if id not in entries:
        hint = suggestion(id, entries)
        raise UsageError(f"there is no entry {id!r}.{hint} `mlcanon list` shows every id.")
    return entries[id]


def matching(ids: Iterable[str], patterns: Sequence[str], owner: str) -> list[str]:
    """The ids that any glob or family name matches. One that matches nothing is a UsageError."""
    known = list(dict.fromkeys(ids))
    chosen = set() if patterns else set(known)
    for pattern in patterns:
        found = [id for id in known if fnmatchcase(id, pattern) or id.startswith(f"{pattern}.")]
        if not found:
            families = ", ".join(dict.fromkeys(id.partition(".")[0] for id in known))
            hint = suggestion(pattern, known)
            if pattern.partition(".")[0] == "relation" and "relation" not in families:
                hint = " A relation is tested by `mlcanon check MODULE:NAME`."
            raise UsageError(
                f"{pattern!r} matches none of {owner}.{hint} "
                f"Give an id, a glob such as 'svm.*', or a family: {families}."
            )
        chosen.update(found)
    return [id for id in known if id in chosen]
