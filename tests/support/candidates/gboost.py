"""Gradient boosting."""

from functools import partial

import numpy as np

from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed, unweighted
from support.gboost import (
    FIT_VARIANTS,
    best_step,
    binned,
    first_rows,
    fit,
    hundred_rounds,
    initial,
    loss,
    residuals,
    step_size,
    whole_blocks,
)

INITIAL, STEP, FIT = "gboost.initial", "gboost.step_size", "gboost.fit"
LAST = ["predictions"]


def squared(v):
    return {"loss": "squared_error"}


def stepping(step):
    """A fit with another line search, which is given the right one's result too."""
    return partial(fit, search=lambda *given: step(best_step(*given), *given))


def one_newton_step(y, F, h, loss):
    if loss != "log_loss":
        return step_size(y, F, h, loss)
    p = 1 / (1 + np.exp(-F))
    return {"step": h @ (y - p) / (h**2 @ (p * (1 - p)))}


def unweighted_median(y, F, h, loss):
    if loss != "absolute_error":
        return step_size(y, F, h, loss)
    return {"step": np.median((y - F)[h != 0] / h[h != 0])}


def whole_weights(v):
    return {"sample_weight": np.ceil(v.get("sample_weight", np.ones(len(v["y"]))))}


def smoothed_odds(y, loss):
    return (
        {"initial": np.log((y.sum() + 1) / ((1 - y).sum() + 1))}
        if loss == "log_loss"
        else initial(y, loss)
    )


def naive_loss(y, F, loss, sound=loss):
    p = np.clip(1 / (1 + np.exp(-F)), 1e-15, 1 - 1e-15)
    return -np.log(np.where(y, p, 1 - p)).sum() if loss == "log_loss" else sound(y, F, loss)


CANDIDATES = [
    Sound(INITIAL, "inside the interval of medians", initial),
    Sound(STEP, "Brent's method, or inside the interval", step_size),
    Sound(
        FIT,
        "any tie, median and subgradient",
        fit,
        slips={"labels": lambda labels, v: np.append(1 - labels[0], labels[1:])},
    ),
    Sound("gboost.loss", "by logaddexp", loss),
    Sound("gboost.residuals", "another subgradient", residuals),
    Following(INITIAL, "weights ignored", changed(initial, unweighted), cases=24),
    Following(INITIAL, "mean for every loss", changed(initial, squared)),
    Following(STEP, "sign lost", changed(step_size, lambda v: {"h": -v["h"]}), cases=9),
    Following(STEP, "least squares for every loss", changed(step_size, squared), cases=9),
    *(
        Following(
            FIT,
            name,
            changed(fit, change),
            45 if "weights" in name else 15,
            None if "leaf" in name else LAST,
        )
        for name, change in FIT_VARIANTS.items()
    ),
    Faulty(INITIAL, "whole weights only", changed(initial, whole_weights), "initial", "unstable"),
    Faulty(INITIAL, "smoothed log-odds", smoothed_odds, "initial"),
    Faulty(
        INITIAL,
        "balanced classes only",
        changed(initial, initial=lambda value, v: value * (v["loss"] != "log_loss")),
        "initial",
    ),
    Faulty(STEP, "one Newton step", one_newton_step, "step"),
    Faulty(STEP, "a median without the weights |h|", unweighted_median, "step"),
    Faulty(STEP, "never negative", changed(step_size, step=lambda step, v: max(step, 0)), "step"),
    Faulty(FIT, "a search from 0 to 1", stepping(lambda step, *_: min(step, 1)), "stages"),
    Faulty(
        FIT,
        "unit weights in the search",
        stepping(lambda step, y, F, h, weights, *rest: best_step(y, F, h, np.sign(weights), *rest)),
        "stages",
    ),
    Faulty(
        FIT,
        "a doubled gradient without a search",
        stepping(lambda step, y, F, h, weights, loss, end: 2 if loss == "squared_error" else step),
        "stages",
    ),
    Faulty(FIT, "penalised leaves", partial(fit, penalty=1), "stages"),
    Faulty(FIT, "second-best split", partial(fit, second_best=True), "predictions", keep=LAST),
    Faulty(
        FIT,
        "one round too few",
        changed(fit, lambda v: {"rounds": max(v["rounds"] - 1, 1)}),
        "predictions",
        keep=LAST,
    ),
    Faulty(
        FIT,
        "right only at a rate of 1",
        changed(
            fit,
            lambda v: {"rate": 1},
            predictions=lambda F, v: F * v["rate"],
        ),
        "predictions",
        keep=LAST,
    ),
    Faulty(
        FIT,
        "a depth of 0 is no limit",
        changed(fit, lambda v: {"max_depth": v["max_depth"] or 9}),
        "stages",
        "unstable",
    ),
    Faulty(
        FIT,
        "the query is centred by itself",
        changed(fit, lambda v: {name: v[name] - v[name].mean(0) for name in ("X", "query")}),
        "stages",
    ),
    Faulty(
        FIT,
        "probabilities of doubled scores",
        changed(fit, probabilities=lambda p, v: p**2 / (p**2).sum(axis=1, keepdims=True)),
        "probabilities",
    ),
    Faulty(
        FIT,
        "labels cut the scores at one half",
        lambda **v: (answer := fit(**v)) | {"labels": (answer["predictions"] > 0.5).astype(int)},
        "labels",
    ),
    FaultyAtSize(INITIAL, "a last block dropped", changed(initial, whole_blocks), "many_rows"),
    FaultyAtSize(
        INITIAL, "a sample", changed(initial, first_rows(lambda n: 2**16)), "many_raw_rows"
    ),
    FaultyAtSize(
        STEP, "a sample", changed(step_size, first_rows(lambda n: 2**12)), "many_raw_rows"
    ),
    FaultyAtSize(
        STEP,
        "a 16-bit length",
        changed(step_size, first_rows(lambda n: n % 2**16)),
        "many_raw_rows",
    ),
    FaultyAtSize(FIT, "255 bins", changed(fit, binned), "many_rows"),
    FaultyAtSize(FIT, "a sample", changed(fit, first_rows(lambda n: 2**16)), "many_rows"),
    FaultyAtSize(FIT, "at most 100 rounds", hundred_rounds(fit), "many_steps"),
    Faulty("gboost.loss", "clipped probabilities", naive_loss, "value", "unstable"),
    Faulty(
        "gboost.residuals",
        "no ties only",
        lambda y, F, loss: residuals(y, F, loss, kink=np.nan),
        "value",
    ),
]
