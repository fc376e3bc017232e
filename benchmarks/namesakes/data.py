"""Real tables that scikit-learn and statsmodels install. Their docs give the credits."""

import importlib
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn import datasets
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from benchmarks.speed.data import Floats

MOST_ROWS = 450
# A table of statsmodels has its target's column here. One of scikit-learn has None.
CLASSES = {
    **dict.fromkeys(["iris", "wine", "breast_cancer", "digits"]),
    "anes96": "PID",
    "ccard": "OWNRENT",
    "fair": "religious",
    "grunfeld": "firm",
    "modechoice": "choice",
    "randhie": "hlthg",
}
# Each target is above 0, as the Gamma deviance needs.
NUMBERS = {
    "diabetes": None,
    "anes96": "age",
    "ccard": "AVGEXP",
    "elnino": "DEC",
    "engel": "foodexp",
    "fair": "yrs_married",
    "grunfeld": "invest",
    "macrodata": "unemp",
    "star98": "NBELOW",
    "statecrime": "murder",
}


class Split(NamedTuple):
    X: Floats
    y: Any
    held_X: Floats
    held_y: Any


class Table(NamedTuple):
    name: str
    target: str | None
    classes: bool
    standardised: bool

    def __str__(self) -> str:
        return f"{self.name}, {'standardised' if self.standardised else 'raw'}"

    def split(self, seed: int) -> Split:
        """Two thirds to fit and one third held out, of `MOST_ROWS` drawn at random."""
        X, y = _read(self.name, self.target)
        third = min(len(X), MOST_ROWS) // 3
        sizes = {"train_size": 2 * third, "test_size": third, "random_state": seed}
        X, held_X, y, held_y = train_test_split(X, y, stratify=y if self.classes else None, **sizes)
        scaler = StandardScaler(with_mean=self.standardised, with_std=self.standardised).fit(X)
        return Split(scaler.transform(X), y, scaler.transform(held_X), held_y)


@cache
def _read(name: str, target: str | None) -> tuple[Floats, Any]:
    if target is None:
        raw = {"scaled": False} if name == "diabetes" else {}
        bunch = getattr(datasets, f"load_{name}")(**raw)
        return bunch.data, bunch.target
    frame = importlib.import_module(f"statsmodels.datasets.{name}").load_pandas().data
    return frame.drop(columns=target).select_dtypes("number").to_numpy(float), np.array(
        frame[target]
    )


def tables(*, classes: bool) -> Iterator[Table]:
    for name, target in (CLASSES if classes else NUMBERS).items():
        for standardised in (False, True):
            yield Table(name, target, classes, standardised)
