"""Logistic regression for two classes, labelled 0 and 1.

Every function raises ValueError for an argument of the wrong shape or outside its domain, and for
a score or a result that overflows float64.
"""

from mlcanon.reference.logistic._fit import Model, fit
from mlcanon.reference.logistic._formulas import cost, descent_step, gradient, probability, sigmoid

__all__ = ["Model", "cost", "descent_step", "fit", "gradient", "probability", "sigmoid"]
