"""In print, a word's probability enters the multinomial product once, whatever its count."""

import pytest

from mlcanon.conformance import judge
from mlcanon.spec import entries
from support.judging import diagnoses


def test_a_words_probability_is_raised_to_its_count():
    inputs = {"x": [3, 0], "p": [0.5, 0.5]}
    assert entries["bayes.multinomial_likelihood"].evaluate(**inputs).tolist() == [0.125, 1]
    result = judge("bayes.multinomial_likelihood", inputs, [0.5, 0.5])
    assert result.verdict == "wrong"
    assert '"not raised to the count"' in diagnoses(result)


@pytest.mark.parametrize(("shares", "verdict"), [([0.9, 0.1], "pass"), ([0.5, 0.5], "wrong")])
def test_the_counts_decide_the_posterior(shares, verdict):
    # p is (3/4, 1/4) and its reverse. Once each they tie; the counts give the odds 27·1 to 1·3.
    inputs = {"X": [[2, 0], [0, 2]], "y": [0, 1], "alpha": 1, "query": [[3, 1]]}
    result = judge("bayes.fit_multinomial", inputs, {"probabilities": [shares]})
    assert result.verdict == verdict
    assert ('"not raised to the count"' in diagnoses(result)) == (verdict == "wrong")
