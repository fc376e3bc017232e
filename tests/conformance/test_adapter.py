"""The decorator, used in this process."""

import math
import runpy

import pytest

from mlcanon.conformance.adapter import describe, implements


def test_stacked_decorators_return_the_function_unchanged():
    def gini(p):
        return p

    assert implements("a")(implements("a", label="other", tolerance=1e-2)(gini)) is gini
    assert vars(gini) == {}


def test_a_duplicate_is_refused():
    implements("a", label="qr")(abs)
    with pytest.raises(ValueError, match="a is implemented twice with the label 'qr'"):
        implements("a", label="qr")(abs)


def test_one_process_can_run_an_adapter_twice(tmp_path):
    path = tmp_path / "subject.py"
    path.write_text("from mlcanon.conformance.adapter import *\nf = implements('a')(abs)")
    assert [runpy.run_path(str(path))["f"] for _ in range(2)] == [abs, abs]


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *[("tolerance", value) for value in (0, -1e-3, 0.0101, math.nan, math.inf, "1e-3", True)],
        *[("dtype", value) for value in ("float16", float, None)],
        ("label", ""),
        ("label", 3),
        ("conventions", [1]),
    ],
)
def test_a_bad_option_is_named(option, value):
    with pytest.raises(ValueError, match=f"the {option} of tree.fit must be"):
        implements("tree.fit", **{option: value})


def test_misuse_is_explained():
    with pytest.raises(TypeError, match="needs an id"):
        implements(lambda p: p)
    with pytest.raises(TypeError, match="needs a function, not int"):
        implements("a")(3)
    with pytest.raises(TypeError, match="library's name"):
        describe(math, "1")
