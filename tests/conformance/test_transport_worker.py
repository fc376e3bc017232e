"""Python adapters, served by the worker."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.transport.protocol import Handshake, Offer, Reply
from mlcanon.conformance.transport.session import python_command
from support.pythons import find_python
from support.transport import HEADER, adapter_session, ask, bare_python

ECHO = """
    @implements("echo")
    def echo(**inputs):
        return {name: repr(value) for name, value in inputs.items()}
"""


def old_python(version):
    return str(find_python(version) or pytest.skip(f"Python {version} is not on PATH or in pyenv"))


def test_signatures_decide_the_offer_and_the_arguments(tmp_path):
    source = """
        describe("mylib", "1.2")
        @implements("f", label="qr", conventions=["nats"], dtype="float32", tolerance=1e-3)
        def f(a, misspelt, *, b=5, c=6):
            return [a, misspelt, b, c]
        @implements("g")
        @implements("h")
        def g(a, *rest, **others):
            return others
    """
    with adapter_session(tmp_path, source) as session:
        taken, required = ("a", "misspelt", "b", "c"), ("a", "misspelt")
        offers = (
            Offer("f", "qr", taken, required, False, ("nats",), "float32", 1e-3, large=True),
            *(Offer(id, "default", ("a",), ("a",), any_inputs=True, large=True) for id in "hg"),
        )
        assert session.handshake == Handshake("mylib", "1.2", offers)
        assert ask(session, "f", a=1, b=2, z=3).answer == [1, None, 2, 6]
        assert ask(session, "g", a=1, b=2, z=3).answer == {"b": 2, "z": 3}


def test_arrays_arrive_fresh_and_typed_and_installed_mlcanon_stays_importable(tmp_path):
    source = """
        import mlcanon.conformance.base.errors, numpy
        @implements("f", dtype="float32")
        def f(X, y, W, C):
            X += 1
            kinds = [f"{a.dtype}{a.shape}" for a in (X, y, *W)]
            return {"X": X, "kinds": [*kinds, type(W).__name__, type(C).__name__]}
        @implements("vast")
        def vast():
            return numpy.broadcast_to(0.0, (10**6, 10**6))
    """
    inputs = {"X": np.array([[1, np.inf]]), "y": np.array([1]), "W": [np.ones(1)] * 2, "C": 1.0}
    kinds = ["float32(1, 2)", "int64(1,)", "float32(1,)", "float32(1,)", "list", "float"]
    with adapter_session(tmp_path, source, python=sys.executable) as session:
        for _ in range(2):
            assert ask(session, "f", **inputs).answer == {"X": [[2, np.inf]], "kinds": kinds}
        assert "more than 50,000 values" in ask(session, "vast").message


def test_without_numpy_arrays_are_lists(tmp_path):
    with adapter_session(tmp_path, ECHO) as session:
        reply = ask(session, "echo", X=np.array([[1, np.nan]]), y=np.array([1]), word="NaN")
    assert reply.answer == {"X": "[[1.0, nan]]", "y": "[1]", "word": "'NaN'"}


@pytest.mark.parametrize("version", ["3.7", "3.9"])
def test_old_pythons_serve(tmp_path, version):
    with adapter_session(tmp_path, ECHO, python=old_python(version)) as session:
        assert ask(session, "echo", x=0.1, word="é").answer == {"x": "0.1", "word": "'é'"}


@pytest.mark.parametrize("version", ["2.7", "3.6"])
def test_older_pythons_say_that_they_are_too_old(tmp_path, version):
    with pytest.raises(UsageError, match=r"need Python 3\.7 or later"):
        adapter_session(tmp_path, ECHO, python=old_python(version))


@pytest.fixture(scope="module")
def evaluate(tmp_path_factory):
    source = """
        import ctypes, json, os, subprocess, sys, threading, time
        @implements("f")
        def f(code):
            return eval(code)
        def throw(error):
            raise error
        def cycle():
            items = []
            items += [items, items]
            return items
    """
    with adapter_session(tmp_path_factory.mktemp("adapter"), source) as session:
        yield lambda code: ask(session, "f", code=code)


@pytest.mark.parametrize(
    ("code", "kind", "message"),
    [
        ("throw(Unsupported('no weights'))", "declined", "no weights"),
        ("throw(KeyboardInterrupt)", "raised", "KeyboardInterrupt (subject.py:7)"),
        ("json.loads('')", "raised", "(char 0) (subject.py:5)"),
        ("throw(ValueError('x' * 10**7))", "raised", "xx (subject.py:7)"),
        ("input()", "raised", "EOFError: "),
        ("None", "malformed", "returned None"),
        ("{'a': 1j}", "malformed", "type complex"),
        ("object()", "malformed", "type object"),
        ("cycle()", "malformed", "nested more than"),
        ("[[0] * 10**5] * 10**5", "malformed", "more than 50,000 values"),
        ("10**5000", "malformed", "integer beyond"),
        ("sys.exit('gave up')", "crashed", "gave up"),
        ("threading.Timer(600, int).start(), sys.exit()", "crashed", "exited with code 0"),
        ("os._exit(3)", "crashed", "exited with code 3"),
        ("ctypes.string_at(0)", "crashed", "SIGSEGV"),
    ],
)
def test_a_failure_costs_one_case(evaluate, code, kind, message):
    reply = evaluate(code)
    assert reply.kind == kind
    assert message in reply.message
    assert len(reply.message) < 2500
    assert evaluate("2") == Reply("answer", 2)


@pytest.mark.parametrize(
    "disturbance",
    [
        "print(FAKE, '\\ud800', flush=True)",
        "os.write(1, FAKE.encode() + b'\\n')",
        "subprocess.run(['sh', '-c', 'cat; echo \"$0\"', FAKE], close_fds=False)",
        "os.fork() and os.wait()",
        "sys.stderr.write('x' * 10**6)",
    ],
)
def test_the_adapter_cannot_disturb_the_protocol(evaluate, disturbance):
    code = disturbance.replace("FAKE", repr(json.dumps({"request": 0, "answer": 0})))
    assert evaluate(f"({code}, 1)[1]") == Reply("answer", 1)
    assert evaluate("2") == Reply("answer", 2)


def test_only_the_adapters_folder_joins_the_path(tmp_path):
    for name in ("protocol", "limits", "worker", "adapter"):
        (tmp_path / f"{name}.py").write_text(f"NAME = {name!r}")
    source = """
        import sys, protocol, limits, worker, adapter
        import mlcanon.conformance.adapter
        from mlcanon.conformance import adapter as ours
        @ours.implements("names")
        def names():
            return [module.NAME for module in (protocol, limits, worker, adapter)]
        mlcanon.conformance.adapter.implements("path")(lambda: sys.path)
    """
    show = "import json, sys; print(json.dumps([entry for entry in sys.path if entry]))"
    usual = json.loads(subprocess.check_output([bare_python(), "-c", show]))
    with adapter_session(tmp_path, source) as session:
        assert ask(session, "names").answer == ["protocol", "limits", "worker", "adapter"]
        assert ask(session, "path").answer == [str(tmp_path.resolve()), *usual]


@pytest.mark.parametrize("name", ["statistics.py", "fractions.py", "json.py", "my ö.v2.py"])
def test_an_adapter_may_be_named_like_a_library(tmp_path, name):
    source = "import statistics\nimplements('mean')(statistics.mean)"
    with adapter_session(tmp_path, source, name=name) as session:
        assert ask(session, "mean", data=np.array([1.0, 2.0])).answer == 1.5


def test_an_adapter_can_spawn_workers(tmp_path):
    source = """
        import multiprocessing
        def square(x):
            return x * x
        @implements("f")
        def f():
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                return pool.map(square, [2, 3])
    """
    with adapter_session(tmp_path, source) as session:
        assert ask(session, "f").answer == [4, 9]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import absent", r"bin/python cannot find absent: install it there, or use --python"),
        ("from subject.tree import Tree", "cannot find subject"),
        ("def f(:", r"SyntaxError: .* \(subject.py:2\)$"),
        ("\n1 / 0", r"ZeroDivisionError: division by zero \(subject.py:2\)$"),
        ("import broken", r"KeyError: 1 \(subject.py:2\), raised at .*broken.py:1$"),
        ("raise SystemExit(2)", r"SystemExit: 2 \(subject.py:2\)$"),
        ("@implements\ndef f(p): pass", r"needs an id.* \(subject.py:\d\)$"),
        ("def f(p): pass", "has no @implements"),
        ("implements('f')(abs)", "cannot take x by keyword"),
        ("import other\nimplements('f')(lambda: 1)", "f is implemented twice"),
    ],
)
def test_an_adapter_that_cannot_start_is_explained(tmp_path, source, cause):
    (tmp_path / "broken.py").write_text("{}[1]")
    (tmp_path / "other.py").write_text(HEADER + "implements('f')(lambda: 2)")
    with pytest.raises(UsageError, match=cause) as caught:
        adapter_session(tmp_path, source)
    assert "conformance/" not in str(caught.value)


def test_a_missing_file_or_interpreter_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"absent\.py does not exist"):
        python_command(tmp_path / "absent.py")
    with pytest.raises(UsageError, match="is not a file"):
        python_command(tmp_path)
    with pytest.raises(UsageError, match=r"interpreter .*absent: give --python"):
        python_command(Path(__file__), str(tmp_path / "absent"))
