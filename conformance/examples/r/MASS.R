offer <- function(...) implement(..., label = "MASS")

offer("lda.fisher_direction", function(X, y) lda(X, y)$scaling[, 1])

offer("lda.fit", function(X, y, query, priors = NULL) {
  model <- if (is.null(priors)) lda(X, y) else lda(X, y, prior = priors)
  set.seed(0) # predict draws among tied classes
  predicted <- predict(model, query)
  list(
    means = model$means, priors = model$prior, direction = model$scaling[, 1],
    probabilities = predicted$posterior, labels = predicted$class
  )
})

offer("linear.normal_equation", function(X, y) drop(ginv(X) %*% y))
