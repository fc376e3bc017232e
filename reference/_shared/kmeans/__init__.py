"""Lloyd's iteration and its starts, under `kmeans` and `gmm`."""
