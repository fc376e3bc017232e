"""Multilayer perceptrons."""

import numpy as np

from mlcanon.spec import entries
from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed
from support.networks import ACTIVATIONS, network

FIT, GITHUB = "mlp.fit", "https://github.com/"
descent = network()


def layer(W, a, b, activation):
    return ACTIVATIONS[activation][0](sum(W.T[::-1] * a[::-1, None], b))


def hidden_delta(W, delta, z, activation):
    """The slope comes from the activation's value, and ReLU's is ½ at 0."""
    a = ACTIVATIONS[activation][0](z)
    slopes = {"relu": (1 + np.sign(z)) / 2, "sigmoid": a - a * a, "tanh": (1 - a) * (1 + a)}
    return delta @ (W * slopes.get(activation, 1))


def in_batches(size):
    def fit(X, Y, steps, **v):
        for start in [*range(0, len(X), size)] * steps:
            answer = descent(X[start : start + size], Y[start : start + size], steps=1, **v)
            v |= {name: answer[name] for name in ("weights", "biases")}
        return descent(X, Y, steps=0, **v)

    return fit


def revising(revise):
    """After each step, `revise(new, old, older, rate)` gives each array."""

    def fit(steps, **v):
        older = v
        for _ in range(steps):
            new = descent(steps=1, **v)
            arrays = {k: zip(new[k], v[k], older[k], strict=True) for k in ("weights", "biases")}
            older, v = v, v | {k: [revise(*a, v["rate"]) for a in arrays[k]] for k in arrays}
        return descent(steps=0, **v)

    return fit


def stops_on_a_small_gain(steps, **v):
    answer = descent(steps=0, **v)
    for taken in range(1, steps + 1):
        before, answer = answer, descent(steps=taken, **v)
        if before["cost"] - answer["cost"] < 1e-4:
            break
    return answer


def centred_queries(v):
    return {"query": v["query"] - v["query"].mean(axis=0) + v["X"].mean(axis=0)}


def as_one_softmax(value, v):
    exclusive = v["loss"] == "log_loss" and value.shape[1] > 1
    return value / value.sum(axis=1, keepdims=True) if exclusive else value


def stale_predictions(**v):
    return descent(**v) | {"predictions": descent(**v | {"steps": v["steps"] - 1})["predictions"]}


def overflowing(z, activation):
    naive = np.exp(z) / (1 + np.exp(z))
    return naive if activation == "sigmoid" else ACTIVATIONS[activation][0](z)


def square_only(W, delta, z, activation):
    return hidden_delta(W.T if len(W) == len(z) else W, delta, z, activation)


def faulty(name, function, check, verdict="wrong", report=""):
    return Faulty(FIT, name, function, check, verdict, keep=[check], report=report)


def slipping(name, check, verdict="wrong", report=""):
    return faulty(name, network(name), check, verdict, report)


CANDIDATES = [
    Sound(FIT, "samples in columns", descent),
    Sound("mlp.layer", "from the bias, backwards", layer),
    Sound("mlp.hidden_delta", "slopes from the activations", hidden_delta),
    *(
        Following(FIT, name, network(name), 8, ["biases", "cost"])
        for name in [*entries[FIT].conventions, *entries[FIT].mistakes]
    ),
    slipping("the sigmoid's slope for all", "weights", report=GITHUB + "ttezel/nn/issues/8"),
    slipping("deltas stop after one hidden layer", "weights"),
    slipping("gradients never reset", "biases"),
    slipping("clipped probabilities", "cost", "unstable"),
    slipping("clipped deltas", "weights"),
    Faulty(
        FIT,
        "a cost that is not the gradient's",
        network("squared error reported per output"),
        "cost",
        "convention",
        keep=["cost"],
        report=GITHUB + "scikit-learn/scikit-learn/issues/8349",
    ),
    Faulty(
        "mlp.hidden_delta",
        "activated twice",
        lambda z, **v: hidden_delta(z=ACTIVATIONS[v["activation"]][0](z), **v),
        "value",
        report=GITHUB + "davidrmiller/neural2d/issues/40",
    ),
    faulty(
        "penalised biases",
        revising(lambda new, old, older, rate: new - 1e-4 * rate * old * (old.ndim == 1)),
        "biases",
    ),
    faulty("momentum", revising(lambda new, old, older, _: new + 0.9 * (old - older)), "weights"),
    faulty("an early stop", stops_on_a_small_gain, "weights"),
    faulty("batches of 16", in_batches(16), "weights"),
    FaultyAtSize(FIT, "batches of 200", in_batches(200), "large_arrays"),
    FaultyAtSize(
        FIT, "a sample", changed(descent, lambda v: {k: v[k][: 2**16] for k in "XY"}), "many_rows"
    ),
    FaultyAtSize(
        FIT,
        "at most 200 steps",
        changed(descent, lambda v: {"steps": min(v["steps"], 200)}),
        "many_steps",
    ),
    faulty("centred by the query batch", changed(descent, centred_queries), "predictions"),
    faulty("predictions of other weights", stale_predictions, "predictions"),
    faulty("one output only", changed(descent, predictions=as_one_softmax), "predictions"),
    faulty(
        "hard targets only",
        changed(descent, lambda v: {"Y": v["Y"].round()} if v["loss"] == "log_loss" else {}),
        "cost",
        "unstable",
    ),
    Faulty("mlp.activate", "a sigmoid that overflows", overflowing, "value", "unstable"),
    Faulty("mlp.hidden_delta", "a square matrix is not transposed", square_only, "value"),
    Faulty(
        "mlp.layer",
        "clipped weighted inputs",
        lambda W, a, b, activation: ACTIVATIONS[activation][0](np.clip(W @ a + b, -500, 500)),
        "value",
        "unstable",
    ),
]
