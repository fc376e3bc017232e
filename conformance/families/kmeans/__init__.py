"""k-means needs its starts, and whichever of the centres and the assignment an answer lacks."""
