"""In print, a process has a mean function that its predictions lack, and a query costs O(n)."""

from mlcanon.conformance import judge
from mlcanon.spec import entries
from mlcanon.spec.language.symbols import d, n
from support.judging import diagnoses


def test_the_predictions_are_those_of_a_zero_prior_mean():
    # A = 2, so the mean at the row is m + (4 − m)/2: it is 2 for m = 0, and 4 for m = mean(y).
    inputs = {"X": [[0]], "y": [4], "gamma": 1, "signal_variance": 1, "noise_variance": 1}
    assert judge("gp.fit", inputs | {"query": [[0]]}, {"mean": [2]}).verdict == "pass"
    centred = judge("gp.fit", inputs | {"query": [[0]]}, {"mean": [4]})
    assert centred.verdict == "wrong"
    assert '"targets centred"' in diagnoses(centred)


def test_a_prediction_with_its_variance_is_quadratic_in_the_rows():
    assert entries["gp.fit"].cost.prediction.subs(d, 1).as_poly(n).degree() == 2
