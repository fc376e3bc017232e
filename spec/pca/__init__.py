"""Principal component analysis: the directions of greatest variance.

The variance of the rows along a unit vector w is wᵀΣw, where Σ is their covariance. It is greatest
at Σ's leading eigenvector (pca.first_component), and each further component is the best direction
at right angles to those before. The first few span the flat through the mean that lies nearest to
the rows, in squared distance.

The same directions are the right singular vectors of the centred data (pca.svd_equivalence), which
gives the small variances more accurately than forming Σ does. A component's sign means nothing. Its
direction depends on the units: a feature in millimetres outweighs the same feature in metres.

Chapter: 4.3 Clusters and embeddings

Symbols:
    w: a direction to project on
    mean: the mean of each feature
    components: the directions, one in each row
    variances: the variance along each component
    singular_values: those of the centred data
    projections: the coordinates of each query along the components
"""
