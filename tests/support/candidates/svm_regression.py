"""Support vector regression."""

from functools import partial

import numpy as np

from mlcanon.conformance.adapter import Unsupported
from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed, unweighted
from support.candidates.svm import (
    among_the_weighted_rows,
    doubled,
    with_8_bit_indices,
    with_a_constant_feature,
    with_b_from,
    with_mean_one,
)
from support.svm import patient, regress, smo

FIT = "svm.fit_regression"
KKT = "complementary_slackness"


def solving(solve):
    return partial(regress, solve=solve)


def inside_the_box(gram, edges, least, most, stop):
    """As an interior-point method ends: no multiplier is on its bound, even if all belong at 0."""
    margin = (most - least) * 1e-13 / (1 + gram.diagonal().max() * most.max() / (stop * 1e6 or 1))
    signed, low, high = patient(gram, edges, least, most, stop)
    return np.clip(signed, least + margin, most - margin / 2), low, high


def on_few_rows(**v):
    if len(v["y"]) > 301:
        raise Unsupported("the other sound solver takes the larger tables")
    return regress(**v, solve=inside_the_box)


def squared_loss(gram, edges, least, most, stop):
    ridge = np.diag(0.5 / (most - least))
    return smo(gram + ridge, edges, np.where(least, -1e9, 0), np.where(most, 1e9, 0), stop)


def without_the_tube_in_b(gram, edges, least, most, stop):
    """The mean of y − Kα over the free rows."""
    signed, low, high = smo(gram, edges, least, most, stop)
    y = np.tile(edges.reshape(2, -1).mean(axis=0), 2)
    residuals = (y - gram @ signed)[(least < signed) & (signed < most)]
    return (signed, *[residuals.mean()] * 2) if len(residuals) else (signed, low, high)


def in_standard_units(v):
    spread = v["y"].std() or 1
    return {"C": v["C"] * spread, "epsilon": v["epsilon"] * spread}


CANDIDATES = [
    Sound(FIT, "two multipliers for each row, and any b", solving(patient)),
    Sound(FIT, "no multiplier on its bound", on_few_rows),
    Following(FIT, "b is rho", changed(regress, b=lambda b, v: -b), cases=12),
    Following(
        FIT,
        "no half in the objective",
        changed(regress, lambda v: {"C": v["C"] / 2}, alpha=doubled),
        cases=12,
    ),
    *(
        Following(FIT, name, changed(regress, inputs), cases=12)
        for name, inputs in {
            "C divided by n": lambda v: {"C": v["C"] / len(v["y"])},
            "C taken for lambda": lambda v: {"C": 1 / v["C"]},
            "epsilon is the whole width": lambda v: {"epsilon": v["epsilon"] / 2},
            "epsilon ignored": lambda v: {"epsilon": 0},
        }.items()
    ),
    Following(FIT, "weights ignored", changed(regress, unweighted), cases=45),
    # Another problem
    Faulty(FIT, "a penalised intercept", solving(with_a_constant_feature(1)), "balance"),
    Faulty(FIT, "the squared loss", solving(squared_loss), KKT),
    Faulty(FIT, "targets are standardised", changed(regress, in_standard_units), KKT),
    Faulty(FIT, "weights of mean 1 only", changed(regress, with_mean_one), KKT),
    Faulty(
        FIT,
        "a default for a tube of 0",
        changed(regress, lambda v: {"epsilon": v["epsilon"] or 0.1}),
        KKT,
    ),
    *(
        Faulty(
            FIT,
            f"twice the C, seen in {output} alone",
            changed(regress, lambda v: {"C": 2 * v["C"]}),
            output,
            keep=[output],
        )
        for output in ("b", "predictions")
    ),
    # The solver
    Faulty(FIT, "a stop at a twentieth of the range", partial(regress, stop=0.05), KKT),
    Faulty(
        FIT,
        "an absolute stop",
        solving(lambda *problem: smo(*problem[:-1], max(problem[-1], 1e-7))),
        KKT,
        "unstable",
    ),
    Faulty(FIT, "b leaves out the tube", solving(without_the_tube_in_b), KKT),
    Faulty(
        FIT,
        "b is 0 where no multiplier is free",
        solving(with_b_from(lambda signed, least, most: (least < signed) & (signed < most))),
        "b",
        keep=["b"],
    ),
    # Outputs that contradict each other
    Faulty(FIT, "unsigned multipliers", changed(regress, alpha=lambda a, v: np.abs(a)), "balance"),
    Faulty(FIT, "multipliers of the other sign", changed(regress, alpha=lambda a, v: -a), KKT),
    Faulty(
        FIT,
        "indices that skip the rows of no weight",
        changed(regress, alpha=among_the_weighted_rows),
        KKT,
    ),
    Faulty(
        FIT,
        "predictions on the edge of the tube",
        changed(regress, predictions=lambda values, v: values + v["epsilon"]),
        "predictions",
    ),
    # Large inputs
    FaultyAtSize(FIT, "indices of 8 bits", changed(regress, alpha=with_8_bit_indices), "many_rows"),
    FaultyAtSize(
        FIT,
        "C is capped at 100, seen in the predictions alone",
        changed(regress, lambda v: {"C": min(v["C"], 100)}),
        "large_C",
        keep=["predictions"],
    ),
]
