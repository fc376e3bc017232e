"""Long arrays between the suite and a Python adapter, and the limits that grow with a case."""

import sys

import numpy as np
import pytest

from mlcanon.conformance.judging.room import room_for
from mlcanon.conformance.transport.limits import MAX_VALUES
from mlcanon.conformance.transport.session import Session
from mlcanon.spec import entries
from support.transport import PATIENCE, adapter_session, raw_command

SOURCE = """
@implements("echo")
@implements("narrow", dtype="float32")
def echo(X, y, parts):
    kinds = [str(getattr(one, "dtype", type(one).__name__)) for one in (X, y, parts[0])]
    return {"X": X, "y": y, "parts": parts, "kinds": kinds}

@implements("make")
def make(code):
    return eval(code)
"""


@pytest.fixture(scope="module", params=["numpy", "bare"])
def session(request, tmp_path_factory):
    python = sys.executable if request.param == "numpy" else None
    with adapter_session(tmp_path_factory.mktemp("bytes"), SOURCE, python=python) as session:
        session.has_numpy = bool(python)
        yield session


def ask(session, id, room=0, **inputs):
    (offer,) = (offer for offer in session.handshake.offers if offer.id == id)
    return session.ask(offer, inputs, room=room)


@pytest.mark.parametrize(("id", "dtype"), [("echo", "float64"), ("narrow", "float32")])
def test_every_bit_goes_there_and_back(session, id, dtype):
    X = np.asfortranarray(np.random.default_rng(0).normal(size=(20_001, 3)))
    X[:4, 0] = np.nan, np.inf, -0.0, np.frombuffer(b'\n{"\n{"\n?')[0]
    y, parts = np.arange(20_001), [X[:700], X[:2]]
    answer = ask(session, id, 90_000, X=X, unwanted=X, y=y, parts=parts).answer
    assert answer["kinds"] == ([dtype, "int64", dtype] if session.has_numpy else ["list"] * 3)
    assert answer["X"].tobytes() == X.astype(dtype).astype(float).tobytes()
    np.testing.assert_array_equal(answer["y"], y)
    for got, sent in zip(answer["parts"], parts, strict=True):
        np.testing.assert_array_equal(got, sent.astype(dtype))


@pytest.mark.parametrize(
    "code", ["[[1.0] * 600, [1.0] * 599]", "[1.0] * 2000 + [None]", "[[1.0] * 600, 'x' * 600]"]
)
def test_what_is_no_array_of_numbers_stays_as_it_is(session, code):
    assert ask(session, "make", code=code).answer == eval(code)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("[[0.0] * 10**5] * 10**5", "more than 70,000 values"),
        ("[[0.0] * 40_000, 1, [0.0] * 40_000]", "more than 70,000 values"),
        ("[10**400] * 2000", "beyond the range"),
        ("{'$shape': [10**12]}", "no output's name"),
    ],
)
def test_a_runaway_answer_is_refused_and_the_next_is_read(session, code, cause):
    reply = ask(session, "make", 10_000, code=code)
    assert (reply.kind, cause in reply.message) == ("malformed", True)
    assert ask(session, "make", code="[2] * 1001").answer.tolist() == [2] * 1001


def test_the_limits_of_a_program_grow_too():
    command = raw_command("""
        greet()
        for line in sys.stdin:
            number = json.loads(line)["request"]
            numbers = ("0.5," + " " * 40) * 200_000
            write('{"request": %d, "answer": [%s1.5]}\\n' % (number, numbers))
    """)
    with Session(command, PATIENCE) as session:
        assert "more than 8 MiB" in ask(session, "f").message
        assert "more than 150,000 values" in ask(session, "f", 50_000).message
        assert len(ask(session, "f", 200_001).answer) == 200_001 > MAX_VALUES


def test_the_room_is_that_of_the_outputs():
    entry = entries["linear.fit"]
    inputs = {"X": np.ones((500, 3)), "y": np.ones(500), "query": np.ones((90, 3))}
    assert room_for(entry, inputs) == 3 + 1 + 90  # coefficients, the intercept and predictions
    assert room_for(entry, {name: one[:72] for name, one in inputs.items()}) == 0
