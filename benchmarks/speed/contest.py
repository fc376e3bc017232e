"""What is timed: one problem, and the libraries that solve it."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

OURS, SKLEARN, INTEL, LIGHTGBM = "mlcanon", "scikit-learn", "Intel", "LightGBM"
XGBOOST, SKGLM, CELER, GLUM, FAISS = "XGBoost", "skglm", "celer", "glum", "faiss"
_ROOTS = {SKLEARN: "sklearn", INTEL: "sklearnex"}


@dataclass(frozen=True)
class Runner:
    """`solve` and `predict` are timed. `flaw` measures what `solve` returned: less is better.

    One with a `remark` solves another problem, as with binned features, and is only reported.
    """

    library: str
    solve: Callable[[], Any]
    flaw: Callable[[Any], float]
    predict: Callable[[Any], object] | None = None
    remark: Callable[[Any], str] | None = None


@dataclass(frozen=True)
class Contest:
    """A library may run more than once, with different solvers, and its fastest counts.

    `sizes` gives the symbols of the entry's cost their values, from our answer.
    """

    measure: str
    ours: Runner
    peers: Sequence[Runner]
    sizes: Callable[[Any], Mapping[str, float]]
    floor: float = 0.0
    margin: float = 0.0

    def as_good(self, flaw: float, other: float) -> bool:
        """A flaw below `floor` is rounding, or the tolerance that both were asked for."""
        return flaw <= max(other + self.margin * abs(other), self.floor)


@dataclass(frozen=True)
class Workload:
    """`build(n)` makes the contest on n rows. `growth_rows` are the fewer of the growth's two.

    `target` is the ratio to reach over scikit-learn, and `over_fastest` that over the fastest peer
    whose answer is as good. Any of the three may be 0, for none. The `standing` ones make the mean.
    """

    name: str
    entry: str
    build: Callable[..., Contest]
    rows: int
    target: float
    growth_rows: int
    variations: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    predicts: bool = False
    over_fastest: float = 0
    standing: bool = False


WEIGHTS = {"weights": {"weighted": True}}


def peer(library: str, path: str) -> Any:
    """A peer's class, such as "svm.SVC", or None if that library is not installed."""
    module, _, name = f"{_ROOTS.get(library, library.lower())}.{path}".rpartition(".")
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, OSError):
        if library == SKLEARN:
            raise
        return None


def estimators(
    libraries: Sequence[str],
    path: str,
    settings: Mapping[str, object],
    fit: Callable[[Any], Any],
    flaw: Callable[[Any], float],
    predict: Callable[[Any], object] | None = None,
) -> list[Runner]:
    """A runner for each of these libraries that is installed."""

    def runner(library: str, kind: Any) -> Runner:
        return Runner(library, lambda: fit(kind(**settings)), flaw, predict)

    return [runner(one, kind) for one in libraries if (kind := peer(one, path)) is not None]
