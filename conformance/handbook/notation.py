"""Every sign and symbol that the entries use, for the notation page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import sympy
from sympy import Expr

from mlcanon.conformance.handbook.families import Entry, Family
from mlcanon.spec import Formula, Law, Problem, printing
from mlcanon.spec.catalogue import describe
from mlcanon.spec.language import nodes
from mlcanon.spec.language.rewrite import free, parts
from mlcanon.spec.language.symbols import array, i, j, n, scalar

_x, _A, _a, _b = array("x"), array("A"), scalar("a"), scalar("b")
_matrix = nodes.Each(_A[i, j], i < n, j < n)

SIGNS: dict[type, tuple[Expr, str]] = {
    sympy.Indexed: (_A[i, j], "An element. Indices start at 0, and the first is the row."),
    sympy.Sum: (
        nodes.Sum(_x[i], i < n),
        "The sum over i = 0 … n − 1. It takes in all on its right, up to the next + or −.",
    ),
    sympy.Product: (nodes.Product(_x[i], i < n), "The product over the range."),
    nodes.MaxOver: (nodes.MaxOver(_x[i], i < n), "The greatest value over the range."),
    nodes.MinOver: (nodes.MinOver(_x[i], i < n), "The least value over the range."),
    nodes.ArgMax: (
        nodes.ArgMax(_x[i], i < n),
        "An index with the greatest value; with arg min, the least. Any tied one is right.",
    ),
    nodes.Each: (
        nodes.Each(_x[i] ** 2, i < n),
        "An array, given by its element, as a formula's LaTeX gives it.",
    ),
    nodes.Indicator: (
        nodes.Is(_a, _b),
        "1 where the relation holds, and else 0, even times a factor that is undefined there.",
    ),
    nodes.At: (nodes.Inverse(_matrix)[i, j], "An element of an array that is itself computed."),
    nodes.Inverse: (nodes.Inverse(_matrix), "The inverse of a square matrix."),
    nodes.Determinant: (nodes.Determinant(_matrix), "The determinant."),
    sympy.log: (sympy.log(_a), "The natural logarithm. Any other base is written out."),
    nodes.XLogY: (
        nodes.XLogY(_a, _b),
        "Where a is a probability, as in an entropy, this is 0 at a = 0.",
    ),
    sympy.exp: (sympy.exp(_a), "e to the power a."),
    sympy.tanh: (sympy.tanh(_a), "The hyperbolic tangent."),
    sympy.Abs: (nodes.Abs(_a), "The absolute value."),
    sympy.floor: (sympy.floor(_a), "The greatest whole number that is at most a."),
    sympy.Max: (nodes.Max(_a, _b), "The greater of the two."),
    sympy.Min: (nodes.Min(_a, _b), "The lesser of the two."),
    nodes.Sign: (nodes.Sign(_a), "−1 or +1. At 0 both are right."),
    nodes.Between: (
        nodes.Between(_a, _b),
        "Every value from a to b is right, as for a derivative at a kink.",
    ),
    nodes.Cases: (nodes.Cases(scalar("kind"), one=_a, other=_b), "The row that an input names."),
    nodes.Named: (
        nodes.Named("Z", _a),
        "A letter that is no input is defined below its formula, after “where”.",
    ),
}


@dataclass(frozen=True)
class Symbol:
    name: str
    meaning: str
    forms: list[str]
    """Each shape and domain that it has somewhere in its family."""
    user: str
    """The id of the first entry that has it."""


def expressions(entry: Entry) -> list[Expr]:
    """All that its page typesets."""
    if isinstance(entry, Formula):
        names = [*entry.conventions, *entry.mistakes]
        return [entry.value, *(entry.variant(name).settings["value"] for name in names)]
    return list(describe.cost_terms(entry.cost).values()) if isinstance(entry, Problem) else []


def _entries(families: Iterable[Family]) -> Iterator[Entry]:
    return (entry for family in families for entry in family.entries)


def signs(families: Iterable[Family]) -> list[tuple[Expr, str, str]]:
    """Those in use, each with its meaning and the id of an entry that has it."""
    used = [
        (place, one, entry.id)
        for entry in _entries(families)
        for place, one in enumerate(expressions(entry))
    ]
    used.sort(key=lambda use: use[0] > 0)  # a formula is a better example than its mistake
    found = []
    for sample, meaning in SIGNS.values():
        kinds = [kind for kind in SIGNS if parts(sample, kind)]
        if id := next((id for _, one, id in used if all(parts(one, x) for x in kinds)), None):
            found.append((sample, meaning, id))
    return found


def sizes(families: Iterable[Family]) -> list[tuple[str, str, list[Family]]]:
    """Each with what it counts, and the families that have it."""
    users: dict[tuple[str, str], dict[str, Family]] = defaultdict(dict)
    for family in families:
        for entry in family.entries:
            for size in () if isinstance(entry, Law) else describe.sizes(entry).items():
                users[size][family.id] = family
    ordered = sorted(users, key=lambda size: (len(size[0]) > 1, size[0].lower()))
    return [(*size, list(users[size].values())) for size in ordered]


def cost_sizes(problem: Problem) -> dict[str, str]:
    """What the letters in its costs count, where they are its own sizes."""
    used = {symbol.name for cost in expressions(problem) for symbol in free(cost)}
    return {
        name: noun
        for name, noun in describe.sizes(problem).items()
        if name in used and name != noun
    }


def variables(family: Family) -> list[Symbol]:
    """The inputs and outputs."""
    found: dict[str, Symbol] = {}
    for entry in family.entries:
        if not isinstance(entry, Law):
            outputs = entry.outputs if isinstance(entry, Problem) else ()
            for row in describe.rows(entry, [*entry.inputs, *outputs]):
                one = found.setdefault(
                    row.name, Symbol(row.name, family.meaning(row.name), [], entry.id)
                )
                # Where the family gives it no meaning, its domain must do.
                form = (one.meaning and row.shape) or "; ".join(
                    filter(None, (row.shape, row.domain))
                )
                one.forms.extend([form] * (form not in one.forms))
    return list(found.values())


def definitions(family: Family) -> dict[str, str]:
    """The symbols that its formulas name, as MathML, each with the first id that has it."""
    found: dict[str, str] = {}
    for entry in family.entries:
        if isinstance(entry, Formula):
            for one in printing.equations(entry.value, printing.MATHML, "value")[1:]:
                found.setdefault(one.text, entry.id)
    return found
