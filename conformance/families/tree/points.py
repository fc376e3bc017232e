"""Which rows of X and which queries are the same point."""

from dataclasses import dataclass

import numpy as np

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.tree.cuts import Numbers


@dataclass(frozen=True)
class Points:
    """Each point goes by its first row in X."""

    of_rows: Numbers
    of_queries: Numbers
    """−1 for a query that is no row."""
    asked: Numbers
    """For each row, the first query that equals it, or −1."""


def points(evidence: Evidence) -> Points:
    n = evidence.inputs["n"]
    table = np.ascontiguousarray(np.vstack([evidence.inputs["X"], evidence.inputs["query"]]))
    table += 0.0  # −0 has other bytes than 0
    as_bytes = table.view(f"V{table[0].nbytes}")[:, 0]
    _, first, kind = np.unique(as_bytes, return_index=True, return_inverse=True)
    asked, (kinds, queries) = np.full(len(first), -1), np.unique(kind[n:], return_index=True)
    asked[kinds] = queries
    point = np.where(first < n, first, -1)[kind]
    return Points(point[:n], point[n:], asked[kind[:n]])
