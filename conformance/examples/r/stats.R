offer <- function(id, run, ..., label = "stats") implement(id, run, ..., label = label)

offer("kernel.squared_distance", function(X, Z) {
  if (nrow(X) + nrow(Z) > 2000) unsupported("dist takes every pair among X and Z together")
  rows <- seq_len(nrow(X))
  as.matrix(dist(rbind(X, Z)))[rows, -rows, drop = FALSE]^2
})

# Linear regression

# NA marks a column that the model leaves out, so that its predictions take the coefficient as 0.
coefficients_of <- function(model) replace(coef(model), is.na(coef(model)), 0)

offer("linear.normal_equation", function(X, y) coefficients_of(lm.fit(X, y)))

offer("linear.fit", function(X, y, query, sample_weight = NULL) {
  model <- lm(y ~ X, weights = sample_weight)
  beta <- coefficients_of(model)
  list(coef = beta[-1], intercept = beta[1], predictions = predict(model, list(X = query)))
})

# The residuals of a regression on the class are the rows less their class's mean. The column of
# zeros keeps the model multivariate where X has one feature.
by_class <- function(X, y) {
  model <- lm(cbind(X, 0) ~ 0 + factor(y))
  columns <- seq_len(ncol(X))
  list(
    scatter = SSD(model)$SSD[columns, columns, drop = FALSE],
    covariance = estVar(model)[columns, columns, drop = FALSE]
  )
}

offer("lda.within_scatter", function(X, y) by_class(X, y)$scatter)
offer("lda.pooled_covariance", function(X, y) by_class(X, y)$covariance)

offer("isotonic.fit", function(x, y) {
  if (length(x) > 5000) unsupported("isoreg passes over the rows once for each step of the fit")
  model <- isoreg(x, y)
  list(fitted = if (model$isOrd) model$yf else model$yf[order(model$ord)])
})

# Logistic regression

offer("logistic.sigmoid", function(z) plogis(z))
offer("logistic.probability", function(X, beta) binomial()$linkinv(drop(X %*% beta)))

offer("logistic.cost", conventions = "sum over rows", function(X, y, beta) {
  -logLik(glm(y ~ 0 + offset(drop(X %*% beta)), binomial))[1]
})

offer("logistic.fit", function(X, y, l2, query, sample_weight = NULL) {
  if (l2 > 0) unsupported("glm has no penalty")
  # The quasi family is the binomial one without its warning about fractional weights.
  # A smaller epsilon would also lower the rank cut-off, until it misses a repeated column.
  model <- glm(y ~ X, quasibinomial, weights = sample_weight, epsilon = 1e-10, maxit = 100)
  if (!model$converged) stop("glm did not converge")
  beta <- coefficients_of(model)
  p <- predict(model, list(X = query), type = "response")
  list(coef = beta[-1], intercept = beta[1], probabilities = cbind(1 - p, p))
})

# Distributions and summaries

offer("bayes.gaussian", function(x, mean, variance) dnorm(x, mean, sqrt(variance)))
offer("bayes.bernoulli", function(x, p) dbinom(x, 1, p))
offer("forest.in_bag_probability", function(n) pbinom(0, n, 1 / n, lower.tail = FALSE))

offer("gboost.initial", function(y, loss, sample_weight = NULL) {
  weights <- if (is.null(sample_weight)) rep(1, length(y)) else sample_weight
  if (loss == "absolute_error" && !is.null(sample_weight)) unsupported("median takes no weights")
  list(initial = switch(loss,
    squared_error = weighted.mean(y, weights),
    absolute_error = median(y),
    log_loss = qlogis(weighted.mean(y, weights))
  ))
})

offer("reinforce.returns", function(rewards, gamma) rev(filter(rev(rewards), gamma, "recursive")))

# k-means

clustering <- function(X, centers, ...) {
  if (length(centers) == 1) unsupported("a single number is read as the number of clusters")
  if (anyDuplicated(centers)) unsupported("kmeans needs distinct centres")
  if (nrow(centers) > nrow(X)) unsupported("kmeans needs a row for each centre")
  kmeans(X, centers, ...)
}

offer("kmeans.assign", function(X, centers) {
  suppressWarnings(clustering(X, centers, iter.max = 1, algorithm = "Lloyd"))$cluster - 1
})

# kmeans is documented not to keep k clusters when one has no row. It says so under every algorithm:
# Hartigan-Wong with an error, and Lloyd with a warning and a centre of NaN. Hartigan-Wong also
# warns where it gives up in its Quick-Transfer stage, whose cap has no setting.
decline_if_unfinished <- function(condition) {
  text <- conditionMessage(condition)
  if (grepl("^(empty cluster|Quick-TRANSfer)", text)) unsupported(text)
}

fit_by <- function(algorithm, X, centers) {
  model <- withCallingHandlers(
    clustering(X, centers, iter.max = 1000, algorithm = algorithm),
    error = decline_if_unfinished, warning = decline_if_unfinished
  )
  list(centers = model$centers, assignment = model$cluster - 1, objective = model$tot.withinss)
}

offer("kmeans.fit", label = "stats-lloyd", function(X, centers) fit_by("Lloyd", X, centers))

offer("kmeans.fit", function(X, centers) {
  if (nrow(centers) == nrow(X)) unsupported("Hartigan-Wong needs more rows than centres")
  fit_by("Hartigan-Wong", X, centers)
})

# Principal components

offer("pca.covariance", function(X) cov(X))

offer("pca.project", function(X, mean, components) {
  model <- list(rotation = t(components), center = mean, scale = FALSE)
  predict(structure(model, class = "prcomp"), X)
})

offer("pca.fit", function(X, dimensions, query) {
  model <- prcomp(X, rank. = dimensions)
  list(
    mean = model$center, components = t(model$rotation),
    variances = model$sdev[seq_len(dimensions)]^2, projections = predict(model, query)
  )
})

by_eigenvalues <- function(X, dimensions, query) {
  if (nrow(X) < ncol(X)) unsupported("princomp needs as many rows as columns")
  model <- princomp(X)
  kept <- seq_len(dimensions)
  list(
    mean = model$center, components = t(model$loadings[, kept, drop = FALSE]),
    variances = model$sdev[kept]^2, projections = predict(model, query)[, kept, drop = FALSE]
  )
}

offer("pca.fit", by_eigenvalues, conventions = "divisor n", label = "stats-princomp")
