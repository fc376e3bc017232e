"""An entry's parts in words, for the terminal, for Jupyter and for the handbook."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

from sympy import Expr, sympify

from mlcanon.spec import printing
from mlcanon.spec.catalogue.judged import Cost, Judged
from mlcanon.spec.language.symbols import EXTENTS
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Variable, sizes_of


def _usual(variable: Variable) -> object:
    """A default that is a size is shown by its name, and one that varies by its docstring."""
    assert variable.default
    if words := variable.default.__doc__:
        return words.rstrip(".").lower()
    if variable.shape:
        return f"all {variable.default(dict.fromkeys(EXTENTS, 1)).item():g}"
    return variable.default({name: name for name in EXTENTS})


@dataclass(frozen=True)
class Row:
    """An input or an output."""

    variable: Variable
    shape: str
    """Empty for a word."""
    limit: str
    """Such as "if kernel is linear", where it does not always apply."""

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def domain(self) -> str:
        one, optional = self.variable, ""
        if one.default:
            optional = f"optional (default {_usual(one)}){', sent on request' * one.asked_for}; "
        gaps = ", or NaN if missing is 1" if "missing" in one.domain.traits else ""
        return optional + one.domain.text + gaps


def shape(variable: Variable) -> str:
    if variable.domain.words:
        return ""
    if variable.member:
        return f"a list of arrays, of length {variable.shape[0]}"
    axes = [(printing.text(axis)[0], axis.is_Add) for axis in variable.shape]
    if len(axes) == 1:
        return f"length {axes[0][0]}"
    return " × ".join(f"({text})" if is_sum else text for text, is_sum in axes) or "scalar"


def when(entry: Judged, holds: Callable[[Values], bool]) -> str | None:
    """Such as "if kernel is linear". It is empty for always, and None for never.

    Found by trying every word, and a few values of each size or flag that is asked about.
    """
    options: dict[str, Sequence[object]] = {
        one.name: one.domain.words for one in entry.inputs if one.domain.words
    }
    while True:
        settings = [dict(zip(options, one, strict=True)) for one in product(*options.values())]
        try:
            live = [one for one in settings if holds(one)]
            break
        except KeyError as missing:
            extent = EXTENTS.get(missing.args[0])
            options[missing.args[0]] = range(extent.least, extent.high + 1) if extent else (0, 1)
    if not live:
        return None
    clauses = []
    for name, values in options.items():
        kept = [str(value) for value in values if any(one[name] == value for one in live)]
        if len(kept) < len(values):
            clauses.append(
                f"{name} is {' or '.join(filter(None, (', '.join(kept[:-1]), kept[-1])))}"
            )
    return f"if {' and '.join(clauses)}" if clauses else ""


def _limit(entry: Judged, namesakes: Sequence[Variable]) -> str:
    if idle := when(entry, namesakes[0].idle):
        return f"of no effect {idle}"
    return when(entry, lambda values: any(one.when(values) for one in namesakes)) or ""


def rows(entry: Judged, variables: Sequence[Variable]) -> list[Row]:
    """Variables that a reader could not tell apart share a row."""
    groups: dict[tuple[str, str, str], list[Variable]] = {}
    for one in variables:
        groups.setdefault((one.name, shape(one), one.domain.text), []).append(one)
    return [Row(alike[0], key[1], _limit(entry, alike)) for key, alike in groups.items()]


def sizes(entry: Judged) -> dict[str, str]:
    """What each size of the inputs and outputs counts."""
    names = sizes_of([*entry.inputs, *entry.outputs])
    # A size that only an answer fixes, such as `nodes`, is named for what it counts.
    lengths = {axis.name for one in entry.outputs for axis in one.shape if axis.is_Symbol}
    names += sorted(lengths - {*names, *(one.name for one in entry.inputs)})
    return {name: EXTENTS[name].noun if name in EXTENTS else name for name in names}


COSTS = {
    "time": "that of solving the problem",
    "space": "all that a fit holds at once: the training data, its working arrays and the answer",
    "prediction": "the time for one query afterwards",
    "parameters": "the count of numbers in the answer, roughly",
}


def cost_terms(cost: Cost) -> dict[str, Expr]:
    return {name: sympify(getattr(cost, name), strict=True) for name in COSTS}


def costs(cost: Cost, style: printing.Style = printing.TEXT) -> dict[str, str]:
    """As text or LaTeX. The parameters are a count, and the others are orders of growth."""
    terms = cost_terms(cost).items()
    texts = {name: printing.equations(term, style)[0].text for name, term in terms}
    return {
        name: re.sub(r"\bln\b", "log", text if name == "parameters" else f"O({text})")
        for name, text in texts.items()
    }
