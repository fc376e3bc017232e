"""Reads printed formulas back, in floats, as a person would. It shares no code with the printer."""

import math
import re
import unicodedata
from functools import cache
from xml.etree import ElementTree

import numpy as np

_SIGNS = {"−": "-", "\u2062": "*", "⋅": "*", "≤": "<=", "≥": ">=", "≠": "!=", "=": "=="}
_FENCES = {"(": "(", "[": "(", "|": "abs(", "⌊": "floor("}


def _word(text):
    if text.isascii():
        return text
    letter = unicodedata.name(text).replace(" SYMBOL", "").split()[-1].lower()
    return letter.title() if text.isupper() else letter


def _is_fenced(element):
    return element.tag == "mrow" and len(element) == 3 and element[0].text in _FENCES


def _flat(elements):
    """A row that has no brackets cannot be seen, so it groups nothing."""
    for one in elements:
        is_hidden = one.tag == "mpadded" or (one.tag == "mrow" and not _is_fenced(one))
        if is_hidden:
            yield from _flat(one)
        elif one.tag != "mspace":
            yield one


def _row(elements):
    items, out = list(_flat(elements)), []
    while items:
        item = items.pop(0)
        if item.tag == "munder":  # it takes in all up to the next sign between terms
            stops = [
                at for at, one in enumerate(items) if one.tag == "mo" and one.text in "+−,<>≤≥=≠"
            ]
            body = items[: stops[0] if stops else None]
            del items[: len(body)]
            name = {"∑": "sum", "∏": "product"}.get(item[0].text, item[0].text)
            out.append(f"{name}({_row(body)} for {_row([item[1]])})")
        elif item.text == "{":
            rows = [
                (_row(value), *map(_row, ([test[1]], [test[3]]))) for value, test in items.pop(0)
            ]
            out.append(f"by {rows[0][1]} {{{'; '.join(f'{name}: {x}' for x, _, name in rows)}}}")
        elif item.text != "𝟏":
            out.append(_item(item))
    return "".join(out)


def _item(item):
    if item.tag == "mo":
        sign = _SIGNS.get(item.text, item.text)
        return {"*": "*", ",": ", "}.get(sign, f" {sign} ")
    if item.tag in ("mi", "mn"):
        return _word(item.text)
    if item.tag == "mrow":
        return f"{_FENCES[item[0].text]}{_row([item[1]])})"
    base, *scripts = (_row([one]) for one in item)
    if item.tag == "msqrt":
        return f"sqrt({base})"
    if item.tag == "mfrac":
        return f"(({base})/({scripts[0]}))"
    if base == "log":
        return base + scripts[0]
    if "sub" in item.tag:
        name = f"{base}_{scripts[0]}"  # only in these is the subscript part of the name
        base = name if name in ("S_W", "beta_1", "beta_2") else f"{base}[{scripts[0]}]"
        base = re.sub(r"^\((\w+)\)\[", r"\1[", base)
    if "sup" not in item.tag:
        return base
    if "′" in scripts[-1]:
        return base + "'" * scripts[-1].count("′")
    return f"inverse({base})" if scripts[-1] == " - 1" else f"{base}**({scripts[-1]})"


def mathml_as_text(mathml):
    return _row([ElementTree.fromstring(mathml)]).replace(" == ", " = ", 1)


def _split(text, separator):
    depth, pieces, start = 0, [], 0
    for at, character in enumerate(text):
        depth += (character in "([{") - (character in ")]}")
        if depth == 0 and text.startswith(separator, at):
            pieces.append(text[start:at])
            start = at + len(separator)
    return [*pieces, text[start:]]


def _python(text):
    """Rewrites each bracket, from the inside out."""
    out, depth, start = "", 0, 0
    for at, character in enumerate(text):
        if depth == 0 and character not in "([{":
            out += character
        elif character in "([{" and (depth := depth + 1) == 1:
            start = at
        elif character in ")]}" and (depth := depth - 1) == 0:
            inner = text[start + 1 : at]
            if character == "}":
                out, _, word = out.rpartition("by ")
                rows = (row.split(": ", 1) for row in _split(inner, "; "))
                out += (
                    "("
                    + "".join(f"{_python(x)} if {word}== {name!r} else " for name, x in rows)
                    + "None)"
                )
                continue
            body, *loops = _split(inner, " for ")
            inner = _python(body)
            for loop in _split(loops[0], ", ") if loops else ():
                index, bound = loop.split(" < ", 1)
                inner += f" for {index} in range(int({_python(bound)}))"
            out += text[start] + inner + character
    return out


@cache
def _compiled(line):
    left, right = line.replace("'", "_").split(" = ", 1)
    name, _, indices = left.rstrip("]").partition("[")
    code = _python(right)
    return name, bool(indices), compile(f"lambda {indices}: {code}", "<formula>", "eval")


class _Defined:
    def __init__(self, function):
        self.element = cache(function)

    def __getitem__(self, indices):
        return self.element(*(indices if isinstance(indices, tuple) else (indices,)))


class _Given:
    """Beyond its ends it holds 0, which an indicator then multiplies."""

    def __init__(self, array):
        self.array = array

    def __getitem__(self, indices):
        indices = indices if isinstance(indices, tuple) else (indices,)
        if not all(0 <= at < end for at, end in zip(indices, self.array.shape, strict=False)):
            return 0
        part = self.array[indices]
        return _Given(part) if part.ndim else part.item()


def read(lines, values, at):
    """One element of `value`. The first line defines it, and the rest its names."""

    def square(matrix):
        if isinstance(matrix, _Given):
            return matrix.array
        size = next(values[name] for name in ("S", "d" if "X" in values else "n") if name in values)
        return np.array([[matrix[a, b] for b in range(size)] for a in range(size)], dtype=float)

    def ln(x):
        return math.log(x) if x else -1e300  # so that 0·ln 0 is 0

    names = {name: getattr(math, name) for name in ("exp", "sqrt", "floor", "tanh", "pi", "log10")}
    names |= {
        "ln": ln,
        "log2": lambda x: ln(x) / math.log(2),
        "product": math.prod,
        "between": lambda low, high: min(max(0, low), high),
        "det": lambda matrix: np.linalg.det(square(matrix)),
        "inverse": cache(lambda matrix: _Given(np.linalg.inv(square(matrix)))),
    }
    names |= {k: _Given(v) if isinstance(v, np.ndarray) else v for k, v in values.items()}
    scalars = {}

    class Scope(dict):
        def __missing__(self, name):
            self[name] = scalars[name]()
            return self[name]

    scope = Scope(names)
    for line in lines:
        name, is_array, code = _compiled(line)
        scope.pop(name, None)
        if is_array:
            scope[name] = _Defined(eval(code, scope))
        else:
            scalars[name] = eval(code, scope)
    return float(scope["value"][*at] if at else scope["value"])
