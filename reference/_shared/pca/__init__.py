"""The spectrum of centred rows, under `pca` and the estimator of `lda`."""
