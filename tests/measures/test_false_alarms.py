"""Sound code never fails. `nox -s false_alarms` runs every case of 100 seeds, and CI a sample."""

import pytest

from mlcanon.spec import Formula, Problem, entries
from support.candidate import Sound, candidates, label
from support.judging import any_subset, examine

SOUND = candidates(Sound)


@pytest.mark.parametrize("sound", SOUND, ids=label)
def test_sound_code_passes(sound, seed, pytestconfig):
    result = examine(
        sound.id,
        sound.function,
        seed=seed,
        dtype="float32" if seed % 2 else "float64",
        keep=any_subset(seed) if isinstance(entries[sound.id], Problem) else None,
        **({} if pytestconfig.getoption("seeds") else {"share": 0.25}),
        **sound.options,
    )
    assert result.findings == ()
    assert result.verdict == "pass"
    # Code that turns down what is hard would pass too easily.
    assert result.declined + result.refused <= result.cases // 10


def test_every_problem_and_a_formula_of_every_family_has_sound_code():
    ids = {sound.id for sound in SOUND}
    problems = {id for id, entry in entries.items() if isinstance(entry, Problem)}
    assert problems <= ids
    assert {id.partition(".")[0] for id in ids - problems} == {
        id.partition(".")[0] for id, entry in entries.items() if isinstance(entry, Formula)
    }


def test_a_left_out_row_that_alone_settles_a_ridge_raises_no_alarm():
    """On this seed, two huge columns are collinear but for a row whose 1 − h is below rounding."""
    (sound,) = (one for one in SOUND if one.id == "linear.fit_ridge")
    assert examine(sound.id, sound.function, seed=50, keep=any_subset(50)).findings == ()
