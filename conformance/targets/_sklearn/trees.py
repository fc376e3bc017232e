"""Decision trees and their splits."""

from __future__ import annotations

from typing import Any

from mlcanon.conformance.adapter import Unsupported

from . import Array, Outputs, available, classified, offers

_TREES = "DecisionTreeClassifier", "DecisionTreeRegressor"


def _tree(
    sklearn: Any,
    X: Array,
    y: Array,
    criterion: str,
    max_depth: int,
    sample_weight: Array | None = None,
) -> Any:
    if criterion not in ("gini", "entropy", "squared_error"):
        raise Unsupported(f"scikit-learn has no criterion {criterion}")
    trees = sklearn.tree
    kind = (
        trees.DecisionTreeRegressor
        if criterion == "squared_error"
        else trees.DecisionTreeClassifier
    )
    model = kind(criterion=criterion, max_depth=max_depth, random_state=0)
    return model.fit(X, y, sample_weight=sample_weight)


@offers("tree.best_split", *_TREES)
def best_split(
    sklearn: Any, X: Array, y: Array, criterion: str, sample_weight: Array | None = None
) -> Outputs:
    if len(set(y if sample_weight is None else y[sample_weight > 0])) == 1:
        raise Unsupported("a tree does not split a pure node")
    tree = _tree(sklearn, X, y, criterion, 1, sample_weight).tree_
    return available(
        feature=lambda: tree.feature[0],
        threshold=lambda: tree.threshold[0],
        gain=lambda: tree.compute_feature_importances(normalize=False).sum(),
    )


@offers("tree.fit", *_TREES)
def tree_fit(sklearn: Any, criterion: str, query: Array, **others: Any) -> Outputs:
    model = _tree(sklearn, criterion=criterion, **others)
    nodes = {
        "feature": lambda: model.tree_.feature,
        "threshold": lambda: model.tree_.threshold,
        "left": lambda: model.tree_.children_left,
        "right": lambda: model.tree_.children_right,
        "impurity": lambda: model.tree_.impurity,
    }
    if criterion == "squared_error":
        return available(**nodes, predictions=lambda: model.predict(query))
    return available(**nodes, **classified(model, query))
