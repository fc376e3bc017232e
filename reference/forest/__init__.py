"""Random forests: fully grown trees on bootstrap samples, and how their votes combine."""

from mlcanon.reference.forest._fit import fit
from mlcanon.reference.forest._formulas import (
    average,
    features_classification,
    features_regression,
    importances,
    in_bag_probability,
    out_of_bag_average,
    vote,
)
from mlcanon.reference.forest._model import Model

__all__ = [
    "Model",
    "average",
    "features_classification",
    "features_regression",
    "fit",
    "importances",
    "in_bag_probability",
    "out_of_bag_average",
    "vote",
]
