"""k-means: centres that are the means of the rows nearest to them."""
