"""How offers are shared out among jobs, and what the labels of an entry share."""

from mlcanon.conformance.checking.jobs import _batches
from mlcanon.conformance.judging.ask import cases_for
from mlcanon.conformance.transport.protocol import Offer

SOLVERS = [Offer("linear.fit_ridge", label) for label in ("svd", "lsqr", "sag")]
METRICS = [
    Offer(f"metric.{name}") for name in ["accuracy", "precision", "recall", "f1", "brier", "r2"]
]


def test_among_many_entries_the_labels_stay_together_and_the_longest_start_first():
    batches = _batches([*METRICS, Offer("linear.fit"), *SOLVERS], jobs=2)
    assert batches == [SOLVERS, [Offer("linear.fit")], *([one] for one in METRICS)]


def test_the_labels_of_a_lone_entry_go_to_different_jobs():
    assert _batches(SOLVERS, jobs=2) == [[one] for one in SOLVERS]


def test_labels_share_cases_unless_their_type_differs():
    first, second = (cases_for(offer, 0, 1)[0] for offer in SOLVERS[:2])
    assert first is second
    assert cases_for(Offer("linear.fit_ridge", dtype="float32"), 0, 1)[0] is not first
