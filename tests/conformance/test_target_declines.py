"""What the bundled targets decline leaves their small cases, and their ladders, judged."""

import pytest

from mlcanon.conformance import check
from mlcanon.conformance.adapter import Unsupported
from mlcanon.conformance.cases.generate import generate
from mlcanon.conformance.targets.textbook_adapter import with_defaults
from mlcanon.spec import entries


def test_the_textbook_svm_declines_a_large_C_only_where_the_units_do_not_explain_it():
    entry = entries["svm.fit"]
    cases = [case.inputs for case in generate(entry, 0, None, "float64", [])]
    assert max(inputs["C"] for inputs in cases) > 1e9
    assert all(with_defaults(entry, dict, **inputs) for inputs in cases)
    with pytest.raises(Unsupported, match="too slow"):
        with_defaults(entry, dict, **cases[0] | {"C": 1e9})


def test_a_scaler_that_declines_a_constant_column_still_climbs():
    (result,) = check("scipy", only="scale.standard", cases=1, rows=301).results
    assert (result.verdict, result.reached["many_rows"].size) == ("pass", 301)
