"""Newton boosting."""

import numpy as np

from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed
from support.gboost import binned, whole_blocks
from support.newton import LEFT, VARIANTS, fit_newton

ID, ALL = "gboost.fit_newton", {"inputs": ("missing",)}
STAGES, LAST = ["stages"], ["predictions"]
# How many cases it takes to show each variant that the first few do not.
CASES = {
    "least gain of 1e-6": 20,
    "rows estimated from H": 60,
    "rows without weight count": 60,
    "no step below min_child_weight": 60,
    "weights ignored": 60,
}


def faulty(name, check="stages", verdict="wrong", keep=STAGES, **settings):
    return Faulty(ID, name, changed(fit_newton, lambda v: settings), check, verdict, keep, ALL)


def altered(name, inputs, verdict="wrong"):
    return Faulty(ID, name, changed(fit_newton, inputs), "stages", verdict, STAGES, ALL)


def zero_for_missing(v):
    return {name: np.nan_to_num(v[name]) for name in ("X", "query")}


def mean_weight_of_one(v):
    return {"sample_weight": w / w.mean()} if (w := v.get("sample_weight")) is not None else {}


def sigmoids(**v):
    answer = fit_newton(**v)
    if v["loss"] == "softmax":
        each = 1 / (1 + np.exp(-answer["predictions"]))
        answer["probabilities"] = each / each.sum(axis=1, keepdims=True)
    return answer


CANDIDATES = [
    Sound(
        ID,
        "any tie, threshold and side for the missing",
        fit_newton,
        slips={"labels": lambda labels, v: np.append(int(labels[0] == 0), labels[1:])},
    ),
    *(
        Following(ID, name, changed(fit_newton, change), CASES.get(name, 12), STAGES)
        for name, change in VARIANTS.items()
    ),
    faulty(
        "splits by the gradients' squared error", merit=lambda G, H, rows, l2: G**2 / (rows + l2)
    ),
    faulty(
        "no penalty in the gain", "predictions", keep=LAST, merit=lambda G, H, rows, l2: G**2 / H
    ),
    faulty("a penalty without the half", value=lambda G, H, l2: -G / (H + 2 * l2)),
    faulty("H must exceed its minimum", is_heavy=lambda H, rows, least: least < H),
    faulty("min_child_weight counts rows", is_heavy=lambda H, rows, least: least <= rows),
    faulty("a Hessian without the weights", bends=lambda p, weights: p * (1 - p)),
    faulty(
        "gradients renewed for each class", "probabilities", keep=["probabilities"], in_turn=True
    ),
    faulty("splits that lose are taken", least_gain=-np.inf),
    faulty("the missing always go left", missing_sides=(LEFT,)),
    faulty("the missing are never parted from the rest", parts_missing=False),
    faulty("queries forget the side of the missing", forgets_side=True),
    faulty("a least gain of 1e-12", verdict="unstable", least_gain=1e-12),
    altered("missing values are zeros", zero_for_missing),
    altered("weights scaled to a mean of 1", mean_weight_of_one),
    altered("one row more in a leaf", lambda v: {"min_leaf_rows": v.get("min_leaf_rows", 0) + 1}),
    altered(
        "a least leaf of at most 10",
        lambda v: {"min_leaf_rows": min(v.get("min_leaf_rows", 1), 10)},
    ),
    altered("initial ignored", lambda v: {"initial": 0 * v["initial"]}),
    FaultyAtSize(ID, "255 bins", changed(fit_newton, binned), "many_rows"),
    FaultyAtSize(ID, "a last block dropped", changed(fit_newton, whole_blocks), "many_raw_rows"),
    FaultyAtSize(
        ID,
        "an 8-bit class",
        changed(fit_newton, lambda v: {"y": v["y"] % 256} if v["loss"] == "softmax" else {}),
        "many_classes",
    ),
    FaultyAtSize(
        ID,
        "an 8-bit feature",
        changed(fit_newton, lambda v: {name: v[name][:, :256] for name in ("X", "query")}),
        "many_columns",
    ),
    Faulty(ID, "normalised sigmoids for softmax", sigmoids, "probabilities"),
    Faulty(
        ID,
        "labels of the first two classes only",
        changed(fit_newton, labels=lambda labels, v: np.minimum(labels, 1)),
        "labels",
        keep=["labels"],
    ),
]
