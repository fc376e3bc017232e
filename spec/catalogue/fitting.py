"""What the problems of many families share: queries, sample weights and common outputs."""

import numpy as np
from sympy import Expr

from mlcanon.spec.catalogue.judged import Requirement, Variant
from mlcanon.spec.catalogue.statement import Condition
from mlcanon.spec.language.domains import flag, positions, queries, row_weights
from mlcanon.spec.language.nodes import ArgMax, Each
from mlcanon.spec.language.statements import Equals
from mlcanon.spec.language.symbols import K, d, k, m, n, q
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Matrix, Scalar, Vector

X = Matrix("X", n, d, domain=positions)
query = Matrix("query", m, d, domain=queries)
sample_weight = Vector("sample_weight", n, domain=row_weights).optional(lambda v: np.ones(v["n"]))
missing = Scalar("missing", domain=flag).on_request(lambda v: 0)
"""At 1, the inputs that have the trait "missing" may hold NaN."""

labels = Vector("labels", m)
probabilities = Matrix("probabilities", m, K)
predictions = Vector("predictions", m)


def labels_follow_probabilities(classes: Expr | int = K) -> Condition:
    claim = Equals("labels", Each(ArgMax(probabilities[q, k], k < classes), q < m))
    return Condition("agreement", "each label is a most probable class", claim)


def _every_class_weighs(values: Values) -> bool:
    y = values["y"]
    weighs = values["sample_weight"] > 0
    return bool(y.dtype.kind == "f" or weighs.all() or np.isin(y, np.unique(y[weighs])).all())


weighted_classes = Requirement("every class keeps some weight", _every_class_weighs)
weights_ignored = Variant(inputs=lambda v: {"sample_weight": np.ones(v["n"])})
