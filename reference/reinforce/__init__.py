"""REINFORCE, for a softmax policy over a table.

theta has a row for each of S states and a column for each of A actions. `transition[s, a]` holds
the probabilities of the next state. Every function raises ValueError for an argument of the wrong
shape, one that is not finite, a value outside its domain, or a result that overflows float64.
"""

from mlcanon.reference.reinforce._exact import action_values, objective, policy_gradient
from mlcanon.reference.reinforce._fit import Model, fit, train
from mlcanon.reference.reinforce._formulas import baseline_update, policy, returns, score, update

__all__ = [
    "Model",
    "action_values",
    "baseline_update",
    "fit",
    "objective",
    "policy",
    "policy_gradient",
    "returns",
    "score",
    "train",
    "update",
]
