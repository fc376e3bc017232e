"""The law family.name is the Hypothesis test test_name in test_laws_family.py."""

import runpy
from functools import cache
from pathlib import Path

import pytest
from hypothesis import is_hypothesis_test

from mlcanon.spec import Law, entries


@cache
def properties(family):
    return runpy.run_path(Path(__file__).with_name(f"test_laws_{family}.py"))


@pytest.mark.parametrize("id", [id for id, entry in entries.items() if isinstance(entry, Law)])
def test_every_law_is_a_property_of_the_reference(id):
    family, name = id.split(".")
    assert is_hypothesis_test(properties(family).get(f"test_{name}"))
