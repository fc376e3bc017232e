"""Decision trees: impurities, gains, the best split and the exact greedy tree."""

from mlcanon.reference._shared.tree.limits import Limits
from mlcanon.reference.tree._fit import Model, Split, best_split, fit
from mlcanon.reference.tree._formulas import (
    entropy,
    gain_ratio,
    gini,
    gini_reduction,
    information_gain,
    misclassification,
    split_information,
    variance_reduction,
)

__all__ = [
    "Limits",
    "Model",
    "Split",
    "best_split",
    "entropy",
    "fit",
    "gain_ratio",
    "gini",
    "gini_reduction",
    "information_gain",
    "misclassification",
    "split_information",
    "variance_reduction",
]
