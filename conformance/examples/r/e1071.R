offer <- function(...) implement(..., label = "e1071")

offer("logistic.sigmoid", function(z) sigmoid(z))

only_sigmoid <- function(f) {
  function(z, activation) if (activation == "sigmoid") f(z) else unsupported("only the sigmoid")
}

offer("mlp.activate", only_sigmoid(sigmoid))
offer("mlp.activation_derivative", only_sigmoid(dsigmoid))

# Support vector machines

# LIBSVM stops after ten million steps, and only prints a warning.
finished <- function(X, ...) {
  if (nrow(X) > 400) unsupported("at this tolerance it can take minutes, and cannot stop sooner")
  said <- capture.output(
    model <- svm(X, ..., scale = FALSE, tolerance = 1e-5, fitted = FALSE, cachesize = 1),
    type = "message"
  )
  if (any(grepl("max number of iterations", said))) unsupported("LIBSVM does not finish")
  model
}

machine <- function(X, y, query, ...) {
  model <- finished(X, factor(y), ...)
  predicted <- predict(model, query, decision.values = TRUE)
  list(
    alpha = replace(numeric(length(y)), model$index, abs(model$coefs)),
    w = if (model$kernel == 0) coef(model)[-1], b = model$rho,
    decision = c(attr(predicted, "decision.values")), labels = predicted
  )
}

# The package holds a copy of LIBSVM, whose float32 cache of the kernel bounds its accuracy.
offer_machine <- function(id, run) {
  offer(id, run, c("b is rho", "first label positive"), tolerance = 1e-3)
}

offer_machine("svm.fit", function(X, y, C, kernel, gamma, coef0, degree, query) {
  kernel <- if (kernel == "rbf") "radial" else kernel
  machine(X, y, query, cost = C, kernel = kernel, gamma = gamma, coef0 = coef0, degree = degree)
})

# The package refuses an infinite cost.
offer_machine("svm.fit_hard", function(X, y, query) {
  machine(X, y, query, cost = .Machine$double.xmax, kernel = "linear")
})

offer(
  "svm.fit_regression", conventions = "b is rho", tolerance = 1e-3,
  function(X, y, C, epsilon, kernel, gamma, coef0, degree, query) {
    model <- finished(
      X, y, type = "eps-regression", cost = C, epsilon = epsilon,
      kernel = if (kernel == "rbf") "radial" else kernel, gamma = gamma, coef0 = coef0, degree = degree
    )
    fit <- list(alpha = replace(numeric(length(y)), model$index, model$coefs), b = model$rho)
    # The package refuses to predict where the tube holds every row.
    if (model$tot.nSV > 0) c(fit, list(predictions = unname(predict(model, query)))) else fit
  }
)

# Naive Bayes

# A likelihood of 0 is replaced with `threshold`, which is smoothing that the catalogue lacks. This
# is the least that the package can work with: at 0 it subtracts infinite logarithms.
posterior <- function(model, query, threshold = 2^-1074) {
  if (length(query) > 30000) unsupported("predict takes the values one at a time, in R")
  list(
    priors = proportions(model$apriori),
    probabilities = predict(model, query, "raw", threshold = threshold),
    labels = predict(model, query, "class", threshold = threshold)
  )
}

column <- function(model, j) do.call(cbind, lapply(model$tables, function(table) table[, j]))

offer("bayes.fit_gaussian", conventions = "divisor n-1", function(X, y, query) {
  model <- naiveBayes(X, factor(y))
  c(posterior(model, query), list(means = column(model, 1), variances = column(model, 2)^2))
})

offer("bayes.fit_bernoulli", function(X, y, alpha, query) {
  model <- naiveBayes(X == 1, factor(y), laplace = alpha)
  c(posterior(model, query == 1), list(feature_probabilities = column(model, "TRUE")))
})

offer("bayes.multinomial", function(counts, alpha) {
  dimnames(counts) <- list(class = seq_len(nrow(counts)), word = seq_len(ncol(counts)))
  naiveBayes(class ~ word, as.table(counts), laplace = alpha)$tables$word
})
