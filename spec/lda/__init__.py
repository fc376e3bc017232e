"""Linear discriminant analysis: Gaussian classes with one covariance, and Fisher's view.

Suppose that each class is a Gaussian, and that the classes differ in their means but share one
covariance. In Bayes' rule the quadratic terms then cancel, and each class is left with a score that
is linear in x (lda.discriminant). Fitting takes no search: count the classes, average each, and
pool the scatter about the means.

Fisher reached the same direction with no Gaussians. Project two classes onto a line, and ask that
their means lie far apart compared with their spread along it. The best line is in general not the
one through the two means, but that line corrected by the inverse of the scatter. It is the normal
of the Gaussian boundary (lda.fisher_equivalence); the priors only slide the boundary along it.

Chapter: 1.3 Linear and probabilistic models

Symbols:
    y: the class of each row
    means: the mean of each class
    covariance: the covariance that the classes share
    priors: the probability of each class, before a row is seen
    shrinkage: how far a covariance is drawn toward a sphere
    w: a direction to project on
    direction: Fisher's direction
"""
