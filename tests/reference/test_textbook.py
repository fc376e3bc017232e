"""The textbook target. `nox -s conformance` judges it in full."""

import inspect

import pytest

from mlcanon.conformance.targets.textbook_adapter import solvers
from mlcanon.spec import Problem, entries

SHORT_AS_THEY_ARE = ("cnn.", "qlearning.", "reinforce.")


def test_every_long_fit_has_textbook_code():
    problems = {id for id, entry in entries.items() if isinstance(entry, Problem)}
    assert set(solvers()) == {id for id in problems if not id.startswith(SHORT_AS_THEY_ARE)}


@pytest.mark.parametrize("id", solvers())
def test_textbook_code_takes_every_input_in_the_entrys_order(id):
    names = dict.fromkeys(one.name for one in entries[id].inputs)
    _, function = solvers()[id].args
    assert list(inspect.signature(function).parameters) == list(names)
