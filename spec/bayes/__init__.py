"""Naive Bayes: classes within which the features are independent.

Bayes' rule needs the probability of a whole row under each class, which is hard to estimate when
there are many features. Naive Bayes takes the features to be independent within a class. That
probability is then a product of one factor for each feature, and each factor is fitted alone, by
counting or averaging.

The three kinds differ in that factor: a normal density for measurements, a power of a word's
probability for counts, and a coin for what is present or absent. A single factor of 0 vetoes a
class, so counts are smoothed by adding α. Features that depend on each other have their evidence
counted twice, so the probabilities are often too sure, even where the likeliest class is right.

Chapter: 1.4 Linear and probabilistic models

Symbols:
    y: the class of each row
    x: one row
    priors: the probability of each class, before a row is seen
    likelihoods: the likelihood of each feature of one row, under each class
    mean: each feature's mean in one class
    variance: each feature's variance in one class
    means: each feature's mean in each class
    variances: each feature's variance in each class
    counts: how often each word occurs in each class
    alpha: what is added to every count
    p: each feature's probability in one class
    feature_probabilities: each feature's probability in each class
"""
