"""t-distributed stochastic neighbour embedding, exact: time and memory grow as n².

X has one row for each sample, and Y one row for each embedded point. Every function raises
ValueError for an argument of the wrong shape, one that is not finite, or a value outside its
domain. It raises MemoryError at once if its n×n matrices cannot fit in memory: `fit` and
`bandwidths` hold two, and the formulas one.
"""

from mlcanon.reference.tsne._affinities import conditional, joint, perplexity
from mlcanon.reference.tsne._bandwidths import Bandwidths, bandwidths
from mlcanon.reference.tsne._cost import cost, gradient, similarities
from mlcanon.reference.tsne._fit import Model, fit

__all__ = [
    "Bandwidths",
    "Model",
    "bandwidths",
    "conditional",
    "cost",
    "fit",
    "gradient",
    "joint",
    "perplexity",
    "similarities",
]
