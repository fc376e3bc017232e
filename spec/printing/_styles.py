"""How plain text, LaTeX and MathML spell each part of an expression."""

import html
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega ell"
)
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλμνξπρστυϕχψωΓΔΘΛΞΠΣΦΨΩℓ", strict=True))
_FENCES = {"abs": "||", "floor": "⌊⌋"}


def letters(name: str) -> tuple[str, str] | None:
    """A name's one letter and its own subscript, as in S_W. None for a word."""
    match = re.fullmatch(r"([A-Za-z]+)(?:_([A-Za-z0-9]))?", name)
    return (
        (match[1], match[2] or "") if match and (len(match[1]) == 1 or match[1] in GREEK) else None
    )


class Style(ABC):
    """The arguments are spelled already, but for names and for the keys of `operator`."""

    flat: ClassVar[bool] = False
    """Everything is on one line, so a sum has brackets of its own and a fraction needs them."""
    _SIGNS: ClassVar[dict[str, str]]

    @abstractmethod
    def name(self, name: str, primes: int = 0) -> str: ...
    @abstractmethod
    def words(self, text: str) -> str:
        """With room on both sides."""

    @abstractmethod
    def fenced(self, content: str, fences: str = "()") -> str: ...
    @abstractmethod
    def scripts(self, base: str, indices: str, exponent: str) -> str: ...
    @abstractmethod
    def fraction(self, over: str, under: str) -> str: ...
    @abstractmethod
    def call(self, function: str, arguments: str, base: str = "") -> str: ...
    @abstractmethod
    def fold(self, function: str, ranges: Sequence[str], body: str) -> str: ...
    @abstractmethod
    def cases(self, word: str, rows: Sequence[tuple[str, str]]) -> str: ...
    @abstractmethod
    def indicator(self, relation: str) -> str: ...

    def operator(self, key: str) -> str:
        """+, -, a comparison as Python writes it, =, a comma, negate, times, dot or d for ∂.

        Between claims and in steps also implies, parallel and becomes.
        """
        return self._SIGNS.get(key, f" {key} ")

    def number(self, value: int) -> str:
        return str(value)

    def row(self, *parts: str) -> str:
        return "".join(parts)

    def listed(self, parts: Sequence[str]) -> str:
        return self.row(self.operator(",").join(parts)) if parts else ""

    def array(self, element: str, ranges: str) -> str:
        return self.scripts(self.fenced(element, "[]"), ranges, "")


class _Text(Style):
    flat = True
    _SIGNS: ClassVar = {
        **{",": ", ", "negate": "-", "times": "*", "dot": "*", "d": "∂"},
        **{"implies": " implies ", "parallel": " is parallel to ", "becomes": " <- "},
    }

    def name(self, name: str, primes: int = 0) -> str:
        return name + "'" * primes

    def words(self, text: str) -> str:
        return f" {text} "

    def fenced(self, content: str, fences: str = "()") -> str:
        return fences[0] + content + fences[1]

    def scripts(self, base: str, indices: str, exponent: str) -> str:
        return base + (indices and f"[{indices}]") + (exponent and f"**{exponent}")

    def fraction(self, over: str, under: str) -> str:
        return f"{over}/{under}"

    def call(self, function: str, arguments: str, base: str = "") -> str:
        return f"{function}{base}({arguments})"

    def fold(self, function: str, ranges: Sequence[str], body: str) -> str:
        return f"{function}({body} for {self.listed(ranges)})"

    def array(self, element: str, ranges: str) -> str:
        return f"[{element} for {ranges}]"

    def cases(self, word: str, rows: Sequence[tuple[str, str]]) -> str:
        return f"by {word} {{{'; '.join(f'{name}: {value}' for name, value in rows)}}}"

    def indicator(self, relation: str) -> str:
        return f"({relation})"


class _Latex(Style):
    _SIGNS: ClassVar = {
        **{",": ", ", "negate": "-", "times": " ", "dot": r" \cdot ", "==": " = "},
        **{"!=": r" \ne ", "<=": r" \le ", ">=": r" \ge ", "d": r"\partial "},
        **{"implies": r" \implies ", "parallel": r" \parallel ", "becomes": r" \gets "},
    }
    _BUILT_IN = ("exp", "ln", "log", "tanh", "det", "max", "min")

    def name(self, name: str, primes: int = 0) -> str:
        if (parts := letters(name)) is None:
            spelled = r"\mathrm{" + name.replace("_", r"\_") + "}"
        else:
            letter = parts[0].replace("epsilon", "varepsilon")
            spelled = "\\" * (len(letter) > 1) + letter + (parts[1] and f"_{parts[1]}")
        return spelled + "'" * primes

    def words(self, text: str) -> str:
        return rf" \;\text{{ {text} }}\; "

    def fenced(self, content: str, fences: str = "()") -> str:
        left, right = ({"⌊": r"\lfloor ", "⌋": r"\rfloor "}.get(one, one) for one in fences)
        if re.search(r"\\(frac|sum|prod|begin|sqrt)|(max|min)}?_", content):
            left, right = rf"\left{left}", rf"\right{right}"
        return left + content + right

    def scripts(self, base: str, indices: str, exponent: str) -> str:
        group = f"{{{base}}}" if re.search(r"('|_.)$", base) else base
        return group + (indices and f"_{{{indices}}}") + (exponent and f"^{{{exponent}}}")

    def fraction(self, over: str, under: str) -> str:
        return rf"\frac{{{over}}}{{{under}}}"

    def call(self, function: str, arguments: str, base: str = "") -> str:
        if function == "sqrt":
            return rf"\sqrt{{{arguments}}}"
        if function in _FENCES:
            return self.fenced(arguments, _FENCES[function])
        name = function.replace("_", r"\_")
        head = rf"\{name}" if name in self._BUILT_IN else rf"\operatorname{{{name}}}"
        return head + (base and f"_{{{base}}}") + self.fenced(arguments)

    def fold(self, function: str, ranges: Sequence[str], body: str) -> str:
        if function in ("sum", "product"):
            sign = r"\sum" if function == "sum" else r"\prod"
            return " ".join([*(f"{sign}_{{{one}}}" for one in ranges), body])
        head = rf"\operatorname*{{arg\,{function[3:]}}}" if function[3:] else rf"\{function}"
        return f"{head}_{{{self.listed(ranges)}}} {body}"

    def cases(self, word: str, rows: Sequence[tuple[str, str]]) -> str:
        lines = (rf"{value} & \text{{if }} {word} = {name}" for name, value in rows)
        return r"\begin{cases} " + r" \\ ".join(lines) + r" \end{cases}"

    def indicator(self, relation: str) -> str:
        return r"\mathbf{1}" + self.fenced(relation, "[]")


