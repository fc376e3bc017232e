"""On random expressions, the oracle agrees with every normal form and every sign."""

import numpy as np
import pytest
import sympy

from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language import domains, nodes
from mlcanon.spec.language.draw import Draw, seeded
from mlcanon.spec.language.nodes import (
    Abs,
    Each,
    Indicator,
    Inverse,
    Is,
    Max,
    Min,
    Named,
    Sum,
    XLogY,
)
from mlcanon.spec.language.symbols import K, d, i, index, j, k, n, r
from mlcanon.spec.language.variables import Matrix, Scalar, Vector, sample
from mlcanon.spec.proving import atoms, facts
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.signs import Reasoner
from mlcanon.spec.proving.statements import invertible
from mlcanon.spec.proving.unfold import Unfolder

X, A = Matrix("X", n, d), Matrix("A", n, n)
S = Matrix("S", d, d, domain=domains.definite)
y = Vector("y", n, domain=domains.signs)
label = Vector("label", n, domain=domains.groups(K))
flag = Vector("flag", n, domain=domains.two_classes)
p = Vector("p", K, domain=domains.simplex)
b, t = Scalar("b"), Scalar("t", domain=domains.positive)
VARIABLES = [X, A, S, y, label, flag, p, b, t]
SCALED = Each(-2 * t * S[i, j], i < d, j < d)


def expression(draw, scope, depth):
    """Few index names are used for many ranges, so that they hide each other often."""

    def at(length):
        options = [symbol for symbol in scope if scope[symbol] == length]
        return draw.pick(options or [sympy.S.Zero])

    def part():
        return expression(draw, scope, depth - 1)

    def over(length):
        symbol = draw.pick([i, j, k, r])
        return expression(draw, {**scope, symbol: length}, depth - 1), symbol < length

    def fold(kind):
        return kind(*over(draw.pick([n, n, n, d, d, K, d + 1, sympy.S(2)])))

    def positive():
        return draw.pick([1, t.symbol, 2 * t]) * (t + Named("e", part()) ** 2)

    leaves = [
        lambda: X[at(n), at(d)],
        lambda: A[at(n), at(n)],
        lambda: S[at(d), at(d)],
        lambda: Inverse(draw.pick([S.whole, SCALED]))[at(d), at(d)],
        lambda: draw.pick([y, flag, label])[at(n)],
        lambda: p[draw.pick([at(K), label[at(n)]])],
        lambda: XLogY(*[p[at(K)]] * 2),
        lambda: draw.pick([b.symbol, t.symbol, n, sympy.Rational(-3, 2), *scope]),
        lambda: Is(draw.pick([at(n), at(d), at(d + 1), label[at(n)]]), draw.pick([1, d, *scope])),
        lambda: Is(flag[at(n)], draw.pick([0, 1, 2, flag[at(n)]])),
        lambda: Indicator(draw.pick([sympy.Lt, sympy.Ge, sympy.Ne])(at(n), at(d + 1))),
    ]
    branches = [
        *[lambda: part() * part(), lambda: fold(Sum), lambda: Sum(*over(n)) * part()] * 4,
        *[lambda: part() + part(), lambda: part() - part()] * 2,
        lambda: fold(draw.pick([nodes.MaxOver, nodes.MinOver])),
        lambda: Each(*over(n))[at(n)],
        lambda: Each(*over(sympy.S(2)))[flag[at(n)]],
        lambda: Abs(part()),
        lambda: draw.pick([Max, Min])(part(), part()),
        lambda: part() / positive(),
        lambda: draw.pick([sympy.log, sympy.sqrt, lambda x: 1 / sympy.sqrt(x)])(positive()),
        lambda: draw.pick([sympy.exp, sympy.tanh])(part() / 64),
    ]
    return draw.pick(branches if depth else leaves)()


def restated(form, names):
    """A normal form in the nodes that the oracle takes."""
    if form.is_Symbol and not form.name.isidentifier():
        return names.setdefault(form, index(f"bound{len(names)}"))
    if not form.args or isinstance(form, sympy.IndexedBase):
        return form
    build = {
        atoms.Total: Sum,
        atoms.Greatest: nodes.MaxOver,
        atoms.Modulus: Abs,
        atoms.Root: lambda base, order: Named("e", base) ** (1 / order),
        atoms.Exp: sympy.exp,
        atoms.Log: sympy.log,
        atoms.Tanh: sympy.tanh,
        atoms.XLogX: lambda x: XLogY(x, x),
        atoms.IsZero: lambda x: Is(x, 0),
        atoms.IsPositive: lambda x: Indicator(sympy.Gt(x, 0, evaluate=False)),
    }.get(type(form), form.func)
    return build(*(restated(arg, names) for arg in form.args))


def check(seed):
    """How many inputs the expression of this seed was compared at."""
    draw = Draw(seeded("expression", seed))
    original = expression(draw, {}, draw.integer(2, 4))
    known = Given(*VARIABLES).assuming(invertible(SCALED))._facts()
    reasoner = Reasoner(facts.arrays_of(VARIABLES), known)
    unfolded = Unfolder(reasoner)(original, {})
    form, signs = restated(reasoner.normal(unfolded), {}), reasoner.sign(unfolded)
    compared = 0
    for rows, features, traits in [(2, 1, ()), (2, 3, ("zeros",)), (3, 2, ())]:
        draw = Draw(draw.integer, frozenset(traits), sizes={"n": rows, "d": features, "K": 2})
        values = {**sample(VARIABLES, draw), **draw.sizes}
        try:
            expected, got = evaluate(original, values), evaluate(form, values)
        except Undecided:
            continue
        assert got == expected, f"{original} at {values}"
        assert np.sign(expected) in signs, f"{original} at {values}"
        compared += 1
    return compared


@pytest.mark.parametrize("batch", range(3))
def test_normal_forms_and_signs_agree_with_the_oracle(batch):
    assert sum(check(seed) for seed in range(40 * batch, 40 * batch + 40)) > 100
