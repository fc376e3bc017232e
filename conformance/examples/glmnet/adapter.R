# R's glmnet as a target, at one penalty and on the features as they are. `run` starts this file in
# its own folder.
source("../../templates/r/mlcanon.R")
suppressPackageStartupMessages(library(glmnet))

# The package warns that it stopped short, and then returns an empty model.
decline <- function(condition) unsupported(conditionMessage(condition))

# Its loss is a weighted mean. `alpha` is the lasso's share of the penalty `lambda`.
fitted_by <- function(family, X, y, l1, l2, weights, fit_intercept, ...) {
  if (ncol(X) < 2) unsupported("glmnet needs two columns")
  if (all(apply(X, 2, function(x) all(x == x[1])))) unsupported("glmnet needs a column that varies")
  if (ncol(X) > (if (nrow(X) > 72) 20 else 72) || (NCOL(y) > 2 && length(y) > 20000)) {
    unsupported("at this thresh, coordinate descent takes too long on so large a table")
  }
  if (is.null(weights)) weights <- rep(1, nrow(X))
  tryCatch(warning = decline, glmnet(
    X, y, family, weights,
    alpha = if (l2 > 0) l1 / (l1 + l2) else 1, lambda = (l1 + l2) / sum(weights),
    standardize = FALSE, intercept = fit_intercept == 1, thresh = 1e-20, ...
  ))
}

plane <- function(model) list(coef = as.vector(model$beta), intercept = unname(model$a0))

# As its manual says, the Gaussian family first scales y to variance 1. That leaves the lasso's
# penalty as it is, and divides the ridge's by the deviation of y.
elastic_net <- function(X, y, l1, l2, query, sample_weight = NULL, fit_intercept = 1, positive = 0) {
  weights <- if (is.null(sample_weight)) rep(1, length(y)) else sample_weight
  spread <- sqrt(weighted.mean((y - fit_intercept * weighted.mean(y, weights))^2, weights))
  if (spread == 0) unsupported("glmnet needs a y that varies")
  model <- fitted_by(
    "gaussian", X, y, l1, l2 * spread, weights, fit_intercept,
    lower.limits = if (positive == 1) 0 else -Inf
  )
  c(plane(model), list(predictions = as.vector(predict(model, query))))
}

implement("linear.fit_elastic_net", elastic_net)

# As a matrix of indicators, y may have a class with a single row.
indicators <- function(y) diag(max(y) + 1)[y + 1, ]

implement("logistic.fit", function(X, y, l2, query, sample_weight = NULL, l1 = 0,
                                   fit_intercept = 1) {
  model <- fitted_by("binomial", X, indicators(y), l1, l2, sample_weight, fit_intercept)
  p <- as.vector(predict(model, query, type = "response"))
  c(plane(model), list(probabilities = cbind(1 - p, p)))
})

implement("logistic.fit_multinomial", function(X, y, l2, query, l1 = 0, sample_weight = NULL,
                                               fit_intercept = 1) {
  model <- fitted_by("multinomial", X, indicators(y), l1, l2, sample_weight, fit_intercept)
  list(
    coef = do.call(rbind, lapply(model$beta, as.vector)), intercept = as.vector(model$a0),
    probabilities = matrix(predict(model, query, type = "response"), nrow(query))
  )
})

implement("glm.fit", function(X, y, power, l2, query, l1 = 0, sample_weight = NULL,
                              exposure = rep(1, length(y)), fit_intercept = 1) {
  if (power != 1) unsupported("of these families, only Poisson's is built in")
  model <- fitted_by("poisson", X, y, l1, l2, sample_weight, fit_intercept, offset = log(exposure))
  means <- predict(model, query, type = "response", newoffset = numeric(nrow(query)))
  c(plane(model), list(predictions = as.vector(means), deviance = deviance(model)))
})

serve("glmnet", packageDescription("glmnet")$Version)
