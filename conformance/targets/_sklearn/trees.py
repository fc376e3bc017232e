"""Decision trees and their splits."""

from __future__ import annotations

from typing import Any

import numpy as np

from mlcanon.conformance.adapter import Unsupported

from . import Array, Outputs, available, classified, is_sparse, offers

_TREES = "DecisionTreeClassifier", "DecisionTreeRegressor"


def _has_gaps(*tables: Array) -> bool:
    return any(not is_sparse(one) and np.isnan(one).any() for one in tables)


def _tree(
    sklearn: Any,
    X: Array,
    y: Array,
    criterion: str,
    max_depth: int,
    sample_weight: Array | None,
    min_leaf_rows: int,
    has_gaps: bool,
) -> Any:
    if criterion not in ("gini", "entropy", "squared_error"):
        raise Unsupported(f"scikit-learn has no criterion {criterion}")
    trees = sklearn.tree
    kind = (
        trees.DecisionTreeRegressor
        if criterion == "squared_error"
        else trees.DecisionTreeClassifier
    )
    least = {"min_samples_leaf": min_leaf_rows} if min_leaf_rows > 1 else {}
    model = kind(criterion=criterion, max_depth=max_depth, random_state=0, **least)
    if has_gaps and not hasattr(model.fit(np.nan_to_num(X[:2]), y[:2]).tree_, "missing_go_to_left"):
        raise Unsupported("scikit-learn's trees take missing values from 1.3 on")
    try:
        return model.fit(X, y, sample_weight=sample_weight)
    except ValueError as error:
        if has_gaps and "NaN" in str(error):  # a namesake may check its input by itself
            raise Unsupported("it refuses missing values") from None
        raise


@offers("tree.best_split", *_TREES)
def best_split(
    sklearn: Any,
    X: Array,
    y: Array,
    criterion: str,
    sample_weight: Array | None = None,
    min_leaf_rows: int = 1,
    missing: int = 0,
) -> Outputs:
    if len(set(y if sample_weight is None else y[sample_weight > 0])) == 1:
        raise Unsupported("a tree does not split a pure node")
    has_gaps = bool(missing and _has_gaps(X))
    tree = _tree(sklearn, X, y, criterion, 1, sample_weight, min_leaf_rows, has_gaps).tree_
    return available(
        feature=lambda: tree.feature[0],
        threshold=lambda: tree.threshold[0],
        gain=lambda: tree.compute_feature_importances(normalize=False).sum(),
        **({"missing_left": lambda: tree.missing_go_to_left[0]} if has_gaps else {}),
    )


@offers("tree.fit", *_TREES)
def tree_fit(
    sklearn: Any,
    X: Array,
    y: Array,
    criterion: str,
    max_depth: int,
    query: Array,
    sample_weight: Array | None = None,
    min_leaf_rows: int = 1,
    missing: int = 0,
) -> Outputs:
    has_gaps = bool(missing and _has_gaps(X, query))
    model = _tree(sklearn, X, y, criterion, max_depth, sample_weight, min_leaf_rows, has_gaps)
    nodes = {
        "feature": lambda: model.tree_.feature,
        "threshold": lambda: model.tree_.threshold,
        "left": lambda: model.tree_.children_left,
        "right": lambda: model.tree_.children_right,
        "impurity": lambda: model.tree_.impurity,
    }
    if has_gaps:
        nodes["missing_left"] = lambda: model.tree_.missing_go_to_left
    if criterion == "squared_error":
        return available(**nodes, predictions=lambda: model.predict(query))
    return available(**nodes, **classified(model, query))
