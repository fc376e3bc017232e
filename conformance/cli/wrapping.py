"""Breaks prose and formulas into lines."""

import re
import textwrap
from collections.abc import Iterator

_STEP = "    "
# Where a formula may break, the best places first. Each matches what comes before the break.
_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r"; ",
        r" (?=for )",
        r", ",
        r" (?=[-+] )",
        r"(?<=[^*])(?=/|\*[^*])",
    )
]


def wrapped(text: str, width: int, first: str = "", rest: str = "") -> list[str]:
    """Only at spaces, so that a name, a number or a LaTeX command stays whole."""
    return textwrap.wrap(
        text,
        width,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _outermost(text: str) -> str:
    """The text with all that is inside brackets blanked out."""
    depth, kept = 0, []
    for character in text:
        depth -= character in ")]}"
        kept.append(character if depth == 0 else "#")
        depth += character in "([{"
    return "".join(kept)


def _pieces(text: str, outer: str) -> list[str]:
    """The text, cut at each of its loosest joints."""
    found = ([match.end() for match in pattern.finditer(outer)] for pattern in _BREAKS)
    places = next(filter(None, found), [])
    return [text[a:b] for a, b in zip([0, *places], [*places, None], strict=True)]


def folded(text: str, width: int, indent: str = "") -> Iterator[str]:
    """A formula, laid out as code is: at its loosest joints, or inside its widest bracket."""
    outer = _outermost(text)
    pieces = _pieces(text, outer)
    brackets = re.finditer(r"(?<=[(\[{])#+", outer)
    start, end = max((one.span() for one in brackets), key=lambda x: x[1] - x[0], default=(0, 0))
    room = width - len(indent)
    hanging = indent + _STEP * bool(re.search(" = | <- |: |^for ", outer))
    must_open = end - start > room - 2 * len(_STEP) and max(start, len(text) - end) <= room
    if len(text) <= room or (len(pieces) == 1 and not end):
        yield indent + text
    elif len(pieces) == 1 or (must_open and not re.search("; | for ", outer)):
        yield indent + text[:start]
        yield from folded(text[start:end], width, indent + _STEP)
        yield indent + text[end:]
    else:
        has_cases = "; " in outer  # each gets a line of its own
        line, lead = pieces[0], indent
        for piece in pieces[1:]:
            if has_cases or len((lead + line + piece).rstrip()) > width:
                yield from folded(line.rstrip(), width, lead)
                line, lead = "", indent if has_cases else hanging
            line += piece
        yield from folded(line.rstrip(), width, lead)
