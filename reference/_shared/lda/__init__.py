"""The factor of a covariance, under `lda` and `gmm`."""
