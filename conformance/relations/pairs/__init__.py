"""For each relation's checks, the two calls that must agree."""

from collections.abc import Mapping

from mlcanon.conformance.relations.pairs import forms, routes, rows
from mlcanon.conformance.relations.pairs.pair import Checks

CHECKS: Mapping[str, Checks] = {
    "relation.weights": rows.WEIGHTS,
    "relation.row_order": rows.ROW_ORDER,
    "relation.sparse": forms.SPARSE,
    "relation.layout": forms.LAYOUT,
    "relation.dtype": forms.DTYPE,
    "relation.labels": forms.LABELS,
    "relation.batch": routes.BATCH,
    "relation.outputs": routes.OUTPUTS,
    "relation.refit": routes.REFIT,
    "relation.threads": routes.THREADS,
    "relation.agreement": routes.AGREEMENT,
}
