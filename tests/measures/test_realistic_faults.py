"""Faults of the kinds that libraries ship fail a run at the default settings."""

import pytest

from support.candidate import Faulty, candidates, label
from support.judging import until_it_fails


@pytest.mark.parametrize("faulty", candidates(Faulty), ids=label)
def test_a_realistic_fault_is_caught(faulty, pytestconfig):
    for seed in pytestconfig.getoption("seeds") or [0]:
        result = until_it_fails(
            faulty.id, faulty.function, seed=seed, keep=faulty.keep, **faulty.options
        )
        assert result.fails(), seed
        if seed == 0:
            assert (faulty.check, faulty.verdict) in {(f.check, f.verdict) for f in result.findings}
