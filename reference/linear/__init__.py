"""Linear regression by least squares, with or without a ridge penalty.

Every function raises ValueError for an argument of the wrong shape or outside its domain, and for
a result that overflows float64.
"""

from mlcanon.reference.linear._fit import DescentModel, Model, fit, fit_descent
from mlcanon.reference.linear._formulas import (
    cost,
    descent_step,
    gradient,
    normal_equation,
    predict,
)
from mlcanon.reference.linear._ridge import RidgeModel, fit_ridge

__all__ = [
    "DescentModel",
    "Model",
    "RidgeModel",
    "cost",
    "descent_step",
    "fit",
    "fit_descent",
    "fit_ridge",
    "gradient",
    "normal_equation",
    "predict",
]
