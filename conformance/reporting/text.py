"""Writing to a terminal or a pipe. Nothing written is read as markup or as a control code."""

import sys
import textwrap
import unicodedata
from typing import TextIO

from rich.console import Console
from rich.text import Text


def printable(text: str) -> str:
    """Spells out what a terminal would hide or obey, and so all that XML 1.0 forbids."""

    def is_hidden(c: str) -> bool:
        return unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl", "Zp") or c in "\ufffe\uffff"

    return "".join(ascii(c)[1:-1] if c != "\n" and is_hidden(c) else c for c in text)


class Page:
    def __init__(self, *, stderr: bool = False, plain: TextIO | None = None) -> None:
        """With `plain`, the text goes there unstyled, whatever the environment asks for."""
        if plain is not None:
            self.console = Console(
                file=plain, soft_wrap=True, force_terminal=False, force_jupyter=False
            )
            return
        stream = sys.stderr if stderr else sys.stdout
        if hasattr(stream, "reconfigure"):  # the locale may have no α or ≤
            stream.reconfigure(errors="backslashreplace")
        self.console = Console(stderr=stderr, soft_wrap=True, highlight=False)

    def line(self, *parts: str | tuple[str, str]) -> None:
        """Each part is text, or text and its style."""
        pairs = [(part, "") if isinstance(part, str) else part for part in parts]
        self.console.print(Text.assemble(*((printable(text), style) for text, style in pairs)))

    def prose(self, text: str, indent: str = "", lead: str = "", style: str = "") -> None:
        """Wrapped to a terminal's width. In a pipe a sentence stays on one line, for grep."""
        width = min(self.console.width, 100) if self.console.is_terminal else sys.maxsize
        first, rest = indent + lead, indent + " " * len(lead)
        for paragraph in text.splitlines():
            self.line(
                (
                    textwrap.fill(paragraph, width, initial_indent=first, subsequent_indent=rest),
                    style,
                )
            )
            first = rest
