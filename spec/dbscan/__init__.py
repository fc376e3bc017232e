"""DBSCAN: clusters are the regions in which rows lie densely.

A row is a core if enough rows lie within a radius of it. Cores within that radius of each other are
linked, and a cluster is a set of cores that chains of links join. So clusters may have any shape,
and their number is not given beforehand.

A row that is no core, but lies within the radius of one, is on the border of its cluster. It links
nothing, and where two clusters reach it, it may join either. Every other row is noise. One radius
has to serve everywhere, which fails where clusters differ much in density.

Chapter: 4.5 Clusters and embeddings

Symbols:
    radius: the greatest distance at which two rows are neighbours
    min_points: the weight that a core has within the radius, its own included
    distance: how far apart two rows are taken to be
    core: 1 for each row that is a core, and else 0
    assignment: the cluster of each row, or −1 for noise
"""
