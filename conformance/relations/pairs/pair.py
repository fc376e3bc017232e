"""Two calls that must agree."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from mlcanon.conformance.relations.calls import Call
from mlcanon.conformance.relations.trials import SCORES, Output, Trial

# Two fits may each end at a solver's own tolerance. The same steps differ only by rounding.
_OF_TWO_FITS, _OF_THE_SAME_STEPS = 1e-3, 1e-5


@dataclass(frozen=True)
class Pair:
    expected: Call
    got: Call
    same_draws: bool = False
    """With one seed, the two must make the same random choices."""
    is_one_model: bool = False
    """Then even the names of clusters, and the order and signs of components, must be the same."""
    is_float32: bool = False
    counts_may_tie: bool = False
    """Two classes may have equal shares of a leaf, and then their order decides."""
    orders_rows: bool = False
    """The order of the rows is part of the pair, so a control cannot change it."""
    premise: "Pair | None" = None
    """The pair applies only if these two agree."""
    sized: "Pair | None" = None
    """If these two differ by chance, the model's draws follow the number of rows."""

    @property
    def tolerance(self) -> float:
        """As a share of an output's size."""
        return _OF_THE_SAME_STEPS if self.same_draws else _OF_TWO_FITS * (1 + 9 * self.is_float32)


Checks = Mapping[str, Callable[[Trial], Pair | None]]
"""By name, what makes a check's pair, or None where it does not apply."""


def is_telling(trial: Trial, output: Output) -> bool:
    """Between two fits, a label says no more than its scores do, and a tie may go either way."""
    return not (output.name == "predict" and trial.kind != "regressor" and trial.gives(*SCORES))
