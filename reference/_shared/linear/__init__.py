"""The design matrix and its factors, under `linear` and `logistic`."""
