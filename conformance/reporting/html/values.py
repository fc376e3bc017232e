"""A finding's numbers, exact and laid out for reading."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile

from mlcanon.conformance.judging.results import Finding, Json
from mlcanon.conformance.reporting.phrases import literal, offset_prefix, sizes
from mlcanon.conformance.reporting.text import printable

Parts = list[tuple[str, bool]]
"""Pieces of a text, and whether each is marked."""

# Room for a table of some 500 numbers with 17 digits each.
LONGEST_TEXT = 12_000
_ONE_LINE = 44
# Below any allowance, so a difference this small is never what a finding is about.
_ROUNDING = 1e-13
_NUMBER = re.compile(r'(-?\d+(?:\.\d+)?(?:e[-+]\d+)?|"NaN"|"-?Infinity")')


def visible(text: str, longest: int = LONGEST_TEXT) -> str:
    """With hidden characters spelled out, and cut where it is too long to read."""
    more = len(text) - longest
    return printable(text[:longest]) + (f"… ({more:,} more characters)" if more > 0 else "")


def _laid_out(value: Json, less: float = 0, indent: int = 1) -> str:
    """A table has a line for each row, unless it is short or a single column."""
    flat, gap = literal(value, less), ",\n" + " " * indent
    if len(flat) <= _ONE_LINE or isinstance(value, str) or indent > 4:
        return flat
    if isinstance(value, Mapping):
        return "{" + gap.join(f'"{key}": {literal(item)}' for key, item in value.items()) + "}"
    if isinstance(value, Sequence) and any(isinstance(one, list) and one[1:] for one in value):
        return "[" + gap.join(_laid_out(row, less, indent + 1) for row in value) + "]"
    return flat


def inputs(finding: Finding) -> dict[str, str]:
    texts = {"sizes": sizes(finding)} if finding.recipe else {}
    for name, value in finding.input.items():
        shift = finding.offsets.get(name, 0)
        text = _laid_out(value, shift)
        texts[name] = offset_prefix(shift, "\n" if "\n" in text else " ") + text
    return texts


def _shared(number: str, other: str) -> int:
    """How many leading characters agree. None do unless the digits stand for the same powers."""

    def places(text: str) -> tuple[int, str]:
        digits, _, exponent = text.partition("e")
        return len(digits.partition(".")[0]), exponent

    if places(number) != places(other):
        return 0
    pairs = zip(number, other, strict=False)
    common = "".join(a for a, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    if not re.search("[1-9]", common):
        return 0
    return len(common) - (common == number)  # of 0.5 beside 0.51, the last digit is marked


def _agree(number: str, other: str) -> bool:
    return math.isclose(float(number.strip('"')), float(other.strip('"')), rel_tol=_ROUNDING)


def _marked(text: str, other: str) -> Parts:
    ours, theirs = _NUMBER.split(text), _NUMBER.split(other)
    alike = ["".join("".join(one[::2]).split()) for one in (ours, theirs)]
    if len(text) > LONGEST_TEXT or len(ours) != len(theirs) or alike[0] != alike[1]:
        return [(text, False)]
    parts: Parts = []
    for place, (piece, twin) in enumerate(zip(ours, theirs, strict=True)):
        if place % 2 == 0 or _agree(piece, twin):
            parts.append((piece, False))
        else:
            cut = _shared(piece, twin)
            parts += [(piece[:cut], False), (piece[cut:], True)]
    return parts


def answers(finding: Finding) -> dict[str, Parts]:
    """`got` and `expected` where there are any, with the digits in which they differ marked."""
    given = {"got": finding.got, "expected": finding.expected}
    texts = {name: _laid_out(value) for name, value in given.items() if value is not None}
    others = reversed(texts.values())
    return {name: _marked(texts[name], other) for name, other in zip(texts, others, strict=True)}
