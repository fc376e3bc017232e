"""Support vector machines."""

from functools import partial

import numpy as np

from support import svm as plain
from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed, unweighted
from support.svm import chunking, fit, patient, smo

SOFT, HARD = "svm.fit", "svm.fit_hard"
PLANE = ["w", "b"]
SKLEARN = "https://github.com/scikit-learn/scikit-learn"


def by_first_label(value, v):
    return value * v["y"][0]


def doubled(value, v):
    return 2 * value


def last_flipped(labels, v):
    return np.append(labels[:-1], -labels[-1])


CONVENTIONS = {
    "b is rho": {"b": lambda b, v: -b},
    "alpha times y": {"alpha": lambda alpha, v: alpha * v["y"]},
    "first label positive": dict.fromkeys(["w", "b", "decision"], by_first_label),
}


def solving(solve):
    return partial(fit, solve=solve)


def with_a_constant_feature(constant):
    """b is the weight of that feature. An unbounded row at the origin takes up Σαy."""

    def solve(gram, y, least, most, stop):
        padded = np.pad(gram + constant**2, (0, 1)), np.append(y, 0)
        signed, _, _ = smo(*padded, np.append(least, -1e9), np.append(most, 1e9), stop)
        return signed[:-1], *[constant**2 * signed[:-1].sum()] * 2

    return solve


def with_b_from(rows):
    def solve(gram, y, least, most, stop):
        signed, _, _ = smo(gram, y, least, most, stop)
        residuals = (y - gram @ signed)[rows(signed, least, most)]
        return signed, *[residuals.sum() / max(len(residuals), 1)] * 2

    return solve


def squared_hinge(gram, y, least, most, stop):
    ridge = np.diag(0.5 / (most - least))
    return smo(gram + ridge, y, np.where(y > 0, 0, -np.inf), np.where(y > 0, np.inf, 0), stop)


def skipping_equal_rows(gram, y, least, most, stop):
    """Two equal rows give a step no curvature, and such a pair is passed over."""
    equal = gram.diagonal()[:, None] + gram.diagonal() == 2 * gram
    moves = ~np.tril(equal & (y[:, None] != y), -1).any(axis=1)
    return smo(gram, y, least * moves, most * moves, stop)


def dropping_small_multipliers(gram, y, least, most, stop):
    signed, low, high = smo(gram, y, least, most, stop)
    return np.where(np.abs(signed) > 1e-8, signed, 0), low, high


def balanced(v):
    return {"sample_weight": len(v["y"]) / 2 / (v["y"][:, None] == v["y"]).sum(axis=1)}


def with_mean_one(v):
    weights = v.get("sample_weight", np.ones(1))
    return {"sample_weight": weights / weights.mean()}


def among_the_weighted_rows(alpha, v):
    kept = alpha[v.get("sample_weight", np.ones(len(alpha))) > 0]
    return np.pad(kept, (0, len(alpha) - len(kept)))


def with_gamma_1_for_queries(X, Z, kernel, gamma, coef0, degree):
    return plain.kernel_matrix(X, Z, kernel, gamma if Z is X else 1, coef0, degree)


def labelled_by(rule):
    return lambda **v: (answer := fit(**v)) | {"labels": np.where(rule(answer["decision"]), 1, -1)}


