"""Linear discriminant analysis: Gaussian classes with one covariance, and Fisher’s view."""
