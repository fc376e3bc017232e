"""A convex minimum on a large case, in float64 at array speed.

The judge's own rounding is that of a stable solver, a few eps where a target is allowed 1,024.
Columns that depend on each other to within that rounding count as dependent.

vicinity     where a sound solver may end, and whether some numbers are from there
factored     plain and ridge least squares, from one QR factorisation
landscape    any other objective, with its derivatives at a point
descent      one minimiser of that, by Newton's method
sloped       a whole answer by its gradient alone, and a part of one by the Hessian
separation   whether a minimum exists without a penalty
"""
