"""Which findings have one cause, by evidence alone."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.judging.results import SEVERITY, Finding, Result, offered_as, title_of

# A check that fails on so many ordinary classes fails whatever the class, as one on plain inputs.
_MANY_CLASSES = 3
_PLACE = re.compile(r"([^()]+:\d+)\)")


def _name(finding: Finding) -> str:
    """That of a cause which holds across implementations, if there is one."""
    kind, end = finding._raised
    place = _PLACE.fullmatch(end)
    return " and ".join(finding.variants) or (f"{kind} at {place[1]}" if place else "")


def _manner(finding: Finding) -> tuple[bool, str, str]:
    """What findings must share to be joined. An index in a message varies with the case."""
    return finding.known, _name(finding), re.sub(r"\d+", "", finding._raised[0])


def grouped(findings: Iterable[Finding]) -> list[list[Finding]]:
    """One implementation's, by what its cases show. In a group, the simplest class comes first."""
    order = list(FINDING_CLASSES)
    every = sorted(findings, key=lambda one: order.index(one.input_class))
    ordinary = defaultdict(list)
    for one in every:
        if FINDING_CLASSES[one.input_class].is_basic:
            ordinary[_manner(one), one.check].append(one)

    def as_grave(one: Finding) -> set[str]:
        """The ordinary classes on which its check fails as badly."""
        alike, grade = ordinary[_manner(one), one.check], SEVERITY[one.verdict]
        return {other.input_class for other in alike if SEVERITY[other.verdict] >= grade}

    def evidence(one: Finding) -> set[object]:
        classes = as_grave(one)
        if _name(one) or one._raised[0]:
            return {_manner(one)}
        is_everywhere = "plain" in classes or len(classes) >= _MANY_CLASSES
        # What fails everywhere shares inputs with any fault of hard inputs, which shows nothing.
        shared = {(_manner(one), bool(classes), case) for case in one._cases}
        return shared | ({(_manner(one), one.check)} if is_everywhere else set())

    groups: list[tuple[set[object], list[int]]] = []
    for at, one in enumerate(every):
        keys, members = evidence(one), [at]
        for group in [group for group in groups if group[0] & keys]:
            groups.remove(group)
            keys, members = keys | group[0], members + group[1]
        groups.append((keys, members))
    return [[every[at] for at in group] for group in sorted(sorted(one) for _, one in groups)]


def with_causes(results: Sequence[Result]) -> list[Result]:
    """Names each finding's cause: the baseline's, a mistake, an exception, or else its group."""
    owners = {id(one): result for result in results for one in result.findings}
    names: dict[int, str] = {}
    by_reason: dict[str, str] = {}
    by_offer = defaultdict(list)

    def own_name(one: Finding) -> str:
        owner = owners[id(one)]
        return f"{title_of(owner.id, owner.label)}: {one.check} on {one.input_class}"

    for result in results:
        for one in result.findings:
            if account := one._recalled.account:
                names[id(one)] = account.cause
            elif one.reason:
                names[id(one)] = by_reason.setdefault(one.reason, _name(one) or own_name(one))
            else:
                by_offer[offered_as(result.id, result.label)].append(one)
    for group in (group for findings in by_offer.values() for group in grouped(findings)):
        names |= dict.fromkeys(map(id, group), _name(group[0]) or own_name(group[0]))
    return [
        replace(
            result, findings=tuple(replace(one, cause=names[id(one)]) for one in result.findings)
        )
        for result in results
    ]
