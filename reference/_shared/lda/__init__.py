"""Class means, their scatter and its factor, under `lda`, `pca` and `gmm`."""
