"""Stacks of values from a domain: a covariance for each component, and shares for each row."""

from dataclasses import replace

import numpy as np

from mlcanon.spec.core.domains import Domain, definite, simplex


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
