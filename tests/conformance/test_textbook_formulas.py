"""Formulas that are written as the textbook has them pass, in both types."""

import pytest

from support import lda, svm, tree
from support.judging import assert_passes, examine

FORMULAS = svm.FORMULAS | lda.FORMULAS | tree.FORMULAS


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("id", FORMULAS)
def test_a_textbook_formula(id, dtype):
    assert_passes(examine(id, FORMULAS[id], seed=1, cases=40, dtype=dtype))
