"""Tabular Q-learning.

Q has a row for each of S states and a column for each of A actions. `transition[s, a]` holds the
probabilities of the next state, and `rewards[s, a]` the expected reward. Every function raises
ValueError for an argument of the wrong shape, one that is not finite, a value outside its
domain, or a result that overflows float64.
"""

from mlcanon.reference._shared.qlearning.environment import Environment
from mlcanon.reference.qlearning._fit import Model, fit, train
from mlcanon.reference.qlearning._formulas import bellman, epsilon_greedy, td_error, update
from mlcanon.reference.qlearning._optimal import OptimalValues, optimal_values

__all__ = [
    "Environment",
    "Model",
    "OptimalValues",
    "bellman",
    "epsilon_greedy",
    "fit",
    "optimal_values",
    "td_error",
    "train",
    "update",
]
