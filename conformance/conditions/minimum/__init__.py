"""The judge of a convex minimum: a linear model with a loss and a penalty.

A whole answer is judged by the objective's subgradient. A part of one must extend to a minimiser.

rational     exact linear algebra, since the rank must be known
design       a case's rows, weights and penalties, laid out along the parameters
minimisers   the set of minimisers, and whether one of them extends some returned numbers
direct       plain and ridge least squares: the closed form, and what rounding does to a solver
newton       any other model: one minimiser, to hundreds of bits
iterative    how far from it a solver's tolerance can lead
scores       outputs that are functions of the scores
large/       the same verdicts in float64, where a case is too large for all of that
checks       a check for each kind of claim
"""
