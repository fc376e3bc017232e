"""A run's findings by cause, the most harmful first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.judging.results import (
    SEVERITY,
    Account,
    Finding,
    Result,
    Verdict,
    is_relation,
    offered_as,
    title_of,
)
from mlcanon.conformance.reporting.harm import Harm, harm

_LOSSES = {"crash": "crashes", "hang": "hangs", "answer": "gives a malformed answer"}


class Member(NamedTuple):
    result: Result
    finding: Finding

    @property
    def name(self) -> str:
        """As --input and --script take it."""
        parts = [self.result.id, self.finding.check, self.finding.input_class, self.result.label]
        return ":".join(parts[: 3 if self.result.label == "default" else 4])


@dataclass(frozen=True, kw_only=True)
class Cause:
    """Findings that have one cause. From `input_class` to `script`, it tells of the leading one."""

    cause: str
    """Its name, which its findings have too."""
    title: str
    ids: tuple[str, ...]
    affects: tuple[str, ...]
    """In the library's own names, where a baseline or the adapter gives them."""
    verdict: Verdict
    """The worst, of its new findings if it has any."""
    known: bool
    """Whether all its findings are."""
    findings: int
    outputs: tuple[str, ...]
    reason: str
    cure: str
    input_class: str
    onset: float | None
    size: int | None
    error: float | None
    warned: bool | None
    lead: str
    """The leading finding's name, for --input and --script."""
    script: str
    _members: tuple[Member, ...] = field(repr=False, compare=False)
    """The leading one first."""


def by_class(members: Iterable[Member]) -> list[list[Member]]:
    """For each implementation and input class, with the finding that shows it best first."""

    def clarity(member: Member) -> tuple[object, ...]:
        one = member.finding
        if one.known:  # it is hardly shrunk, so its input's length tells nothing
            return True, harm(*member), not one.compared
        return False, -SEVERITY[one.verdict], len(str(one.input))

    alike = defaultdict(list)
    for member in sorted(members, key=clarity):
        alike[member.result.id, member.result.label, member.finding.input_class].append(member)
    return list(alike.values())


def _harm(alike: Sequence[Member]) -> Harm:
    findings = [one.finding for one in alike]
    return min(harm(*one, findings) for one in alike)


def _place(alike: Sequence[Member]) -> tuple[object, ...]:
    """News leads, on the simplest class, where it was shrunk most. Else the most harmful does."""
    first = alike[0].finding
    simplicity = list(FINDING_CLASSES).index(first.input_class)
    return first.known, _harm(alike) if first.known else -SEVERITY[first.verdict], simplicity


def _names(members: Iterable[Member]) -> Iterator[str]:
    for result, finding in members:
        if is_relation(result.id):
            subject = offered_as(result.id, result.label)[1]
            methods = [f"{subject}.{name}" for name in finding.outputs if name != "value"]
            yield from methods or [subject]
        else:
            yield from finding._names or result.names or [title_of(result.id, result.label)]


def _title(result: Result, finding: Finding) -> str:
    name = title_of(result.id, result.label)
    if finding.variants:
        quoted = " and ".join(f'"{one}"' for one in finding.variants)
        return f"The {'convention' if finding.verdict == 'convention' else 'mistake'} {quoted}"
    if finding.check == "exception":
        return f"{name} raises {finding._raised[0][:60] or 'an exception'}"
    where = f" on {finding.input_class}" * (finding.input_class != "plain")
    return f"{name} {_LOSSES.get(finding.check, f'fails {finding.check}')}{where}"


def _cause(name: str, classes: list[list[Member]]) -> Cause:
    members = [one for alike in sorted(classes, key=_place) for one in alike]
    result, lead = members[0]
    findings = [one.finding for one in members]
    account = next((one._recalled.account for one in findings if one._recalled.account), None)
    names = list(dict.fromkeys(_names(members)))
    finest = (one for one in names if not any(other.startswith(f"{one}.") for other in names))
    title = (account.title or account.cause) if account else _title(result, lead)
    account = account or Account(name)
    return Cause(
        cause=name,
        title=title,
        ids=tuple(dict.fromkeys(one.result.id for one in members)),
        affects=account.affects or tuple(finest),
        verdict=max(
            (one.verdict for one in findings if one.known == lead.known), key=SEVERITY.__getitem__
        ),
        known=lead.known,
        findings=len(members),
        outputs=tuple(dict.fromkeys(name for one in findings for name in one.outputs)),
        reason=account.reason or next((one.reason for one in findings if one.reason), ""),
        cure=account.cure,
        input_class=lead.input_class,
        onset=lead.onset,
        size=lead.size,
        error=lead.error,
        warned=lead.warned,
        lead=members[0].name,
        script=lead.script,
        _members=tuple(members),
    )


def ranked(results: Iterable[Result]) -> tuple[Cause, ...]:
    members = defaultdict(list)
    for result in results:
        for finding in result.findings:
            members[finding.cause].append(Member(result, finding))
    classes = {name: by_class(own) for name, own in members.items()}
    causes = (_cause(name, own) for name, own in classes.items())
    return tuple(
        sorted(causes, key=lambda one: (min(map(_harm, classes[one.cause])), -(one.error or 0)))
    )
