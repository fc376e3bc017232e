"""The tree grower under `tree`, `forest`, `gboost` and `adaboost`."""
