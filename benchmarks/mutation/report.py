"""The score, and the misses in the form of a file of reasons."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from statistics import median

from benchmarks.mutation.mutants import Mutant
from benchmarks.mutation.outcome import Outcome
from benchmarks.mutation.survivors import Reason

OVERALL, EACH_FAMILY = Fraction(95, 100), Fraction(85, 100)


@dataclass(frozen=True)
class Row:
    mutant: Mutant
    outcome: Outcome
    reason: Reason | None

    @property
    def status(self) -> str:
        return "caught" if self.outcome.caught else self.reason.kind if self.reason else "missed"


@dataclass(frozen=True)
class Score:
    caught: int = 0
    equivalent: int = 0
    allowed: int = 0
    missed: int = 0

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Score":
        return cls(**Counter(row.status for row in rows))

    @property
    def mutants(self) -> int:
        return self.caught + self.equivalent + self.allowed + self.missed

    @property
    def raw(self) -> Fraction | None:
        return Fraction(self.caught, self.mutants) if self.mutants else None

    @property
    def adjusted(self) -> Fraction | None:
        """Over the mutants that a sound suite may catch: neither equivalent nor allowed."""
        faulty = self.caught + self.missed
        return Fraction(self.caught, faulty) if faulty else None


def scores(rows: Sequence[Row]) -> dict[str, Score]:
    """By family, and then "all"."""
    families = sorted({row.mutant.family for row in rows})
    each = {one: Score.of(row for row in rows if row.mutant.family == one) for one in families}
    return {**each, "all": Score.of(rows)}


def shortfalls(by_family: Mapping[str, Score]) -> list[str]:
    return [
        name
        for name, score in by_family.items()
        if score.adjusted is not None
        and score.adjusted < (OVERALL if name == "all" else EACH_FAMILY)
    ]


def weighted(by_family: Mapping[str, Score], sizes: Mapping[str, int]) -> tuple[float, float]:
    """The score where each family weighs as its population does, and its standard error."""
    drawn = [(sizes[name], one) for name, one in by_family.items() if name != "all"]
    faulty = sum(size * (one.caught + one.missed) / one.mutants for size, one in drawn)
    score = sum(size * one.caught / one.mutants for size, one in drawn) / faulty
    variance = 0.0
    for size, one in drawn:
        mean = (one.caught * (1 - score) - one.missed * score) / one.mutants
        spread = (one.caught * (1 - score) ** 2 + one.missed * score**2) / one.mutants - mean**2
        variance += size * (size - one.mutants) * spread / max(1, one.mutants - 1)
    return score, math.sqrt(variance) / faulty


def _percent(share: Fraction | None) -> str:
    """Rounded down, so that a score below a goal never prints as the goal."""
    return "-" if share is None else f"{int(1000 * share) / 10:.1f}%"


def _table(header: Sequence[str], lines: Iterable[Sequence[object]]) -> Iterator[str]:
    cells = [list(header), *([str(cell) for cell in line] for line in lines)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *rest in cells:
        yield "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])


def population(counts: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    """For each family, how many mutants count and how many each clause leaves out."""
    total: Counter[str] = Counter()
    for one in counts.values():
        total.update(one)
    columns = sorted(total, key=lambda clause: (clause != "population", clause))
    lines = {**counts, "all": total}.items()
    return _table(["", *columns], ([name, *(n.get(c, 0) for c in columns)] for name, n in lines))


def evidence(outcome: Outcome) -> str:
    if outcome.caught:
        return f"{outcome.caught}: {outcome.by} {outcome.note}".strip()
    if outcome.unfinished and not outcome.asked:
        return f"no verdict: {''.join(outcome.note.strip().splitlines()[-1:])}"
    if not outcome.cases:
        return "no case runs the line"
    changed = f"{outcome.changed} answers change, by up to {outcome.largest_change:.1g}"
    parts = [
        f"{outcome.cases} cases run the line",
        f"{outcome.asked} of them were asked in time" if outcome.asked < outcome.cases else "",
        changed if outcome.changed else "no answer changes",
        f"{outcome.imprecise} are imprecise" if outcome.imprecise else "",
        f"{outcome.refused} hard ones raise {outcome.note}" if outcome.refused else "",
    ]
    return "; ".join(filter(None, parts))


def _miss(row: Row) -> Iterator[str]:
    mutant, module = row.mutant, row.mutant.site.module
    yield ""
    yield f"# reference/{module.path}:{mutant.line}: {evidence(row.outcome)}"
    yield f"#   {module.text.splitlines()[mutant.line - 1].strip()}"
    yield f"# - {mutant.before}"
    yield f"# + {mutant.after}"
    yield from ("[[survivors]]", 'kind = ""', 'reason = ""')
    yield f"ids = [{json.dumps(mutant.id, ensure_ascii=False)}]"


def text(rows: Sequence[Row]) -> Iterator[str]:
    header = ["", "mutants", "caught", "equivalent", "allowed", "missed", "raw", "score"]
    yield from _table(
        header,
        (
            [name, one.mutants, *asdict(one).values(), _percent(one.raw), _percent(one.adjusted)]
            for name, one in scores(rows).items()
        ),
    )
    ways = Counter(row.outcome.caught for row in rows if row.outcome.caught)
    yield "\nCaught as: " + (", ".join(f"{way} {n}" for way, n in ways.most_common()) or "none")
    yield f"Caught first on a large case: {sum(row.outcome.large for row in rows)}"
    for name, caught in (("caught", True), ("surviving", False)):
        if times := [row.outcome.seconds for row in rows if bool(row.outcome.caught) == caught]:
            spent = (
                f"median {median(times):.2f} s, most {max(times):.1f} s, total {sum(times):.0f} s"
            )
            yield f"CPU time of {name} mutants: {spent}"
    for row in rows:
        if row.status == "missed":
            yield from _miss(row)


def as_json(rows: Sequence[Row]) -> dict[str, object]:
    def figures(score: Score) -> dict[str, object]:
        shares = {"raw": score.raw, "score": score.adjusted}
        floats = {name: None if one is None else float(one) for name, one in shares.items()}
        return {"mutants": score.mutants, **asdict(score), **floats}

    def described(row: Row) -> dict[str, object]:
        mutant = row.mutant
        return {
            "id": mutant.id,
            "family": mutant.family,
            "file": f"reference/{mutant.site.module.path}",
            "line": mutant.line,
            "operator": mutant.site.kind,
            "status": row.status,
            "reason": row.reason and row.reason.text,
            **asdict(row.outcome),
            "largest_change": min(row.outcome.largest_change, 2.0),  # JSON has no infinity
        }

    by_family = {name: figures(score) for name, score in scores(rows).items()}
    return {"scores": by_family, "mutants": [described(row) for row in rows]}
