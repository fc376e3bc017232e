"""Values, prose and calls as a page shows them."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np
from markupsafe import Markup, escape

from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.handbook.values import Example, value_of
from mlcanon.spec import Formula, Problem, entries, printing
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.catalogue.typeset import Typeset, task_of
from mlcanon.spec.language.nodes import Named
from mlcanon.spec.language.rewrite import parts
from mlcanon.spec.language.symbols import m
from mlcanon.spec.language.variables import applicable
from mlcanon.spec.printing import MATHML, Equation

DIGITS, _EXACT_DIGITS = 4, 7
_CODE_WIDTH = 72
# The outputs that the reference computes only under a flag of their name.
_COSTLY = ("leave_one_out",)


@cache
def _mentions() -> re.Pattern[str]:
    return re.compile(rf"`([^`]+)`|\b({'|'.join(map(re.escape, entries))})\b")


def prose(text: str) -> Markup:
    """Backquotes mark code, and an id is a link."""

    def marked(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        code = f"<code>{name}</code>"
        return f'<a href="{name}.html">{code}</a>' if name in entries else code

    return Markup(_mentions().sub(marked, str(escape(text))))


def symbol(name: str) -> Markup:
    return Markup(f"<math>{MATHML.name(name)}</math>")


def letter(name: str) -> Markup:
    """The symbol of a name, where it does not look like the name."""
    return symbol(name) if f">{name}<" not in MATHML.name(name) else Markup()


def sentence(phrase: str) -> str:
    return phrase and f"{phrase[0].upper()}{phrase[1:]}."


def anchor(name: str) -> str:
    return re.sub(r"\W+", "-", name.lower()).strip("-")


def _number(value: float) -> str:
    """In full where that is short, as every input is."""
    if np.isnan(value):
        return "<mn>NaN</mn>"
    if np.isinf(value):
        return f"<mn>{'−' * (value < 0)}∞</mn>"
    count = _EXACT_DIGITS if float(f"{value:.{_EXACT_DIGITS}g}") == value else DIGITS
    digits, _, power = f"{value + 0.0:.{count}g}".replace("-", "−").partition("e")
    exponent = power and re.sub(r"^\+?(−?)0*", r"\1", power)
    scale = exponent and f"<mo>×</mo><msup><mn>10</mn><mn>{exponent}</mn></msup>"
    return f"<mn>{digits}</mn>{scale}"


def _matrix(array: np.ndarray) -> str:
    if array.ndim == 0:
        return _number(float(array))
    if array.ndim == 1:
        return MATHML.fenced('<mo rspace="0.4em">,</mo>'.join(map(_number, array.tolist())), "[]")
    rows = ("".join(f"<mtd>{_number(one)}</mtd>" for one in row) for row in array.tolist())
    table = "".join(f"<mtr>{row}</mtr>" for row in rows)
    return MATHML.fenced(f'<mtable class="numbers">{table}</mtable>', "[]")


def _slices(array: np.ndarray) -> Iterator[tuple[list[str], np.ndarray]]:
    """An array as matrices, each with its place. Square ones are kept whole, and else images."""
    if array.ndim <= 2:
        yield [], array
        return
    is_stack = array.ndim == 3 and array.shape[1] == array.shape[2] > 1
    for place in np.ndindex(array.shape[:1] if is_stack else array.shape[2:]):
        fixed, dots = [MATHML.number(one) for one in place], ["<mn>:</mn>"] * 2
        yield (fixed + dots, array[place]) if is_stack else (dots + fixed, array[:, :, *place])


def assignment(name: str, value: object) -> Markup:
    """`name = value`, as several equations where the value is no single matrix."""
    if isinstance(value, str):
        sides = [(MATHML.name(name), MATHML.name(value))]
    else:
        members = enumerate(value) if isinstance(value, list) else [(None, value)]
        sides = [
            (MATHML.scripts(MATHML.name(name), MATHML.listed([*own, *place]), ""), _matrix(piece))
            for number, member in members
            for own in [[] if number is None else [MATHML.number(number)]]
            for place, piece in _slices(np.asarray(member))
        ]
    return Markup("".join(f"<math>{left}<mo>=</mo>{right}</math>" for left, right in sides))


def _rounded(array: np.ndarray) -> np.ndarray:
    noise = 10.0 ** -(DIGITS + 1) * np.abs(array).max(initial=1.0, where=np.isfinite(array))
    kept = [float(f"{one:.{DIGITS}g}") * (abs(one) > noise) for one in array.ravel().tolist()]
    return np.reshape(kept, array.shape)


def shaped(entry: Judged, outputs: Mapping[str, np.ndarray], case: Case) -> dict[str, object]:
    """An output that is a list of arrays comes flat, and is cut up again."""
    if isinstance(entry, Problem):  # known only to a tolerance, so the last digits are noise
        outputs = {name: _rounded(value) for name, value in outputs.items()}
    known = {output.name: output for output in entry.outputs}
    return {name: known[name].shaped(value, case.values) for name, value in outputs.items()}


def given(entry: Judged, case: Case) -> dict[str, object]:
    """The inputs, without those that bear on nothing, as a linear kernel's degree."""
    idle = {one.name for one in entry.inputs if one.idle(case.values)}
    return {name: value for name, value in case.inputs.items() if name not in idle}


