"""Random forests: what holds for every seed, and tests of chance."""
