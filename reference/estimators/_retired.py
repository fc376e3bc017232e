"""How the classifiers in pickles of format 0 predict. No fit makes one of these."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit

from mlcanon.reference._core.stored import Stored
from mlcanon.reference._core.types import Floats
from mlcanon.reference.estimators._units import Units


@dataclass(frozen=True, eq=False)
class AgainstRest(Stored):
    """Each class has its own log-odds against the others, and the chances are scaled to sum to 1.

    `method` of each of `models` gives scores, from rows in `units` if there are any.
    """

    models: tuple[object, ...]
    method: str
    log_odds_per_score: float
    units: Units | None

    def scores(self, rows: Floats) -> Floats:
        rows = self.units.standardised(rows) if self.units else rows
        return np.column_stack([getattr(model, self.method)(rows) for model in self.models])

    def logits(self, scores: Floats) -> Floats:
        odds = self.log_odds_per_score * scores
        return odds if odds.shape[1] == 1 else np.asarray(log_expit(odds))
