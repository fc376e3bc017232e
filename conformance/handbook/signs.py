"""Every sign that the entries use, in their mathematics and in their words."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

import sympy
from sympy import Expr
from sympy.core.function import AppliedUndef

from mlcanon.conformance.handbook.families import Family
from mlcanon.spec import Formula, Problem, Relation
from mlcanon.spec.catalogue.registry import Entry
from mlcanon.spec.catalogue.typeset import task_of
from mlcanon.spec.language import nodes, statements
from mlcanon.spec.language.rewrite import parts
from mlcanon.spec.language.symbols import array, i, j, n, scalar

_x, _A, _a, _b = array("x"), array("A"), scalar("a"), scalar("b")
_vector, _matrix = nodes.Each(_x[i], i < n), nodes.Each(_A[i, j], i < n, j < n)
_square = (_a - _b) ** 2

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
    statements.Universal: (
        statements.ForAll(i < n, _x[i] > 0),
        "The claim holds for every index in the range.",
    ),
    sympy.And: (
        sympy.And(_a > 0, statements.Eq(_b, 1)),
        "Both hold, as do the lines of one condition. Two bounds on one value form a chain.",
    ),
    sympy.Implies: (
        sympy.Implies(_a > 0, _b > 0),
        "Where the left side holds, the right side must hold too.",
    ),
    statements.Becomes: (
        statements.Becomes("a", _a + _b),
        "A step: from here on, the name on the left has the value on the right.",
    ),
    statements.Parallel: (
        statements.Parallel("w", _vector),
        "The vector on the left is the one on the right, times any one factor but 0.",
    ),
    nodes.Least: (nodes.Least(_square, _a), "The least value that any a gives."),
    nodes.Greatest: (nodes.Greatest(-_square, _a), "The greatest value that any a gives."),
    nodes.Minimiser: (nodes.Minimiser(_square, _a), "Any a that gives the least value."),
    nodes.Eigenvalues: (
        nodes.Eigenvalues(_matrix),
        "Those of a symmetric matrix, the largest first.",
    ),
    AppliedUndef: (
        sympy.Function("tree")(scalar("X"), scalar("y")),
        "Each row's leaf, in a regression tree that is fitted to these inputs.",
    ),
    nodes.Derivative: (
        nodes.Derivative("derivative", 1, _b, _a),
        "The derivative of b by a, with the other variables fixed.",
    ),
    nodes.Applied: (
        nodes.Applied("tree.gini", 0, sympy.Tuple(scalar("p"), scalar("q"))),
        "The formula with this id, at the variables of the same names but for those in brackets.",
    ),
}

MARKS = {
    "‖": (
        "‖x‖",
        "The Euclidean length of a vector: the root of the sum of its squares. ‖x‖₁ is the "
        "sum of their absolute values.",
    ),
    "ᵀ": ("Xᵀ", "The transpose, whose rows are the columns of X. So xᵀy is the dot product."),
    "·": (
        "a·b",
        "A product. Of two vectors it is the dot product, the sum of their elements' products.",
    ),
    "Σ": (
        "Σx",
        "The sum over all rows, or over all that the term depends on. Alone or before a vector, "
        "as in wᵀΣw, it is a covariance matrix.",
    ),
    "Π": ("Πx", "The product over all that the term depends on."),
    "σ(": ("σ(z)", "The logistic function, 1/(1 + exp(−z)). Alone, σ is a standard deviation."),
    "∂": ("∂f/∂x", "The derivative of f by x, with the other variables fixed."),
    "∝": ("a ∝ b", "a is b times a constant."),
    "O(": (
        "O(nd)",
        "An order of growth: at most a constant times nd, once the sizes are large. The "
        "base of a logarithm makes no difference in it.",
    ),
}
"""Those of titles, notes and costs, by the characters that show their use."""


def expressions(entry: Entry) -> list[Expr]:
    """A formula's value and its variants', a problem's statement, or else its claims."""
    if isinstance(entry, Formula):
        names = [*entry.conventions, *entry.mistakes]
        return [entry.value, *map(entry.written, ["", *names])]
    if isinstance(entry, Problem):
        statement = entry.statement()
        claims = [one.claim for one in statement.conditions if one.claim is not None]
        forms = [*(form for _, form, _ in task_of(statement)), *claims]
        return list(map(statement.written, forms))
    if isinstance(entry, Relation):
        return list(entry.claims)
    return [x for claim in entry.claims(False) for x in (*claim.hypotheses, *claim.conclusions)]


def in_use(families: Iterable[Family]) -> Iterator[tuple[Expr, str, str]]:
    """Those in use, each with its meaning and the id of an entry that has it."""
    every = [entry for family in families for entry in family.entries]
    # A formula is the plainest example, and better than its mistake. A law is slow to build.
    every.sort(key=lambda entry: ("formula", "problem", "law", "relation").index(entry.kind))
    values = [(entry.written(), entry.id) for entry in every if isinstance(entry, Formula)]
    forms = cache(expressions)
    for sample, meaning in SIGNS.values():
        kinds = [kind for kind in SIGNS if parts(sample, kind)]
        uses = chain(values, ((one, entry.id) for entry in every for one in forms(entry)))
        if id := next((id for one, id in uses if all(parts(one, x) for x in kinds)), None):
            yield sample, meaning, id


def on_page(entry: Entry, page: str) -> tuple[list[tuple[Expr, str]], list[tuple[str, str]]]:
    """The signs and the marks that an entry's page has. It explains a function itself."""
    forms = sympy.Tuple(*expressions(entry))
    kinds = (kind for kind in SIGNS if kind is not AppliedUndef and parts(forms, kind))
    return [SIGNS[kind] for kind in kinds], [MARKS[mark] for mark in MARKS if mark in page]
