"""Gradient boosting: descent on the predictions, one tree at a time.

Start from the constant with the least loss. The derivative of the loss by each row's score says
which way that score should move, and under the squared error this is just the residual. Fit a small
regression tree to those residuals, so that the move extends to rows that were never seen. Then
search along the tree for the best step, and take a fraction of it.

The tree is always fitted by least squares; the loss enters only through the start, the residuals
and the step. So one procedure serves regression, robust regression and classification. No round
raises the training loss (gboost.loss_decreases), which is also why too many rounds overfit.

Friedman's TreeBoost gives each leaf a step of its own. With K classes it grows a tree for each
(gboost.softmax_step), and under Huber's loss it starts from the leaf's median (gboost.huber_step).

Newton boosting, as in XGBoost and LightGBM, uses the second derivative too, and needs no search. A
leaf whose rows' derivatives sum to G and H takes the value −G/(H + l2), which minimises the loss's
second-order model and a penalty, and a split is chosen by how far it lowers that minimum
(gboost.newton_step_is_best). The penalty and the least sizes of a leaf keep the steps short where
the data say little. With several classes, each round grows one tree for each.

Chapter: 3.4 Trees and ensembles

Symbols:
    y: the target or the label of each row
    F: the current score of each row
    h: what the new learner says of each row
    loss: which loss is minimised
    residuals: minus the loss's derivative by each score
    median: a median of a leaf's residuals
    delta: the distance at which Huber's loss turns from squared to linear
    step: the multiple of the learner that is added
    rate: the fraction of the best step that is taken
    initial: the constant score to start from
    max_depth: the most splits from a tree's root to a leaf
    l2: the weight of half the squared value of each leaf
    min_child_weight: the least sum of second derivatives on each side of a split
    min_leaf_rows: the fewest rows of positive weight on each side of a split
    missing: whether X and the queries may hold NaN
    stages: the score of each query after each round
"""
