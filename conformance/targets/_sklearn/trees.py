"""Decision trees and their splits."""

from typing import Any

from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from mlcanon.conformance.adapter import Unsupported, implements

from . import Array, Outputs, classified


def _tree(
    X: Array, y: Array, criterion: str, max_depth: int, sample_weight: Array | None = None
) -> Any:
    if criterion not in ("gini", "entropy", "squared_error"):
        raise Unsupported(f"the library has no criterion {criterion}")
    kind = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
    model = kind(criterion=criterion, max_depth=max_depth, random_state=0)
    return model.fit(X, y, sample_weight=sample_weight)


@implements("tree.best_split")
def best_split(X: Array, y: Array, criterion: str, sample_weight: Array | None = None) -> Outputs:
    if len(set(y if sample_weight is None else y[sample_weight > 0])) == 1:
        raise Unsupported("a tree does not split a pure node")
    tree = _tree(X, y, criterion, 1, sample_weight).tree_
    gain = tree.compute_feature_importances(normalize=False).sum()
    return {"feature": tree.feature[0], "threshold": tree.threshold[0], "gain": gain}


@implements("tree.fit")
def tree_fit(criterion: str, query: Array, **others: Any) -> Outputs:
    model = _tree(criterion=criterion, **others)
    nodes = {
        "feature": model.tree_.feature,
        "threshold": model.tree_.threshold,
        "left": model.tree_.children_left,
        "right": model.tree_.children_right,
        "impurity": model.tree_.impurity,
    }
    if criterion == "squared_error":
        return {**nodes, "predictions": model.predict(query)}
    return {**nodes, **classified(model, query)}
