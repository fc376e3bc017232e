"""Relations: what must not change the result of any estimator or metric.

No catalogue holds every algorithm with every option. But whatever a model is, a weight of 3 must
act as three copies of its row, a sparse matrix as the dense one, and a query alone as it does among
others. Each relation is such a pair of calls, and needs no formula.

Below, fit(X, y, w) is the model that is fitted to the rows X, the targets y and the weights w, and
ask(model, Q) is all that it says of the queries Q: predictions, probabilities, scores or
transformed rows. For a metric, the two are its one call. Where a fit draws at random, the two sides
must have one distribution.

Chapter: 9.1 Any estimator or metric

Symbols:
    y: the target of each row
    w: the weight of each row
    Q: the rows to predict for
    k: a whole number
    model: an estimator that has been fitted
    fit: the model that a new estimator learns from these rows, targets and weights
    ask: all that a model says of these rows: predictions, probabilities, scores or transformed rows
    repeat: each row as many times as its weight says, so not at all for a weight of 0
    permute: the rows in another order, which is the same for each array
    sparse: the same numbers in a sparse matrix
    arrange: the same numbers, laid out otherwise in memory or in another container
    cast: the same numbers in another numeric type
    rename: the same, with another name for each class
    join: the rows of the first, and then those of the second
    column: the part that belongs to target number k
    refit: what a model becomes when it is fitted again, to these rows, targets and weights
    save: a model's pickle
    load: the model in a pickle
    parallel: the same fit, shared among k jobs
    predict: the class that a model predicts for each row
    scores: each row's probability or score for each class
    argmax: for each row, a class with the greatest value
    transform: the rows as a model transforms them
    fit_transform: the transformed rows, as the call that fits the model returns them
"""
