"""DBSCAN's judge where it holds few of the pairs that lie within the radius."""

import numpy as np
import pytest

from mlcanon.conformance import judge

# Two crowds of 300 rows, a row on the border of the first, and one that is noise.
CROWD = np.linspace(0, 1.5, 300)
X = np.hstack([CROWD, 10 + CROWD, 2.499, 5])[:, None]
CORE, RIGHT = np.arange(602) < 600, np.hstack([np.repeat([0, 1], 300), 0, -1])


def failed(assignment, core=CORE):
    inputs, answer = {"X": X, "radius": 1, "min_points": 4}, {"assignment": assignment}
    return bool(judge("dbscan.fit", inputs, {**answer, "core": core}).findings)


def test_the_right_clusters_pass():
    assert not failed(RIGHT)


@pytest.mark.parametrize(
    ("rows", "label"),
    [(slice(150, 151), 2), (slice(300, 600), 0), (slice(400, 401), -1), (slice(600, 601), 1)],
)
def test_a_crowd_that_is_split_merged_or_left_out_and_a_stray_border_fail(rows, label):
    wrong = RIGHT.copy()
    wrong[rows] = label
    assert failed(wrong)


def test_a_crowded_row_must_be_a_core():
    assert failed(RIGHT, CORE & (np.arange(602) != 150))
