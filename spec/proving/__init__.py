"""Checks the steps of a law for all sizes at once. `Given` is where an argument starts.

There is one rule. A statement says that a difference has a sign. It is shown by a certificate: an
expression that equals the difference, and whose sign can be read off its form and the known facts.

    statements   what is claimed, and whether it holds at one input
    claims       a statement with its hypotheses, which is checked only when asked
    given        hypotheses, and the steps that follow from them
    facts        what is taken without proof: the meaning of each domain, and a few lemmas
    unfold       opens up an expression, and refuses one that may be undefined
    normal       decides equality by a normal form, with `polynomials` and `atoms`
    signs        reads off signs
    sampling     inputs for the oracle, which checks every step a second time
    calculus     derivatives by an array's element
"""
