"""The commands that a report offers."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Protocol, cast

from mlcanon.conformance.judging.results import Result
from mlcanon.conformance.reporting.causes import Member

_REPEATED = ("seed", "cases", "rows", "strict", "timeout", "python", "baseline", "replay", "like")


class Again(Protocol):
    def __call__(self, result: Result, *chosen: str) -> str:
        """The command that runs a result's id once more, or what other options choose."""


def rerun(target: str | Sequence[str], options: Mapping[str, object]) -> Again:
    """Gives the command that checks one id once more, from the options of `check` by name."""
    words = [
        word
        for name in _REPEATED
        if (value := options.get(name))
        for word in ([f"--{name}"] if value is True else [f"--{name}", str(value)])
    ]
    for flag, name in (("--grid", "grid"), ("--convention", "conventions")):
        words += [
            word for one in cast(Sequence[str], options.get(name) or ()) for word in (flag, one)
        ]

    def again(result: Result, *chosen: str) -> str:
        own = [*(chosen or ("--only", result.id)), *words]
        if not isinstance(target, str):
            return shlex.join(["mlcanon", "check", *own, "--", *target])
        subject = re.split(r"\W", result.label)[0]  # in the place of a package's glob
        one = re.sub(r"(?<=:)\w*[*?[][\w*?[\]]*$", subject, target)
        return shlex.join(["mlcanon", "check", one, *own])

    return again


def for_finding(member: Member, again: Again, has_scripts: bool) -> dict[str, str]:
    """By what each gives."""
    flags = {"Again": (), "Input": ("--input", member.name)}
    flags |= {"Script": ("--script", member.name)} if has_scripts else {}
    return {lead: again(member.result, *words) for lead, words in flags.items()}
