"""Stacks of values from a domain: a covariance for each component, and shares for each row."""

from dataclasses import replace

import numpy as np

from mlcanon.spec.language.domains import Domain, definite, simplex
from mlcanon.spec.language.draw import Draw, Numbers, Shape


def _stacked(one: Domain, text: str) -> Domain:
    return replace(
        one,
        text=text,
        draw=lambda draw, shape: np.array([one.draw(draw, shape[1:]) for _ in range(shape[0])]),
        contains=lambda value: all(map(one.contains, value)),
        repair=lambda value: np.array([one.repair(part) for part in value]),
    )


definite_matrices = _stacked(definite, "matrices that are symmetric and positive definite")
simplex_rows = _stacked(simplex, "not negative, with each row summing to 1")


def _with_unused(draw: Draw, shape: Shape) -> Numbers:
    rows = simplex_rows.draw(draw, shape)
    if "domain_edge" in draw.traits:
        return np.insert(rows, draw.integer(0, shape[1]), draw.pick([0, 2.0**-60]), axis=1)
    return rows


partly_unused_rows = replace(
    simplex_rows, draw=_with_unused, traits=simplex_rows.traits | {"domain_edge"}
)
"""For what stays defined when a component has no responsibility, or next to none."""
