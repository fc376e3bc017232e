"""A boosted classifier's answers after each round."""

from collections.abc import Iterator

from mlcanon.reference._core.types import Floats, Matrix
from mlcanon.reference.estimators._classifier import Scored, best
from mlcanon.reference.estimators._labels import Labels


class Staged(Scored):
    def _staged_scores(self, rows: Floats) -> Iterator[Floats]:
        """`_scores` after each round. The rows are validated before the first is asked for."""
        raise NotImplementedError

    def _stages(self, X: Matrix) -> Iterator[Floats]:
        with self._querying(X) as rows:
            if self._retired:
                raise ValueError(
                    f"this {type(self).__name__} was pickled by a release that had no staged "
                    "predictions: fit it again"
                )
            return self._staged_scores(rows)

    def staged_decision_function(self, X: Matrix) -> Iterator[Floats]:
        """`decision_function` after each round."""
        return (self._as_decision(scores) for scores in self._stages(X))

    def staged_predict(self, X: Matrix) -> Iterator[Labels]:
        """`predict` after each round."""
        return (self.classes_[self._weighted][best(one)] for one in self._stages(X))

    def staged_predict_proba(self, X: Matrix) -> Iterator[Floats]:
        """`predict_proba` after each round."""
        return (self._by_class(self._as_probabilities(one), 0.0, 1) for one in self._stages(X))
