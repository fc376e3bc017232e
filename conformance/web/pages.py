"""Templates, and the style and script that every page has."""

from pathlib import Path

import jinja2
from markupsafe import Markup

from mlcanon.conformance.web import font, maths

ASSETS = Path(__file__).with_name("assets")


def environment(templates: Path) -> jinja2.Environment:
    """Everything is escaped, in a template of any name, and an unknown name is an error."""
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader([templates, ASSETS]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.filters.update(maths=maths.inline, equation=maths.equation, claim=maths.claim)
    return made


def stylesheet(font_url: str | None) -> Markup:
    """The shared rules. A page without mathematics needs no font."""
    face = f'@font-face {{ font-family: "{font.FAMILY}"; src: url("{font_url}"); }}\n'
    rules = (ASSETS / "style.css").read_text(encoding="utf-8")
    return Markup(face + rules if font_url else rules)


def theme_script() -> Markup:
    """Belongs in the head, so that the chosen theme holds from the first paint."""
    return Markup((ASSETS / "theme.js").read_text(encoding="utf-8"))
