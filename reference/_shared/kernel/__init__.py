"""Kernel matrices, under `kernel`, `svm`, `gp` and `tsne`."""
