# An adapter for mlcanon. Replace the bodies with calls to your package, and add other ids.
# `mlcanon list` names the ids, and `mlcanon show ID` gives the inputs, outputs and conventions
# of one. mlcanon.R lists the options of implement(), and says how to decline a case.

# Rscript passes this file's path with each space written as ~+~.
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
source(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), "mlcanon.R"))

squared_distances <- function(X, Z) {
  columns <- t(X)
  matrix(apply(Z, 1, function(z) colSums((columns - z)^2)), nrow(X))
}

nearest <- function(X, centers) max.col(-squared_distances(X, centers), "first")

# A formula returns its value. A function gets the inputs that it names.
implement("kernel.rbf", function(X, Z, gamma) exp(-gamma * squared_distances(X, Z)))

# A problem returns any of its outputs, by name. Naming an optional input has it tested.
implement("kmeans.fit", function(X, centers, query, sample_weight = rep(1, nrow(X))) {
  assignment <- NULL
  for (step in 1:1000) {
    previous <- assignment
    assignment <- nearest(X, centers)
    if (identical(assignment, previous)) break
    for (k in seq_len(nrow(centers))) {
      weights <- sample_weight * (assignment == k)
      if (sum(weights) > 0) centers[k, ] <- crossprod(X, weights) / sum(weights)
    }
  }
  # mlcanon's indices and class labels start at 0, in inputs and in outputs.
  list(centers = centers, assignment = assignment - 1, labels = nearest(query, centers) - 1)
})

serve("mypackage", "0.1")
