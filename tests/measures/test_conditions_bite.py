"""Each output of each problem, returned alone and slightly wrong, is rejected."""

import pytest

from mlcanon.spec import Problem, entries
from support.candidate import Sound, candidates, changed, slightly_wrong
from support.judging import examine, until_it_fails

FIRST = {sound.id: sound for sound in reversed(candidates(Sound))}
OUTPUTS = [
    (id, name)
    for id, entry in entries.items()
    if isinstance(entry, Problem)
    for name in dict.fromkeys(output.name for output in entry.outputs)
]


@pytest.mark.parametrize(("id", "name"), OUTPUTS)
def test_a_slightly_wrong_output_is_rejected(id, name):
    sound = FIRST[id]
    keep = [name, *sound.company.get(name, ())]
    spoilt = changed(sound.function, **{name: sound.slips.get(name, slightly_wrong)})
    result = until_it_fails(id, spoilt, keep=keep, strict=True, **sound.options)
    assert result.verdict in {"imprecise", "convention", "wrong"}

    # It is the slip that fails, and not the lack of the other outputs.
    right = examine(id, sound.function, keep=keep, cases=result.cases, **sound.options)
    assert right.findings == ()


@pytest.mark.parametrize(
    ("id", "name"), [(id, name) for id, sound in FIRST.items() for name in sound.company]
)
def test_an_output_that_cannot_be_judged_alone_does_not_pass(id, name):
    sound = FIRST[id]
    result = examine(id, sound.function, keep=[name], share=0.25, **sound.options)
    assert (result.verdict, result.unjudged_outputs) == ("unchecked", (name,))
