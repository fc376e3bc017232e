offer <- function(...) implement(..., label = "mclust")

# The package puts the component last, and has models of its own for one feature.
model_name <- function(X, full = TRUE) if (ncol(X) == 1) "V" else if (full) "VVV" else "VVI"

mixture <- function(weights, means, covariances) {
  d <- ncol(means)
  variance <- list(modelName = model_name(means), d = d, G = length(weights))
  if (d == 1) {
    variance$sigmasq <- c(covariances)
    return(list(pro = weights, mean = c(means), variance = variance))
  }
  variance$sigma <- aperm(covariances, c(2, 3, 1))
  variance$cholsigma <- array(apply(variance$sigma, 3, chol), dim(variance$sigma))
  list(pro = weights, mean = t(means), variance = variance)
}

unpacked <- function(parameters) {
  variance <- parameters$variance
  sigma <- if (variance$d == 1) variance$sigmasq else variance$sigma
  list(
    weights = parameters$pro,
    means = t(matrix(parameters$mean, variance$d)),
    covariances = aperm(array(sigma, c(variance$d, variance$d, variance$G)), c(3, 1, 2))
  )
}

# The package reports a failure in an attribute, and fills the result with NA.
checked <- function(result) {
  if (isTRUE(attr(result, "returnCode") < 0)) stop(attr(result, "WARNING"))
  result
}

expectation <- function(X, parameters) {
  checked(estep(data = X, modelName = parameters$variance$modelName, parameters = parameters))
}

maximisation <- function(X, z, full = TRUE) {
  checked(mstep(data = X, modelName = model_name(X, full), z = z))$parameters
}

offer("gmm.gaussian_density", function(X, mean, covariance) dmvnorm(X, mean, covariance))

offer("gmm.density", function(X, weights, means, covariances) {
  dens(data = X, modelName = model_name(X), parameters = mixture(weights, means, covariances))
})

offer("gmm.log_likelihood", function(X, weights, means, covariances) {
  expectation(X, mixture(weights, means, covariances))$loglik
})

offer("gmm.responsibilities", function(X, weights, means, covariances) {
  expectation(X, mixture(weights, means, covariances))$z
})

offer("gmm.update_weights", function(responsibilities) {
  maximisation(matrix(as.double(seq_len(nrow(responsibilities)))), responsibilities)$pro
})

offer("gmm.update_means", function(X, responsibilities) {
  unpacked(maximisation(X, responsibilities))$means
})

offer("gmm.update_covariances", function(X, responsibilities) {
  unpacked(maximisation(X, responsibilities))$covariances
})

offer("gmm.fit", function(X, weights, means, covariances, steps, query, covariance_type = "full") {
  parameters <- mixture(weights, means, covariances)
  for (step in seq_len(steps)) {
    parameters <- maximisation(X, expectation(X, parameters)$z, covariance_type == "full")
  }
  z <- expectation(query, parameters)$z
  c(unpacked(parameters), list(
    log_likelihood = expectation(X, parameters)$loglik, probabilities = z, labels = map(z) - 1
  ))
})

# Linear discriminant analysis is a mixture whose components share a covariance.
shared <- function(X, means, covariance, priors) {
  covariances <- array(rep(covariance, each = length(priors)), c(length(priors), dim(covariance)))
  expectation(X, mixture(priors, means, covariances))$z
}

offer("lda.posterior", shared)
offer("lda.classify", function(X, means, covariance, priors) {
  map(shared(X, means, covariance, priors)) - 1
})