class _MathML(Style):
    """Only what MathML Core has. Every method returns one element."""

    _SIGNS: ClassVar = {
        "negate": '<mo form="prefix">−</mo>',
        "d": '<mo lspace="0" rspace="0.06em">∂</mo>',
        "times": '<mo lspace="0.14em" rspace="0">\u2062</mo>',
        "dot": '<mo lspace="0.18em" rspace="0.18em">⋅</mo>',
    }
    _MARKS: ClassVar = {
        **{"-": "−", "==": "=", "!=": "≠", "<=": "≤", ">=": "≥"},
        **{"implies": "⟹", "parallel": "∥", "becomes": "←"},
    }

    def name(self, name: str, primes: int = 0) -> str:
        letter, own = letters(name) or (name, "")
        upright = ' mathvariant="normal"' * (letter in GREEK and letter[0].isupper())
        spelled = f"<mi{upright}>{html.escape(GREEK.get(letter, letter))}</mi>"
        marks = f'<mo lspace="0" rspace="0">{"′" * primes}</mo>' * (primes > 0)
        return self.scripts(spelled, own and f"<mi>{own}</mi>", marks)

    def number(self, value: int) -> str:
        return f"<mn>{value}</mn>"

    def operator(self, key: str) -> str:
        return self._SIGNS.get(key, f"<mo>{html.escape(self._MARKS.get(key, key))}</mo>")

    def words(self, text: str) -> str:
        return f"<mtext>\u2002{text}\u2002</mtext>"

    def row(self, *parts: str) -> str:
        return f"<mrow>{''.join(parts)}</mrow>"

    def fenced(self, content: str, fences: str = "()") -> str:
        short = ' stretchy="false"' * (not re.search("<m(frac|under|table)", content))
        left, right = (f'<mo lspace="0" rspace="0"{short}>{one}</mo>' for one in fences)
        return self.row(left, content, right)

    def scripts(self, base: str, indices: str, exponent: str) -> str:
        tag = "sub" * bool(indices) + "sup" * bool(exponent)
        # An index's operators are set close, as TeX sets them.
        both = (indices + exponent).replace("<mo>,", '<mo lspace="0" rspace="0.14em">,')
        both = both.replace("<mo>", '<mo lspace="0" rspace="0.04em">')
        if indices and re.fullmatch("<mi>[^<]*[gjpqyQβγζημξρϕχψ_][^<]*</mi>", base):
            base = f'<mpadded depth="0">{base}</mpadded>'  # or its index hangs below the others'
        return f"<m{tag}>{base}{both}</m{tag}>" if tag else base

    def fraction(self, over: str, under: str) -> str:
        return f"<mfrac>{over}{under}</mfrac>"

    def call(self, function: str, arguments: str, base: str = "") -> str:
        if function == "sqrt":
            return f"<msqrt>{arguments}</msqrt>"
        if function in _FENCES:
            return self.fenced(arguments, _FENCES[function])
        return self.row(self.scripts(f"<mi>{function}</mi>", base, ""), self.fenced(arguments))

    def fold(self, function: str, ranges: Sequence[str], body: str) -> str:
        sign = {"sum": "∑", "product": "∏"}.get(function)
        words = function.replace("arg", "arg\xa0")
        head = f"<mo>{sign}</mo>" if sign else f"<mi>{words}</mi>"
        unders = (
            one.replace("<mo>", '<mo lspace="0.06em" rspace="0.06em">')
            for one in (ranges if sign else [self.listed(ranges)])
        )
        space = "" if sign else '<mspace width="0.2em"></mspace>'
        return self.row(*(f"<munder>{head}{one}</munder>" for one in unders), space, body)

    def cases(self, word: str, rows: Sequence[tuple[str, str]]) -> str:
        lines = (
            f"<mtr><mtd>{value}</mtd><mtd><mtext>if\xa0</mtext>{word}<mo>=</mo>{name}</mtd></mtr>"
            for name, value in rows
        )
        return self.row("<mo>{</mo>", f'<mtable displaystyle="true">{"".join(lines)}</mtable>')

    def indicator(self, relation: str) -> str:
        return self.row("<mn>𝟏</mn>", self.fenced(relation, "[]"))


TEXT, LATEX, MATHML = _Text(), _Latex(), _MathML()
