"""Writing to a terminal or a pipe. Nothing written is read as markup or as a control code."""

import sys
import textwrap
import unicodedata

from rich.console import Console
from rich.text import Text


def printable(text: str) -> str:
    hidden = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(
        ascii(c)[1:-1] if c != "\n" and unicodedata.category(c) in hidden else c for c in text
    )


class Page:
    def __init__(self, *, stderr: bool = False) -> None:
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
