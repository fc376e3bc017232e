"""Mixtures."""

from functools import partial

import numpy as np

from support.candidate import Faulty, Following, Sound, changed
from support.gmm import em, posterior, scores

FIT, PARAMETERS = "gmm.fit", ["weights", "covariances"]

CANDIDATES = [
    Sound(FIT, "EM in logarithms", em),
    Sound("gmm.density", "from logarithms", lambda **v: np.exp(scores(**v)).sum(axis=1)),
    Sound("gmm.responsibilities", "from logarithms", lambda **v: posterior(**v)[0]),
    Following(
        FIT,
        "mean log-likelihood",
        changed(em, log_likelihood=lambda value, v: value / len(v["X"])),
        cases=8,
    ),
    Following(FIT, "covariances about the old means", partial(em, slip="old means"), 4, PARAMETERS),
    Faulty(FIT, "squares first", partial(em, slip="squares first"), "covariances", "unstable"),
]
