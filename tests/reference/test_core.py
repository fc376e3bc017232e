"""Validation, frozen models, progress reports and lazy families."""

import io
import pickle
import re
import subprocess
import sys
from dataclasses import dataclass
from fractions import Fraction

import numba
import numpy as np
import pytest
import scipy.sparse

from mlcanon import reference
from mlcanon.reference._core import jit, progress, threads, validate
from mlcanon.reference._core.frozen import Frozen

GRID = np.arange(6).reshape(2, 3)


@pytest.mark.parametrize(
    "value",
    [
        GRID.tolist(),
        GRID.astype(np.uint8),
        GRID.astype(">f8"),
        np.asfortranarray(GRID, dtype=float),
        np.repeat(GRID, 2, axis=1).astype(float)[:, ::2],
        np.frombuffer(b"\0" + GRID.astype(float).tobytes(), offset=1).reshape(2, 3),
        np.ma.array(GRID),
        [[Fraction(x) for x in row] for row in GRID.tolist()],
    ],
)
def test_every_array_like_reaches_a_kernel_as_one_type(value):
    result = validate.matrix("X", value)
    assert result.tolist() == [[0, 1, 2], [3, 4, 5]]
    assert numba.typeof(result) == numba.types.Array(numba.float64, 2, "C", readonly=True)
    assert result.flags.aligned


def test_a_suitable_array_is_neither_copied_nor_locked():
    X = np.ones((2, 2))
    assert np.shares_memory(validate.matrix("X", X), X)
    assert X.flags.writeable


