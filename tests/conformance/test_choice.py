"""The judge of a best choice, on masks and scores that are worked by hand."""

import numpy as np
import pytest

from mlcanon.conformance.conditions import choice

NARROW, WIDE = np.array([[False, True, False]]), np.array([[True, True, False]])


def test_an_option_is_possible_unless_another_surely_beats_it():
    low, high = np.array([0, 2, 1]), np.array([2, 3, 1.5])
    assert choice.possible(low, high).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("got", "state"), [(0, "held"), (1, "held"), (2, "broken"), (0.5, "broken")]
)
def test_any_step_of_the_allowance_may_admit_a_choice(got, state):
    assert choice.chooses(np.array([got]), [NARROW, WIDE]).state == state


def test_the_allowance_is_worked_out_no_further_than_it_must_be():
    rights = iter([NARROW, WIDE])
    choice.chooses(np.array([1]), rights)
    assert next(rights) is WIDE


def test_a_report_gives_the_label_of_the_surest_option():
    outcome = choice.chooses(np.array([30.0]), [NARROW, WIDE], labels=(10, 20, 30))
    assert (outcome.got.tolist(), outcome.expected.tolist()) == ([30], [20])


def test_a_report_keeps_a_right_choice_among_tied_ones():
    outcome = choice.chooses(np.array([1, 2]), [np.vstack([WIDE, NARROW])])
    assert outcome.expected.tolist() == [1, 1]


def test_a_case_where_every_option_is_right_earns_no_credit():
    assert choice.chooses(np.array([2]), [np.ones((1, 3), dtype=bool)]).state == "open"
