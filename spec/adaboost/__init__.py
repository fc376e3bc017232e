"""AdaBoost: a weighted vote of weak learners, on the labels −1 and +1 or on K classes.

A weak learner need only do better than chance. AdaBoost fits one to weighted rows, gives it a say α
that grows as its error falls, and moves weight onto the rows that it got wrong. It moves just so
much that the same learner would now be right on half the weight (adaboost.half_error), so the next
one has to find something new.

Each α is the step that lowers the exponential loss most (adaboost.alpha_is_optimal), and that loss
bounds the training error. The same loss is the method's weakness: a row with a wrong label is
missed round after round, and its weight grows until the learners attend to little else.

Among K classes a guess is wrong with the chance 1 − 1/K, so an error below ½ is too much to ask of
a stump. SAMME (adaboost.fit_multiclass) adds ln(K − 1) to the log-odds, which makes α positive for
any learner that beats a guess. For two classes it is AdaBoost again (adaboost.samme_of_two).

Chapter: 3.3 Trees and ensembles

Symbols:
    y: the label of each row
    h: what one learner says of each row
    weights: the weight of each row in this round
    error: one learner's weighted error
    errors: each learner's weighted error
    alpha: one learner's say in the vote
    alphas: each learner's say in the vote
    rate: the factor on each α, in the vote and in the update
    votes: what each learner says of each query
    decision: the weighted vote on each query
"""
