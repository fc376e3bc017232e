"""Code that clips an exponent is caught. The formulas are found from their own expressions."""

import numpy as np
import pytest
import sympy

from mlcanon.conformance.adapter import Unsupported
from mlcanon.spec import Formula, entries
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.nodes import Max, Min
from mlcanon.spec.language.rewrite import parts, rebuild
from support import gp
from support.judging import until_it_fails
from support.networks import network

TAILS = ("large_exponents", "saturation", "long_product", "domain_edge")
LIMITS = [(20, "float64"), (50, "float64"), (500, "float64"), (30, "float32")]
# The largest limit that is caught, where it is not the largest above.
REACH = {
    "bayes.bernoulli": 0,  # its exponents are 0 and 1
    "glm.deviance": 0,  # its exponents lie between −1 and 1
    "tsne.perplexity": 0,  # an entropy is below ln n
    "adaboost.reweight": 50,  # exp(2α) is a right form too, and must not overflow
    "reinforce.returns": 50,  # an episode has some 60 steps
    "mlp.adam_step": 50,  # and so has a descent
    "mlp.momentum_step": 50,
}
# Its exponents are taken from the largest one, so a clip changes only terms that are added to 1.
ONLY_IMPRECISE = {"lda.posterior"}


def is_exponential(node):
    return isinstance(node, sympy.exp | sympy.tanh) or (node.is_Pow and not node.exp.is_number)


def has_exponential(expression):
    return any(map(is_exponential, parts(expression, sympy.Basic)))


def clipped(expression, limit):
    if not has_exponential(expression):
        return expression
    args = [clipped(arg, limit) for arg in expression.args]
    if is_exponential(expression):
        args[-1] = Max(Min(args[-1], limit), -limit)
    return rebuild(expression, args)


IDS = [id for id, one in entries.items() if isinstance(one, Formula) and has_exponential(one.value)]


def test_each_kind_of_exponential_is_found():
    assert {"kernel.rbf", "kernel.polynomial", "mlp.activate", *REACH, *ONLY_IMPRECISE} <= {*IDS}


@pytest.mark.parametrize(
    ("id", "limit", "dtype"),
    [(id, limit, dtype) for id in IDS for limit, dtype in LIMITS if limit <= REACH.get(id, limit)],
)
def test_a_formula_with_a_clipped_exponent_is_caught(id, limit, dtype):
    formula = entries[id]
    form = clipped(formula.value, limit)

    def implementation(**inputs):
        try:
            return evaluate(form, formula.bind(inputs))
        except Undecided:
            raise Unsupported from None

    strict = id in ONLY_IMPRECISE
    result = until_it_fails(id, implementation, strict=strict, first=TAILS, dtype=dtype)
    assert result.verdict in ({"imprecise"} if strict else {"unstable", "wrong"})


@pytest.mark.parametrize("limit", [20, 50, 500])
@pytest.mark.parametrize(
    ("id", "solver", "output"), [("gp.fit", gp.fit, "mean"), ("mlp.fit", network(), "predictions")]
)
def test_a_fit_with_a_clipped_exponent_is_caught(id, solver, output, limit, monkeypatch):
    def implementation(**inputs):
        with monkeypatch.context() as patch:
            patch.setattr(np, "exp", lambda x, exp=np.exp: exp(np.clip(x, -limit, limit)))
            return solver(**inputs)

    result = until_it_fails(id, implementation, keep=[output], first=["large_exponents"])
    assert result.verdict == "unstable"
