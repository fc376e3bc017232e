"""Linear discriminant analysis: Gaussian classes with one covariance, and Fisher's criterion."""

from mlcanon.reference.lda._fit import Model, fit
from mlcanon.reference.lda._gaussian import (
    boundary_normal,
    boundary_offset,
    classify,
    discriminant,
    posterior,
)
from mlcanon.reference.lda._scatter import (
    between_scatter,
    class_means,
    fisher_criterion,
    fisher_direction,
    pooled_covariance,
    priors,
    projected_means,
    projected_scatters,
    within_scatter,
)
from mlcanon.reference.lda._shrinkage import ledoit_wolf, shrunk_covariance

__all__ = [
    "Model",
    "between_scatter",
    "boundary_normal",
    "boundary_offset",
    "class_means",
    "classify",
    "discriminant",
    "fisher_criterion",
    "fisher_direction",
    "fit",
    "ledoit_wolf",
    "pooled_covariance",
    "posterior",
    "priors",
    "projected_means",
    "projected_scatters",
    "shrunk_covariance",
    "within_scatter",
]
