"""How the suite judges an entry, in words: for its page and for `show`."""

from collections.abc import Iterable, Iterator
from functools import partial

from mlcanon.conformance import families
from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.families.ladders import MOST_ROWS, USUAL_ROWS
from mlcanon.spec import Formula
from mlcanon.spec.catalogue import describe
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.catalogue.statement import Condition
from mlcanon.spec.evaluation.tolerance import IMPRECISE, ITERATIVE, ITERATIVE_IMPRECISE, UNITS


def _power(number: float) -> str:
    return f"{number:.0e}".replace("e-0", "e-")


def _listed(items: Iterable[str], last: str = "and") -> str:
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final


def needs(entry: Judged, condition: Condition) -> str:
    """The other outputs without which it is not tested."""
    sets = [set(one.needs) for one in families.checks(entry) if one.condition is condition]
    least = [one for one in sets if not any(other < one for other in sets)]
    if not least or {condition.name} in least or not all(least):
        return ""
    choices = (_listed(f"`{name}`" for name in sorted(one)) for one in least)
    return f"It needs {', or '.join(dict.fromkeys(choices))}."


def tolerance(entry: Judged) -> Iterator[str]:
    yield (
        f"A value may be off by its allowance: {UNITS['float64']:,} times what rounding alone "
        f"explains at that input, or {UNITS['float32']} times in float32."
    )
    iterative = describe.when(entry, entry.is_iterative)
    if iterative is not None:
        lead = f"{iterative[0].upper()}{iterative[1:]}, a" if iterative else "A"
        yield (
            f"{lead} solver may also miss each condition by {_power(ITERATIVE)} of the values' "
            "size, or by the `tolerance` that its adapter declares. A larger miss is `imprecise` "
            f"up to {_power(ITERATIVE_IMPRECISE)}, and wrong beyond."
        )
    if iterative != "":
        yield (
            f"{'Otherwise a' if iterative else 'A'} larger error is `imprecise` up to "
            f"{_power(IMPRECISE['float64'])} of the value's size, or "
            f"{_power(IMPRECISE['float32'])} in float32, and wrong beyond."
        )
    if iterative is None and not isinstance(entry, Formula):
        yield "No `tolerance` is added, unless the adapter declares one."


def large_cases(entry: Judged) -> dict[str, str]:
    """By input class, at the default `--rows`."""
    found = {}
    for name, ladder in families.ladders_of(entry).items():
        kind, rungs = FINDING_CLASSES[name], ladder.up_to(USUAL_ROWS, families.most_rows(entry))
        sizes = _listed(f"{size:,}" for size in rungs.rungs)
        asked = ", if the adapter takes that form" * bool(kind.form)
        found[name] = f"{kind.text}: {sizes} {ladder.counts}{asked}"
    return found


def most_rows(entry: Judged) -> str:
    """Empty if it has none."""
    sizes = describe.sizes(entry)
    if not (noun := sizes.get("n") or sizes.get("T")):
        return ""
    most, linear = (
        families.most_rows(entry),
        describe.when(entry, partial(families.is_linear, entry)),
    )
    more = f", or {MOST_ROWS:,} {linear}" if linear else ""
    return f"On your own data, `judge` takes at most {most:,} {noun}{more}."
