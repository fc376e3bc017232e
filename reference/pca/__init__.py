"""Principal component analysis, by eigendecomposition and by singular value decomposition."""

from mlcanon.reference.pca._fit import Model, fit
from mlcanon.reference.pca._formulas import covariance, project, projected_variance

__all__ = ["Model", "covariance", "fit", "project", "projected_variance"]
