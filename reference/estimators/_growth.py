"""The parameters that limit a tree, for trees, forests and boosting."""

import math
import numbers
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypedDict

from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Real, Whole
from mlcanon.reference.tree import Limits

MaxFeatures: TypeAlias = Literal["sqrt", "log2"] | Real | None


class Arguments(TypedDict):
    """Keywords of `tree.fit`, and of the fits of its ensembles."""

    max_depth: int | None
    min_leaf_rows: int
    features: int
    limits: Limits


def _rows(name: str, value: object, n: int, least: int) -> int:
    """A whole number is a count, and a float a share of the n rows."""
    if isinstance(value, numbers.Integral):
        return validate.whole(name, value, at_least=least)
    return max(least, math.ceil(n * validate.real(name, value, above=0, at_most=1)))


def _features(max_features: MaxFeatures, d: int) -> int:
    if max_features is None:
        return d
    if isinstance(max_features, str):
        root = validate.word("max_features", max_features, ["sqrt", "log2"]) == "sqrt"
        return math.isqrt(d) if root else max(1, int(math.log2(d)))
    if isinstance(max_features, numbers.Integral):
        return min(d, validate.whole("max_features", max_features, at_least=1))
    return max(1, int(d * validate.real("max_features", max_features, above=0, at_most=1)))


def _optional(name: str, value: object, least: int) -> int | None:
    return None if value is None else validate.whole(name, value, at_least=least)


@dataclass(eq=False, repr=False, kw_only=True)
class Growth:
    """The base of an estimator's parameters, which may give any of these another default."""

    max_depth: Whole | None = None
    min_samples_split: Real = 2
    min_samples_leaf: Real = 1
    min_weight_fraction_leaf: Real = 0.0
    max_features: MaxFeatures = None
    max_leaf_nodes: Whole | None = None
    min_impurity_decrease: Real = 0.0
    ccp_alpha: Real = 0.0

    def _growth(self, n: int, d: int) -> Arguments:
        """The reference's arguments for an X of n × d."""
        limits = Limits(
            min_split_rows=_rows("min_samples_split", self.min_samples_split, n, 2),
            min_leaf_share=validate.real(
                "min_weight_fraction_leaf", self.min_weight_fraction_leaf, at_least=0, at_most=0.5
            ),
            min_gain=validate.real("min_impurity_decrease", self.min_impurity_decrease, at_least=0),
            max_leaves=_optional("max_leaf_nodes", self.max_leaf_nodes, 2),
            leaf_cost=validate.real("ccp_alpha", self.ccp_alpha, at_least=0),
        )
        return Arguments(
            max_depth=_optional("max_depth", self.max_depth, 0),
            min_leaf_rows=_rows("min_samples_leaf", self.min_samples_leaf, n, 1),
            features=_features(self.max_features, d),
            limits=limits,
        )