def on_a_sample(gram, y, least, most, stop):
    """Of 250 rows."""
    kept = np.arange(len(y)) % (1 + len(y) // 250) == 0
    return smo(gram, y, least * kept, most * kept, stop)


def with_a_float32_cache(gram, *problem):
    return patient(gram.astype(np.float32), *problem)


def with_8_bit_indices(alpha, v):
    return np.bincount(np.arange(len(alpha)) % 256, alpha, len(alpha))


def in_whole_blocks(scores, v):
    """A last, shorter block of queries is left at 0."""
    return scores * (np.arange(len(scores)) < (len(scores) // 1024 * 1024 or np.inf))


def by_the_positive_class(X, y, w, b):
    return np.append(w, b) / plain.margins(X, y, w, b)[y > 0].min(initial=np.inf)


CANDIDATES = [
    *(
        Sound(id, "the most violating pair, and any b", chunking, slips={"labels": last_flipped})
        for id in (SOFT, HARD)
    ),
    *(Sound(id, "expanded", plain.FORMULAS[id]) for id in ("svm.lagrangian", "svm.classify")),
    *(
        Following(id, name, changed(fit, **edits), cases=12)
        for id in (SOFT, HARD)
        for name, edits in CONVENTIONS.items()
    ),
    Following(HARD, "no half in the objective", changed(fit, alpha=doubled), cases=10),
    Following(
        SOFT,
        "no half in the objective",
        changed(fit, lambda v: {"C": v["C"] / 2}, alpha=doubled),
        cases=12,
    ),
    Following(SOFT, "C divided by n", changed(fit, lambda v: {"C": v["C"] / len(v["y"])}), 12),
    Following(SOFT, "C taken for lambda", changed(fit, lambda v: {"C": 1 / v["C"]}), cases=12),
    Following(SOFT, "weights ignored", changed(fit, unweighted), cases=45),
    # Another problem
    Faulty(SOFT, "a penalised intercept", solving(with_a_constant_feature(1)), "balance"),
    Faulty(
        SOFT,
        "a penalised intercept, seen in the plane alone",
        solving(with_a_constant_feature(1)),
        "b",
        keep=PLANE,
    ),
    Faulty(HARD, "no intercept", changed(fit, b=lambda b, v: 0 * b), "margins"),
    Faulty(SOFT, "the squared hinge", solving(squared_hinge), "complementary_slackness"),
    Faulty(SOFT, "a bound that is too high", changed(fit, lambda v: {"C": 1.5 * v["C"]}), "box"),
    Faulty(HARD, "a C of 1e6 for none", partial(fit, C=1e6), "margins", "unstable"),
    *(
        Faulty(
            SOFT,
            f"twice the C, seen in {keep[0]} alone",
            changed(fit, lambda v: {"C": 2 * v["C"]}),
            keep[0],
            keep=keep,
        )
        for keep in (["labels"], ["decision"], ["w"])
    ),
    Faulty(SOFT, "balanced classes only", changed(fit, balanced), "box"),
    Faulty(SOFT, "weights of mean 1 only", changed(fit, with_mean_one), "complementary_slackness"),
    Faulty(SOFT, "gamma of 1 only", changed(fit, lambda v: {"gamma": 1}), "decision"),
    # The solver
    Faulty(SOFT, "a stop at 0.1", partial(fit, stop=0.1), "complementary_slackness"),
    Faulty(SOFT, "at most 200 steps", solving(partial(smo, steps=200)), "complementary_slackness"),
    Faulty(HARD, "at most 10 steps", solving(partial(smo, steps=10)), "margins", keep=PLANE),
    Faulty(SOFT, "no equal rows only", solving(skipping_equal_rows), "complementary_slackness"),
    Faulty(
        SOFT,
        "b from every support vector",
        solving(with_b_from(lambda signed, least, most: signed != 0)),
        "complementary_slackness",
    ),
    Faulty(
        SOFT,
        "b is 0 where no multiplier is free",
        solving(with_b_from(lambda signed, least, most: (least < signed) & (signed < most))),
        "b",
        keep=["b"],
    ),
    Faulty(
        HARD,
        "multipliers below 1e-8 are dropped",
        solving(dropping_small_multipliers),
        "margins",
        "unstable",
    ),
    # Outputs that contradict each other, and queries
    Faulty(
        SOFT,
        "signed multipliers of the other class",
        changed(fit, alpha=lambda alpha, v: -alpha * v["y"]),
        "box",
        options={"conventions": ("alpha times y",)},
        report=f"{SKLEARN}/issues/4262",
    ),
    Faulty(
        SOFT,
        "indices that skip the rows of no weight",
        changed(fit, alpha=among_the_weighted_rows),
        "box",
        report=f"{SKLEARN}/pull/27763",
    ),
    Faulty(HARD, "w of unit length", changed(fit, w=lambda w, v: w / np.linalg.norm(w)), "w"),
    Faulty(
        SOFT,
        "gamma is lost after the fit",
        partial(fit, matrix=with_gamma_1_for_queries),
        "decision",
    ),
    Faulty(SOFT, "labels cut at a half", labelled_by(lambda decision: decision > 0.5), "agreement"),
    Faulty(
        SOFT,
        "labels cut at the batch's mean",
        labelled_by(lambda decision: decision > decision.mean()),
        "labels",
        keep=["labels"],
        report="https://github.com/nfmcclure/tensorflow_cookbook/issues/99",
    ),
    # Large inputs
    FaultyAtSize(SOFT, "a sample of the rows", solving(on_a_sample), "many_rows"),
    FaultyAtSize(SOFT, "at most 100,000 steps", solving(partial(smo, steps=10**5)), "large_C"),
    FaultyAtSize(
        SOFT,
        "a cache in float32",
        solving(with_a_float32_cache),
        "large_C",
        options={"tolerance": 1e-3},
    ),
    FaultyAtSize(HARD, "a C of 1e8 for none", partial(fit, C=1e8, solve=patient), "thin_margin"),
    FaultyAtSize(
        HARD, "a last block is dropped", changed(fit, decision=in_whole_blocks), "many_queries"
    ),
    # Formulas
    Faulty("svm.classify", "the sign of 0 is 0", lambda **v: np.sign(plain.decision(**v)), "value"),
    Faulty("svm.canonical_scaling", "the positive class alone", by_the_positive_class, "value"),
    Faulty(
        "svm.decision",
        "multipliers of 1 only",
        lambda alpha, **v: plain.decision(alpha=np.sign(alpha), **v),
        "value",
    ),
    Faulty(
        "svm.margin",
        "a floor under the norm",
        lambda w: 2 / max(np.linalg.norm(w), 1e-5),
        "value",
        "unstable",
    ),
]
