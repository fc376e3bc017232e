"""t-SNE: a map in which neighbours stay neighbours.

t-distributed stochastic neighbour embedding first turns distances into the probability that one row
picks another as its neighbour. Each row has a Gaussian of its own, just wide enough to give it a
set number of effective neighbours, the perplexity. Points in two or three dimensions get such
probabilities too, and are moved by gradient descent until the two sets agree as well as they can.

The map uses the heavy tail of Student's t, so rows that are only moderately far apart may be placed
very far apart, and clusters do not crowd together. The cost (tsne.cost) punishes parting two
neighbours much more than joining two strangers. So read from such a map who is near whom, and not
how large a cluster is or how wide a gap.

Chapter: 4.4 Clusters and embeddings

Symbols:
    Y: the embedded points, one in each row
    sigma: the width of each row's Gaussian
    conditional: the probability that row i picks row j
    P: the symmetric probability of each pair
    perplexity: the effective number of neighbours
    embedding: the place of each row in the map
    cost: the divergence of the map's similarities from P
"""
