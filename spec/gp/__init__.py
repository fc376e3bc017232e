"""Gaussian processes: regression that says how sure it is.

A Gaussian process puts a distribution on functions: the values at any set of points are jointly
Gaussian, here with mean 0, and a kernel gives their covariances. The targets are such values with
noise added. To predict is to condition that Gaussian on them (gp.is_conditioning), and nothing is
optimised.

The posterior mean is a weighted sum of kernels, one on each training row. The posterior variance is
the prior's, less what the rows explain. It is small near the data, returns to the prior far from
them, and does not depend on the targets at all. The marginal likelihood weighs fit against
flexibility, and so can compare kernels. All three solve with one n × n matrix, which makes the cost
cubic.

Chapter: 2.3 Margins and kernels

Symbols:
    y: the target of each row
    gram: the kernel of each pair of rows
    cross: the kernel of each row with each query
    noise_variance: the variance of the noise on a target
    signal_variance: the factor on the kernel: the function's variance at any point
    prior_variance: the kernel of each query with itself
    gamma: the RBF kernel's scale
    mean: the posterior mean at each query
    variance: the posterior variance of the function at each query
    log_marginal_likelihood: the log-density of the targets under the prior
"""
