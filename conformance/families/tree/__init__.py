"""Decision trees: the search over splits and tied trees, which the ensembles build on."""
