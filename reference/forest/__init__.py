"""Random forests: fully grown trees on bootstrap samples, and how their votes combine."""

from mlcanon.reference.forest._fit import Model, fit
from mlcanon.reference.forest._formulas import (
    average,
    features_classification,
    features_regression,
    in_bag_probability,
    vote,
)

__all__ = [
    "Model",
    "average",
    "features_classification",
    "features_regression",
    "fit",
    "in_bag_probability",
    "vote",
]
