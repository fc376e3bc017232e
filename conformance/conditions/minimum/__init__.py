"""The judge of a convex minimum: a linear model with a loss and a penalty.

A whole answer is judged by the objective's gradient. A part of one must extend to a minimiser.

rational     exact linear algebra, since the rank must be known
minimisers   the set of minimisers, and whether one of them extends some returned numbers
direct       the squared error: its closed form, and what rounding does to a stable solver
iterative    any other loss: Newton's method, and what a solver's tolerance does to its minimum
checks       a check for each kind of claim
"""
