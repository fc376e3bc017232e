"""Random forests: bootstrap samples, fully grown trees, and their votes.

A fully grown tree fits its rows closely, and changes a great deal when they change a little. A
forest grows many such trees and averages them, or lets them vote. The average's squared error is
never above the trees' mean squared error (forest.averaging_helps), and it is the further below the
more they disagree.

So the trees are made to disagree, in two ways. Each is grown on n rows drawn with replacement,
which for large n hold about 63% of the distinct rows (forest.in_bag_limit). And each split may look
at only a few features, drawn afresh. The rows that a tree never saw can serve to test it.

Weights set the rows' chances of being drawn, and a tree then counts each draw alike. A limit on the
depth gives smaller trees, whose leaves hold several rows.

Chapter: 3.2 Trees and ensembles

Symbols:
    y: the class or the target of each row
    votes: what each tree says of each query
    task: whether classes or numbers are predicted
    max_depth: the most splits from a root to a leaf; without it, there is no limit
    samples: the rows that each tree was grown on
    copies: how often each tree drew each row
    gains: by tree and feature, the splits' falls in impurity times their nodes' weights, summed
"""
