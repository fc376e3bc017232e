"""Gradient boosting: descent on the predictions, one tree at a time.

Start from the constant with the least loss. The derivative of the loss by each row's score says
which way that score should move, and under the squared error this is just the residual. Fit a small
regression tree to those residuals, so that the move extends to rows that were never seen. Then
search along the tree for the best step, and take a fraction of it.

The tree is always fitted by least squares; the loss enters only through the start, the residuals
and the step. So one procedure serves regression, robust regression and classification. No round
raises the training loss (gboost.loss_decreases), which is also why too many rounds overfit.

Chapter: 3.4 Trees and ensembles

Symbols:
    y: the target or the label of each row
    F: the current score of each row
    h: what the new learner says of each row
    loss: which loss is minimised
    residuals: minus the loss's derivative by each score
    step: the multiple of the learner that is added
    rate: the fraction of the best step that is taken
    initial: the constant score to start from
    max_depth: the most splits from a tree's root to a leaf
    stages: the score of each query after each round
"""
