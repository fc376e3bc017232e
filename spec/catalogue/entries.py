"""Formulas and problems: the entries that an implementation is judged on."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import numpy as np
import sympy
from sympy import Expr
from sympy.core.symbol import Str

from mlcanon.spec import printing
from mlcanon.spec.catalogue import notebook
from mlcanon.spec.catalogue.judged import Cost, Judged, Requirement, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.choices import choices, is_choice
from mlcanon.spec.evaluation.effort import MOST_STEPS, steps
from mlcanon.spec.evaluation.oracle import at_its_best
from mlcanon.spec.language.domains import reals
from mlcanon.spec.language.nodes import Applied, Cases, Each, Node
from mlcanon.spec.language.rewrite import free, parts, substitute
from mlcanon.spec.language.statements import Equals, Parallel
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Variable, sizes_of


class Expression(Protocol):
    """A sympy expression. sympy ships no types, so this stands for it in ours."""

    @property
    def args(self) -> "tuple[Expression, ...]": ...
    @property
    def free_symbols(self) -> "set[Expression]": ...
    def subs(self, *replacements: object) -> "Expression": ...
    def doit(self) -> "Expression": ...
    def __hash__(self) -> int: ...


def _shape(array: object) -> tuple[Expr, ...]:
    return tuple(getattr(array, "shape", ()))


class Formula(Judged):
    """A value, as a sympy expression of the inputs.

    `mistakes` and `conventions` are named variants of the value. That of an array may be given by
    its element, in the value's own indices. With `up_to_scale`, every non-zero multiple is right.
    `floor` and `own_size` are those of a `Condition`, and `textbook` is that of a `Statement`.
    """

    kind = "formula"

    def __init__(
        self,
        id: str,
        title: str,
        *,
        inputs: Sequence[Variable],
        value: Expression,
        mistakes: Mapping[str, Expression] | None = None,
        conventions: Mapping[str, Expression] | None = None,
        requires: Sequence[Requirement] = (),
        up_to_scale: bool = False,
        floor: Expression | None = None,
        own_size: bool = False,
        textbook: Mapping[Expression, Expression] | None = None,
        note: str = "",
    ) -> None:
        self.value: Expr = value
        self.outputs = (Variable("value", _shape(value), reals),)
        known = {*(variable.name for variable in inputs), *sizes_of(inputs)}
        words = {variable.name: variable.domain.words for variable in inputs}

        def checked(form: Expr) -> Expr:
            if isinstance(value, Each) and not (isinstance(form, Node) and form.shape):
                form = Each(form, *value.limits)
            if stray := {symbol.name for symbol in free(form)} - known:
                raise ValueError(f"{id} uses {sorted(stray)}, which are not among its inputs")
            for cases in parts(form, Cases):
                if set(cases.branches) != set(words.get(cases.word.name, ())):
                    raise ValueError(f"{id} must have one case for each word of {cases.word}")
            return form

        def statement(value: Expr = value) -> Statement:
            claim = (Parallel if up_to_scale else Equals)("value", value)
            conditions = [Condition("value", title, claim, floor, own_size)]
            return Statement(conditions, textbook=textbook or {})

        checked(value)
        wrong, other = (
            {name: Variant({"value": checked(form)}) for name, form in (forms or {}).items()}
            for forms in (mistakes, conventions)
        )
        super().__init__(id, title, inputs, statement, wrong, other, requires, note)

    @property
    def expression(self) -> Expression:
        """The formula in sympy."""
        expression: Expression = self.value
        return expression

    def form(self, variant: str) -> Expr:
        """The value under a convention or a mistake."""
        return self.variant(variant).settings["value"]

    def written(self, variant: str = "") -> Expr:
        """The value, or a variant's, as a textbook writes it."""
        return self.statement().written(self.form(variant) if variant else self.value)

    def _repr_markdown_(self) -> str:
        return notebook.formula(self, self.written())

    def latex(self) -> str:
        """The formula in LaTeX, followed by the definitions of the symbols that it names."""
        return printing.latex(self.written())

    def _admit(self, values: Values) -> None:
        if (count := steps(self.value, values)) > MOST_STEPS:
            raise ValueError(
                f"{self.id} takes {count:,} steps here, and the most is {MOST_STEPS:,}"
            )

    def evaluate(
        self, **inputs: object
    ) -> float | np.ndarray[tuple[int, ...], np.dtype[np.float64 | np.int64]]:
        """The correctly rounded float64 value; among tied labels, the smallest.

        Where every value in an interval is right, as at a kink, it is the one nearest 0.
        A formula of over a million steps is worked out in float64, and its error is then below
        1e-6 of its largest element. Raises ValueError for an input outside the formula's domain,
        or one too large for that.
        """
        values = self.bind(inputs, self._admit)
        try:
            if is_choice(self.value):
                shortfall, label = choices(self.value, lambda gaps: at_its_best(gaps, values))
                return np.asarray(label(shortfall.argmin(axis=-1)), dtype=np.int64)
            result = at_its_best(self.value, values)
        except Undecided as error:
            raise ValueError(f"{self.id}: {error}") from None
        return result if result.ndim else float(result)

    def of(self, **arguments: object) -> Expr:
        """The value with inputs or sizes replaced, to build other formulas from.

        A word, as in `of(loss="log_loss")`, leaves that case alone.
        """
        by_name = {variable.name: variable for variable in self.inputs}
        replacements = {}
        for name, argument in arguments.items():
            if name not in by_name and name not in sizes_of(self.inputs):
                raise TypeError(f"{self.id} has no input or size {name}")
            if isinstance(argument, str):
                if name not in by_name or argument not in by_name[name].domain.words:
                    raise ValueError(f"{self.id} has no word {argument!r} for {name}")
                argument = Str(argument)
            replacements[name] = sympy.sympify(argument, strict=True)
            if name in by_name and by_name[name].shape:
                for axis, length in zip(by_name[name].shape, _shape(argument), strict=True):
                    if axis.is_Symbol:
                        replacements.setdefault(axis.name, length)
        symbols = {s: replacements[s.name] for s in free(self.value) if s.name in replacements}
        return substitute(self.value, symbols)

    def __call__(self, **arguments: object) -> Expr:
        """`of`, for a law: it prints as the id and these arguments, and not in full."""
        pairs = (
            (Str(name), Str(given) if isinstance(given, str) else given)
            for name, given in arguments.items()
            if not isinstance(given, Variable) or given.name != name
        )
        return Applied(self.id, self.of(**arguments), *pairs)

    def __getitem__(self, indices: object) -> Expr:
        if not isinstance(self.value, Each):
            raise TypeError(f"{self.id} is not an array")
        return self.value[indices]