def open_outputs(entry: Problem, worked: Example) -> list[str]:
    names = (one.name for one in applicable(entry.outputs, worked.case.values))
    return [name for name in names if name not in worked.outputs]


def steps(entry: Formula, worked: Example) -> dict[str, np.ndarray]:
    """The values that the formula names, each after those that it needs."""
    named = [one.named for one in printing.equations(entry.written(), MATHML, "value") if one.named]
    named.sort(key=lambda one: len(parts(one, Named)))
    found = {one.args[0].name: value_of(one, worked.case.values) for one in named}
    return {name: value for name, value in found.items() if value is not None}


def definitions(entry: Problem, stated: Typeset) -> tuple[list[Equation], list[Equation]]:
    """Those that go under the task, and those that only the conditions need.

    One that depends on a counter does not say what it defines, and goes with the task's loops.
    """
    statement = entry.statement()
    forms = (statement.written(form) for _, form, _ in task_of(statement))
    named = {one for form in forms for one in parts(form, Named)}
    early = [one for one in stated.definitions if stated.task and one.named in (None, *named)]
    return early, [one for one in stated.definitions if one not in early]


def order(cost: str) -> Markup:
    """A cost, from its plain text. It is set letter by letter, since MathML cannot wrap."""
    text = re.sub(r"\*\*(\w+)", r"<sup>\1</sup>", str(escape(cost)))
    text = re.sub(r"(\b[A-Za-z]|</sup>)\*(?=[A-Za-z]\b|\(|log\()", "\\1\u202f", text)
    text = re.sub(r"log\((\w+)\)", "log\xa0\\1", text).replace("*", "\xa0⋅ ")
    letters = re.sub(r"\b[A-Za-z]\b", lambda match: symbol(match[0]), text)
    return Markup(f'<span class="order">{letters}</span>')


def literal(value: object) -> str:
    if isinstance(value, bool):
        return str(value)
    return re.sub(r"\.0\b", "", json.dumps(value, default=np.ndarray.tolist))


def _called(function: str, arguments: Mapping[str, object]) -> str:
    pairs = [f"{name}={literal(value)}" for name, value in arguments.items()]
    line = f"{function}({', '.join(pairs)})"
    return (
        line
        if len(line) <= _CODE_WIDTH
        else "".join([f"{function}(\n", *(f"    {pair},\n" for pair in pairs), ")"])
    )


def call(entry: Formula | Problem, worked: Example) -> str:
    """Python that computes the example with the reference."""
    inputs = given(entry, worked.case)
    lines = [f"from mlcanon.reference import {entry.id.partition('.')[0]}", ""]
    if isinstance(entry, Formula):
        return "\n".join([*lines, _called(f"value = {entry.id}", inputs), "print(value)"])
    # A fit takes no query: an output with a row for each query is a method.
    query = inputs.pop("query", None)
    outputs = applicable(entry.outputs, worked.case.values)
    flags = {one.name: True for one in outputs if one.name in _COSTLY}
    lines.append(_called(f"result = {entry.id}", inputs | flags))
    lines += [] if query is None else [f"query = {literal(query)}"]
    for output in outputs:
        lines.append(f"print(result.{output.name}{'(query)' * (m in output.shape)})")
    return "\n".join(lines)
