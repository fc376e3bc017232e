"""Checks the steps of a law for all sizes at once. `Given` is where an argument starts.

There is one rule. A statement says that a difference has a sign. It is shown by a certificate: an
expression that equals the difference, and whose sign can be read off its form and the known facts.

    statements   what is claimed, and whether it holds at one input
    given        hypotheses, and the steps that follow from them
    facts        what is taken without proof: the meaning of each domain, and a few lemmas
    unfold       opens up an expression, and refuses one that may be undefined
    normal       decides equality by a normal form, with `polynomials` and `atoms`
    signs        reads off signs
    sampling     inputs for the oracle, which checks every step a second time
    calculus     derivatives by an array's element
"""

from mlcanon.spec.proving.calculus import derivative
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.sampling import witness
from mlcanon.spec.proving.statements import (
    Statement,
    above,
    at_least,
    at_most,
    below,
    differs,
    equal,
    invertible,
)

__all__ = [
    "Given",
    "Statement",
    "above",
    "at_least",
    "at_most",
    "below",
    "derivative",
    "differs",
    "equal",
    "invertible",
    "witness",
]
