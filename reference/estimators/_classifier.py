"""The bases of the classifiers, which turn the reference's answers back into the user's labels."""

from typing import ClassVar, TypeVar

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.base import ClassifierMixin

from mlcanon.reference._core.types import Counts, Floats, Ints, Matrix
from mlcanon.reference.estimators._base import Estimator
from mlcanon.reference.estimators._labels import ClassWeight, Encoding, Labels, encode
from mlcanon.reference.estimators._retired import AgainstRest

M = TypeVar("M")


def each(model: M | tuple[M, ...]) -> tuple[M, ...]:
    return model if isinstance(model, tuple) else (model,)


def best(scores: Floats) -> Ints:
    """Each row's highest column. A single column is the lead of the second of two."""
    return (scores[:, 0] > 0).astype(np.int64) if scores.shape[1] == 1 else scores.argmax(1)


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    classes_: Labels

    _needs_two_classes: ClassVar[bool] = False

    def _encode(
        self, y: Labels, sample_weight: object = None, class_weight: ClassWeight = None
    ) -> Encoding:
        labels = encode(y, sample_weight, class_weight)
        if self._needs_two_classes and len(labels.weighted) < 2:
            which = " with weight" if len(labels.classes) > 1 else ""
            raise ValueError(
                f"{type(self).__name__} needs at least two classes, but y has one class{which}: "
                f"{labels.classes[labels.weighted].tolist()[0]!r}"
            )
        self.classes_, self._weighted = labels.classes, labels.weighted
        return labels

    def _by_class(self, values: Floats, fill: float, axis: int = 0) -> Floats:
        """Values for the classes that have weight, with `fill` in the places of the others."""
        if len(self._weighted) == len(self.classes_):
            return values
        shape = list(values.shape)
        shape[axis] = len(self.classes_)
        spread: Floats = np.full(shape, fill)
        spread.swapaxes(0, axis)[self._weighted] = values.swapaxes(0, axis)
        return spread

    def _features(self, rows: Floats) -> Floats:
        """The rows as `model_` takes them."""
        return rows

    def _codes(self, rows: Floats) -> Ints:
        """The predictions, as places among the classes that have weight."""
        return np.asarray(self.model_.labels(self._features(rows)))

    def predict(self, X: Counts) -> Labels:
        """The class of each row; of tied ones the first in `classes_`."""
        with self._querying(X) as rows:
            return self.classes_[self._weighted][self._codes(rows)]


class Probabilistic(Classifier):
    def _probabilities(self, rows: Floats) -> Floats:
        """A column for each class that has weight."""
        return np.asarray(self.model_.probabilities(self._features(rows)))

    def predict_proba(self, X: Counts) -> Floats:
        """The probability of each of `classes_`, for each row."""
        with self._querying(X) as rows:
            return self._by_class(self._probabilities(rows), 0.0, axis=1)

    def _log_probabilities(self, rows: Floats) -> Floats:
        """To be replaced where a probability can underflow."""
        with np.errstate(divide="ignore"):
            logs: Floats = np.log(self._probabilities(rows))
        return logs

    def predict_log_proba(self, X: Counts) -> Floats:
        """The logarithm of `predict_proba`, also where that underflows."""
        with self._querying(X) as rows:
            return self._by_class(self._log_probabilities(rows), -np.inf, axis=1)


class Scored(Probabilistic):
    """A classifier whose probabilities are a softmax of its scores."""

    _needs_two_classes = True
    _retired: AgainstRest | None = None

    def _scores(self, rows: Floats) -> Floats:
        """A column for each class that has weight, or one alone for the second of two."""
        scores = np.asarray(self.model_.decision(self._features(rows)))
        return scores.reshape(len(scores), -1)

    def _logits(self, scores: Floats) -> Floats:
        """What the softmax takes: from a single column of scores, the log-odds."""
        return scores

    def _scored(self, rows: Floats) -> Floats:
        return self._retired.scores(rows) if self._retired else self._scores(rows)

    def _as_decision(self, scores: Floats) -> Floats:
        if len(self.classes_) == 2:
            return scores[:, 0]
        return self._by_class(_paired(scores), -np.inf, axis=1)

    def _as_logits(self, scores: Floats) -> Floats:
        return _paired(self._retired.logits(scores) if self._retired else self._logits(scores))

    def _as_probabilities(self, scores: Floats) -> Floats:
        return np.asarray(softmax(self._as_logits(scores), axis=1))

    def decision_function(self, X: Matrix) -> Floats:
        """The score of the second of two classes, or else of each class."""
        with self._querying(X) as rows:
            return self._as_decision(self._scored(rows))

    def _codes(self, rows: Floats) -> Ints:
        return best(self._scored(rows))

    def _probabilities(self, rows: Floats) -> Floats:
        return self._as_probabilities(self._scored(rows))

    def _log_probabilities(self, rows: Floats) -> Floats:
        return np.asarray(log_softmax(self._as_logits(self._scored(rows)), axis=1))


def _paired(scores: Floats) -> Floats:
    """A single column as those of two classes, which differ by as much."""
    return np.hstack([-scores / 2, scores / 2]) if scores.shape[1] == 1 else scores
