"""Inputs at which the oracle checks a statement: examples, and seeded draws."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np
from sympy import Expr

from mlcanon.spec.language.draw import Draw, seeded
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Variable, bind, length_of, sample
from mlcanon.spec.proving.claims import Malformed
from mlcanon.spec.proving.statements import Statement

DRAWS = 120
# Plain inputs, and those at the ends of an inequality. All are short binary fractions, so that
# shares sum to exactly 1.
_TRAITS = ((), (), ("zeros",), ("ties",), ("unbalanced",), ("ties", "zeros"))


def inputs(variables: Sequence[Variable], examples: Iterable[Values]) -> Iterator[Values]:
    """The examples, then seeded draws from the variables' domains, each with its sizes."""
    for example in examples:
        yield bound(variables, example)
    for number in range(DRAWS):
        draw = Draw(seeded("law", number), frozenset(_TRAITS[number % len(_TRAITS)]))
        drawn = sample(variables, draw)
        if all(variable.domain.contains(drawn[variable.name]) for variable in variables):
            yield {**drawn, **draw.sizes}


def meeting(setting: Sequence[Statement | Expr], candidates: Iterable[Values]) -> Iterator[Values]:
    """The inputs, with values of the fixed indices, at which the hypotheses hold."""
    hypotheses = [one for one in setting if isinstance(one, Statement)]
    fixed = [one for one in setting if not isinstance(one, Statement)]
    names = [limit[0].name for limit in fixed]
    for candidate in candidates:
        for positions in product(*(range(length_of(limit[2] + 1, candidate)) for limit in fixed)):
            values = {**candidate, **dict(zip(names, positions, strict=True))}
            if all(hypothesis.holds(values) for hypothesis in hypotheses):
                yield values


def counterexample(values: Values) -> str:
    shown = (f"{name} = {np.asarray(value).tolist()}" for name, value in values.items())
    return f"it is false at {', '.join(shown)}"


def bound(variables: Sequence[Variable], example: Values) -> Values:
    names = {variable.name for variable in variables}
    try:
        return bind(variables, {name: example[name] for name in example if name in names})
    except ValueError as error:
        raise Malformed(f"an example is outside the domain: {error}") from None
