"""What is determined of a policy, where actions may tie."""

from dataclasses import replace

import numpy as np

from mlcanon.conformance.conditions.regions import Option, Region, Regions, among, around, between
from mlcanon.spec.catalogue.conditions import Evidence
from mlcanon.spec.qlearning.formulas import epsilon_greedy
from mlcanon.spec.qlearning.optimal import optimal_action_values


def _chances(evidence: Evidence, value: object = epsilon_greedy.value) -> Region:
    values, expected = evidence.inputs, evidence.expect(value)
    right, best = expected.value, values["q"] == values["q"].max()
    slack = evidence.precision.tolerance + evidence.precision.reach
    allowance = expected.allowance + slack
    if best.sum() == 1:
        return around(right, allowance)
    least = min(values["epsilon"] / len(best), right[best].min())
    most = right[best].sum() - (best.sum() - 1) * least
    # One of the best actions may take what all the others fall short by.
    allowances = np.where(best, 2 * allowance[best].sum(), allowance)
    region = between(np.where(best, least, right), np.where(best, most, right), allowances)
    return replace(region, total=Option(float(right.sum()), float(allowance.sum())))


def _policy(evidence: Evidence, uniform: bool = False) -> Region | None:
    expected = evidence.once(optimal_action_values, uniform)
    allowance = expected.allowance + evidence.precision.tolerance * expected.size
    return among(expected.value + allowance >= (expected.value - allowance).max(1, keepdims=True))


REGIONS: Regions = {
    ("qlearning.epsilon_greedy", "value"): _chances,
    ("qlearning.optimal_values", "policy"): _policy,
}
