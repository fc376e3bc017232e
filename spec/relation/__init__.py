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
"""
