"""k-means: centres that are the means of the rows nearest to them.

The aim is a few centres that leave the least sum of squared distances from each row to its own.
With the centres fixed, each row does best at the nearest one. With the assignment fixed, each
centre does best at the mean of its rows (kmeans.mean_is_optimal). Lloyd's algorithm takes these two
steps in turn.

Neither step raises the objective (kmeans.objective_decreases), and there are only finitely many
assignments, so the objective comes to rest. Where it rests depends on the start, and need not be
the least. That is why libraries spread their first centres out, and keep the best of several runs.

Chapter: 4.1 Clusters and embeddings

Symbols:
    centers: the centre of each cluster
    assignment: the cluster of each row
    objective: the sum of squared distances to the assigned centres
    labels: the nearest centre of each query
"""