class Problem(Judged):
    """An answer that is defined by a statement, and need not be unique.

    `statement` takes the settings that variants change as keywords. `iterative` may be a function
    of the word inputs. `letters` explains the statement's symbols that are no inputs or outputs.
    """

    kind = "problem"

    def __init__(
        self,
        id: str,
        title: str,
        *,
        inputs: Sequence[Variable],
        outputs: Sequence[Variable],
        statement: Callable[..., Statement],
        assumptions: Sequence[str],
        cost: Cost,
        iterative: bool | Callable[[Mapping[str, object]], bool] = False,
        mistakes: Mapping[str, Variant] | None = None,
        conventions: Mapping[str, Variant] | None = None,
        requires: Sequence[Requirement] = (),
        letters: Mapping[str, str] | None = None,
        note: str = "",
    ) -> None:
        self.letters = dict(letters or {})
        self.outputs, self._iterative = tuple(outputs), iterative
        self.assumptions, self.cost = tuple(assumptions), cost
        variants = (mistakes or {}, conventions or {})
        super().__init__(id, title, inputs, statement, *variants, requires, note)

    def is_iterative(self, values: Mapping[str, object]) -> bool:
        return self._iterative(values) if callable(self._iterative) else self._iterative

    def _repr_markdown_(self) -> str:
        return notebook.problem(self, self.letters, self.assumptions, self.cost)
