"""Large cases raise no false alarm, and catch what small ones cannot. CI takes a sample."""

import pytest

from mlcanon.conformance import families
from mlcanon.conformance.families.ladders import USUAL_ROWS
from mlcanon.spec import Problem, entries
from support.candidate import FaultyAtSize, Sound, candidates, label
from support.judging import any_subset, examine

CLIMBING = [one for one in candidates(Sound) if families.ladders_of(entries[one.id])]


@pytest.mark.parametrize("sound", CLIMBING, ids=label)
def test_sound_code_passes_at_every_size(sound, seed):
    is_partial = isinstance(entries[sound.id], Problem) and seed % 4 > 1
    result = examine(
        sound.id,
        sound.function,
        seed=seed,
        cases=0,
        rows=USUAL_ROWS,
        dtype="float32" if seed % 2 else "float64",
        keep=any_subset(seed) if is_partial else None,
        **sound.options,
    )
    assert result.findings == ()
    assert is_partial or any(reach.size for reach in result.reached.values())


@pytest.mark.parametrize("faulty", candidates(FaultyAtSize), ids=label)
def test_a_fault_that_needs_a_large_input_is_caught(faulty, pytestconfig):
    options = {"keep": faulty.keep, **faulty.options}
    for seed in pytestconfig.getoption("seeds") or [0]:
        large = {"cases": 0, "rows": USUAL_ROWS, "classes": {faulty.input_class}}
        assert examine(faulty.id, faulty.function, seed=seed, **large, **options).fails(), seed
    assert not examine(faulty.id, faulty.function, cases=12, hard=False, **options).findings
