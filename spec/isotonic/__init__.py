"""Isotonic regression: the closest fit that never falls.

Nothing is assumed of the curve but that it does not fall as x rises. The least-squares fit is then
a staircase: the rows form pools of neighbouring x, and each pool has the mean of its targets. Its
common use is to turn a classifier's scores into probabilities.

The pools are found in one pass over the sorted rows. Each value of x starts a pool, and a pool
whose mean is below that of the one before is merged with it, until no such pair is left.

A new x is answered by the line between its neighbours (isotonic.interpolate). Where it is not known
whether the curve rises or falls, the sign of isotonic.rank_correlation may decide.

Chapter: 1.6 Linear and probabilistic models

Symbols:
    x: the place of each row
    query: new places
    y: the target of each row
    fitted: the fit at each row, in the order of the inputs
"""
