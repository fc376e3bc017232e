"""Statements about t-SNE that circulate in print and are wrong, each with a witness."""

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.spec import entries
from support import tsne
from support.judging import diagnoses

X, Y = np.array([[0.0], [1.0], [3.0]]), np.array([[0.0], [2.0], [3.0]])


def by_row(weights):
    return weights / weights.sum(axis=1, keepdims=True)


def test_the_rows_divergences_do_not_sum_to_the_joint_one():
    rows = entries["tsne.conditional"].evaluate(X=X, sigma=[1, 1, 1])
    P, Q = entries["tsne.joint"].evaluate(conditional=rows), tsne.similarities(Y)
    assert tsne.divergence(rows, by_row(Q)) == pytest.approx(0.974, abs=5e-4)
    assert entries["tsne.cost"].evaluate(P=P, Y=Y) == pytest.approx(0.287, abs=5e-4)
    result = judge("tsne.cost", {"P": P, "Y": Y}, tsne.divergence(by_row(P), by_row(Q)))
    assert result.verdict == "wrong"
    assert '"sum of the rows\' divergences"' in diagnoses(result)


def test_symmetric_sne_is_another_method():
    # The squared distances are 4, 9 and 1, and 1/5, 1/10 and 1/2 sum to 4/5.
    assert entries["tsne.similarities"].evaluate(Y=Y)[0, 1] == 1 / 8
    weights = np.exp(-tsne.squares(Y)) - np.eye(3)
    result = judge("tsne.similarities", {"Y": Y}, weights / weights.sum())
    assert result.verdict == "wrong"
    assert '"Gaussian kernel"' in diagnoses(result)
