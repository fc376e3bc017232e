"""Gaussian mixtures: soft clusters, fitted by expectation-maximisation.

Each row is taken to come from one of G Gaussians, and we are not told which. If we were, fitting
would be averaging. If we knew the Gaussians, Bayes' rule would say how likely each is to have made
a row. EM takes these in turn: the E step gives the responsibilities (gmm.responsibilities), and the
M step takes weights, means and covariances as averages under them.

No step lowers the likelihood (gmm.likelihood_increases), but the climb can be slow, and where it
ends depends on the start. The likelihood has no upper bound either: a component that closes in on
one row drives it to infinity. Practical code therefore keeps a floor under the variances, or
adds a little to each (gmm.restrict_covariances).

Chapter: 4.2 Clusters and embeddings

Symbols:
    mean: the mean of one Gaussian
    covariance: the covariance of one Gaussian
    weights: the share of each component
    means: the mean of each component
    covariances: the covariance of each component
    responsibilities: the probability that each row came from each component
    steps: the number of EM steps
    covariance_type: the form that the covariances may take
    added_variance: what is added to each variance
    log_likelihood: the log-likelihood of all the rows
    probabilities: the responsibility of each component for each query
    labels: the likeliest component of each query
"""