@pytest.mark.parametrize(
    ("check", "message"),
    [
        (lambda: validate.matrix("X", [1, 2]), "X must be 2-dimensional"),
        (lambda: validate.matrix("X", [[1], [2, 3]]), "X must be a rectangular"),
        (lambda: validate.matrix("X", [[]]), "X must not be empty"),
        (lambda: validate.matrix("X", [[1, 2]], columns=3), "X must have shape (1, 3)"),
        (lambda: validate.matrix("X", [[1, np.nan]]), "X[0, 1] is nan"),
        (lambda: validate.matrix("X", [[np.inf, -np.inf]]), "X[0, 0] is inf"),
        (lambda: validate.matrix("X", scipy.sparse.eye_array(2)), "X is sparse"),
        (lambda: validate.vector("x", ["1"]), "x must hold real numbers, but holds '1'"),
        (lambda: validate.vector("x", [1, None]), "holds None"),
        (lambda: validate.vector("x", [1j]), "holds 1j"),
        (lambda: validate.vector("x", [10**400]), "x holds a number too large"),
        (lambda: validate.vector("x", np.ma.array([1, 2], mask=[0, 1])), "x has masked"),
        (lambda: validate.symmetric("S", [[1, 2]]), "S must be square"),
        (lambda: validate.symmetric("S", [[1e-30, 1e-31], [0, 1e-30]]), "S must be symmetric"),
        (lambda: validate.simplex("p", [0.5, 0.6]), "p must sum to 1, not to 1.1"),
        (lambda: validate.simplex("p", [-1, 2]), "p must not be negative"),
        (lambda: validate.simplex("p", [[1, 0], [0, 0]], (2, 2)), "each row of p must sum"),
        (lambda: validate.sample_weight([0, 0], 2), "sample_weight must not be all zero"),
        (lambda: validate.sample_weight([1, -1], 2), "sample_weight[1] is -1"),
        (lambda: validate.indices("a", [0, 3], below=3), "a must be below 3"),
        (lambda: validate.class_labels("y", [0, 0.5]), "y[1] is 0.5"),
        (lambda: validate.class_labels("y", [1, 2]), "lacks 0"),
        (lambda: validate.class_labels("y", [0, 10**15]), "lacks 1"),
        (lambda: validate.signs("y", [1, 0]), "y must hold only -1 and +1"),
        (lambda: validate.positive("C", 0), "C must be above 0"),
        (lambda: validate.positive("C", "1"), "C must hold real numbers"),
        (lambda: validate.positive("C", [1, 2]), "C must be a single number"),
        (lambda: validate.positive("C", np.nan), "C must be finite"),
        (lambda: validate.real("r", -1, at_least=0), "r must be at least 0"),
        (lambda: validate.real("r", 1, below=1), "r must be below 1"),
        (lambda: validate.real("r", 2, at_most=1), "r must be at most 1"),
        (lambda: validate.whole("k", 1.5), "k must be a whole number"),
        (lambda: validate.whole("k", 0, at_least=1), "k must be at least 1"),
        (lambda: validate.whole("k", 2**63), "k must be at most"),
        (lambda: validate.word("loss", "l3", ["l1", "l2"]), "loss must be one of 'l1', 'l2'"),
    ],
)
def test_bad_input_is_named(check, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        check()


def test_borderline_input_is_accepted():
    assert validate.vector("x", [1e308, 1e308]).tolist() == [1e308, 1e308]
    assert len(validate.simplex("p", np.full(3, 1 / 3, dtype=np.float32))) == 3
    assert validate.whole("k", 3.0) == 3
    assert validate.whole("seed", 2**62 + 1) == 2**62 + 1
    assert validate.real("r", np.float32(1), at_least=1, at_most=1) == 1
    labels, classes = validate.class_labels("y", [1.0, 0.0, 2.0])
    assert (labels.tolist(), labels.dtype, classes) == ([1, 0, 2], np.int64, 3)


@pytest.mark.parametrize("position", range(10))
def test_nan_is_found_in_any_block(monkeypatch, position):
    monkeypatch.setattr(threads, "BLOCK_WORK", 3)
    x = np.zeros(10)
    x[position] = np.nan
    with pytest.raises(ValueError, match=rf"x\[{position}\] is nan"):
        validate.vector("x", x)


@dataclass(frozen=True, eq=False)
class Fitted(Frozen):
    array: np.ndarray
    layers: tuple


@pytest.mark.parametrize("protocol", [2, 5])
def test_a_model_is_read_only_and_its_own(protocol):
    given = np.ones(2)
    model = Fitted(validate.vector("x", given), (np.zeros(1),))
    given[0] = 7
    for each in (model, pickle.loads(pickle.dumps(model, protocol))):
        assert each.array.tolist() == [1, 1]
        assert not each.array.flags.writeable
        assert not each.layers[0].flags.writeable


def test_a_kernel_works_where_it_cannot_be_cached():
    # A function with no source file has no place for a cache, as in a read-only installation.
    namespace = {}
    exec("def ratio(a, b): return a / b", namespace)
    assert jit.kernel(namespace["ratio"])(np.float64(1), np.float64(4)) == 0.25


def test_progress_in_a_log_shows_the_first_and_last_step(capsys, monkeypatch):
    monkeypatch.setattr(progress, "LOG_INTERVAL", 1e9)
    for enabled in (False, True):
        with progress.Progress("job", enabled=enabled, total=3) as report:
            for step in (1, 2, 3):
                report.update(step, "steps")
    assert capsys.readouterr() == ("", "job: 1/3  steps\njob: 3/3  steps\n")


def test_progress_on_a_terminal_redraws_one_line(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", Terminal())
    with progress.Progress("job", enabled=True) as report:
        report.update(1, "ab")
        report.update(2)
    assert sys.stderr.getvalue() == "\rjob: 1  ab\rjob: 2    \n"


def test_families_load_on_first_use():
    script = (
        "import sys, mlcanon.reference as r\n"
        "assert 'numba' not in sys.modules\n"
        "print(r.tree.gini([0.5, 0.5]))\n"
        "assert not {'sympy', 'pytest', 'mlcanon.reference.lda'} & set(sys.modules)\n"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "0.5\n", done.stderr
    assert done.returncode == 0, done.stderr


def test_families_are_listed_and_others_refused():
    assert {"lda", "tree", "ConvergenceWarning"} <= set(dir(reference))
    assert not hasattr(reference, "trees")
