"""t-SNE needs case builders, the bandwidths that an answer lacks, and two tests of chance.

search      the bandwidths that have a perplexity
affinities  how far a search within the tolerance moves the probabilities
checks      the cost of an embedding, and the tests of chance
"""
