"""Reading and writing messages, without a process."""

import json
import math
import re
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.transport import limits
from mlcanon.conformance.transport._framing import Unreadable
from mlcanon.conformance.transport.protocol import (
    Handshake,
    Offer,
    Reply,
    read_handshake,
    read_reply,
    to_json,
    write_request,
)


class ArrayLike:
    def __array__(self):
        return np.array([1.5])


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.array([[np.nan, np.inf], [-np.inf, -0.0]]), '[["NaN","Infinity"],["-Infinity",-0.0]]'),
        ({"a": (np.int8(1), np.True_, None, "x")}, '{"a":[1,true,null,"x"]}'),
        (np.float32(1 + 2**-23), repr(1 + 2**-23)),
        (np.array([0.5], dtype=np.longdouble), "[0.5]"),
        ([np.array(2), Fraction(1, 4), Decimal("0.5"), ArrayLike()], "[2,0.25,0.5,[1.5]]"),
    ],
)
def test_to_json(value, text):
    assert json.dumps(to_json(value), allow_nan=False, separators=(",", ":")) == text


@pytest.mark.parametrize(
    ("value", "named"),
    [
        (np.array([1j]), "type complex"),
        (np.clongdouble(1j), "type clongdouble"),
        ((x for x in [1]), "type generator"),
        ({"a": {1}}, "type set"),
        (b"1", "type bytes"),
        ({0: 1}, "key of type int"),
        ([2**1024], "integer beyond"),
    ],
)
def test_to_json_names_what_it_refuses(value, named):
    with pytest.raises(ValueError, match=named):
        to_json(value)


def test_a_request():
    inputs = {
        "X": np.array([[0.1]]),
        "y": np.array([1]),
        "W": [np.ones((1, 2)), np.ones(1)],
        "C": 0.1,
        "k": np.int64(2),
        "loss": "NaN",
    }
    assert json.loads(write_request(7, Offer("f", dtype="float32"), inputs)) == {
        "request": 7,
        "id": "f",
        "label": "default",
        "inputs": {
            "X": [[13421773 / 2**27]],
            "y": [1],
            "W": [[[1, 1]], [1]],
            "C": 0.1,
            "k": 2,
            "loss": "NaN",
        },
        "types": {"X": "float32", "y": "int64", "W": "float32[]", "C": "float64", "k": "int64"},
    }


@given(st.floats())
@example(5e-324)
@example(-0.0)
@example(math.nan)
def test_floats_travel_exactly(number):
    sent = json.loads(write_request(1, Offer("f"), {"x": np.array([number])}))["inputs"]["x"]
    line = json.dumps({"request": 1, "answer": sent}, allow_nan=False).encode()
    assert read_reply(line, 1).answer[0].hex() == number.hex()


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (
            '["NaN", "Infinity", "-Infinity", "Inf", "-Inf", "NA"]',
            "[nan, inf, -inf, inf, -inf, nan]",
        ),
        ("[NaN, Infinity, -Infinity, 1e999]", "[nan, inf, -inf, inf]"),
        ('[-nan, inf, -Inf, NA, "an \\" inf"]', "[nan, inf, -inf, nan, 'an \" inf']"),
        ('{"a": null, "b": [null, "1.5"]}', "{'a': None, 'b': [None, '1.5']}"),
        ("null", "None"),
        ("[3, 100000000000000000000]", "[3, 1e+20]"),
        ('"\\ud800"', "'?'"),
    ],
)
def test_answers_are_read_leniently(text, answer):
    reply = read_reply(f'{{"request": 1, "answer": {text}}}'.encode(), 1)
    assert (reply.kind, repr(reply.answer)) == ("answer", answer)


@pytest.mark.parametrize(
    "line",
    [
        b'\xef\xbb\xbf{"request": 1, "answer": 2}\r',
        b'\xff\xfe \x1b[1m 50% {"half {x} {"answer": 2, "request": 1} done',
        b'{"level": "info"}{"request": [1], "answer": 2}',
        b'{"request": [1], "answer": 2, "error": [""], "unsupported": [null], "malformed": {}}',
        b'{"loss": nan} {"request": 1, "answer": 2, "a field of a later version": inf}',
        b'{"request": 1, "inputs": {}} {"request": 1, "answer": 2, "loss": NA}',
        b'{"request": 1.0, "answer": 2, "error": "", "unsupported": null}',
    ],
)
def test_a_reply_is_found_among_other_text(line):
    assert read_reply(line, 1) == Reply("answer", 2)


@pytest.mark.parametrize(
    "line",
    [
        b'the "request" has an "answer"',
        b'{"request": "fit", "protocol": "https"}',
        b'{"error": "only a log record"}',
        b"{ request: 1, answer: 2 }",
        '{"request": 1, "answer": 2}'.encode("utf-16"),
        b"got " + write_request(1, Offer("f"), {"x": 1}),
        write_request(1, Offer("f"), {"x": 1})[:30],
    ],
)
def test_other_lines_are_ignored(line):
    assert read_reply(line, 1) is None
    assert read_handshake(line) is None


@pytest.mark.parametrize(
    ("fields", "kind", "message"),
    [
        ({"unsupported": "why"}, "declined", "why"),
        ({"unsupported": ""}, "declined", ""),
        ({"error": "got: nan in [inf]"}, "raised", "got: nan in [inf]"),
        ({"error": ["what"], "answer": None}, "raised", "what"),
        ({"error": ["what"], "answer": {}, "unsupported": [""]}, "raised", "what"),
        ({"unsupported": None, "error": ""}, "raised", ""),
        ({"error": "what", "answer": 0}, "malformed", 'the reply has both "answer" and "error"'),
    ],
)
def test_refusals(fields, kind, message):
    assert read_reply(json.dumps({"request": 1, **fields}).encode(), 1) == Reply(
        kind, None, message
    )


UNREADABLE = {
    "number 2": '{"request": 2, "answer": 0}',
    "is True, which is not a number": '{"request": true, "answer": 0}',
    "lacks the": '{"answer": 0}',
    "has none of": '{"request": 1, "result": 0}',
    "not JSON at column 29": '{"request": 1, "answer": [1 2]}',
    "column 38, near '.*nan, -inf 2": '{"request": 1, "answer": [ nan, -inf 2]}',
    "Invalid control character": '{"request": 1, "error": "a\tb"}',
    "ends inside the message": '{"request": 1, "answer": [1, 2',
    "more than 50,000 values": '{"request": 1, "answer": [' + "[]," * 10**6 + "0]}",
    "nested more than": '{"request": 1, "answer": ' + "[" * 45_000,
    "integer beyond": '{"request": 1, "answer": ' + "9" * 10**6 + "}",
    "range of float64": '{"request": 1, "answer": ' + "9" * 309 + "}",
    "Expecting": '{"answer" ' * 10**4,
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_an_unreadable_reply_names_the_cause(cause):
    with pytest.raises(Unreadable, match=cause):
        read_reply(UNREADABLE[cause].encode(), 1)


@pytest.mark.parametrize(("extra", "kind"), [(0, "answer"), (1, "malformed")])
def test_the_depth_limit(extra, kind):
    depth = limits.MAX_DEPTH + extra
    line = b'{"request": 1, "answer": ' + b"[" * depth + b"0" + b"]" * depth + b"}"
    assert read_reply(line, 1).kind == kind


def test_handshakes_as_r_writes_them():
    boxed = b'{"protocol":[1],"version":[2],"implements":[{"id":["f"],"inputs":["p"],"label":{}}]}'
    unboxed = b'{"protocol":1,"version":"2","implements":{"id":"f","inputs":"p","conventions":{}}}'
    offer = Offer("f", "default", ("p",), (), False, (), "float64", None)
    assert read_handshake(boxed) == read_handshake(unboxed) == Handshake(None, "2", (offer,))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"protocol": 2}, "speaks protocol 2"),
        ({"protocol": None}, 'lacks "protocol"'),
        ({"error": "no licence"}, "^no licence$"),
        ({"implements": []}, "lists nothing"),
        ({"implements": ["f"]}, 'not an object with an "id"'),
        ({"implements": [{"id": 3}]}, "the id must be text"),
        ({"implements": [{"id": "f"}, {"id": "f"}]}, "f is implemented twice"),
        ({"implements": [{"id": "f", "dtype": "half"}]}, "dtype of f"),
        ({"implements": [{"id": "f", "tolerance": 1}]}, "tolerance of f"),
        ({"implements": [{"id": "f", "inputs": [1]}]}, '"inputs" of f'),
        ({"implements": [{"id": "f", "any_inputs": "no"}]}, '"any_inputs" of f'),
    ],
)
def test_a_bad_handshake_names_the_cause(fields, cause):
    with pytest.raises(UsageError, match=cause):
        read_handshake(json.dumps({"protocol": 1, "implements": [{"id": "f"}], **fields}).encode())


def test_the_docs_state_every_limit():
    page = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text(encoding="utf-8")
    stated = {
        name: int(number.replace(",", "")) * (2**20 if unit == " MiB" else 1)
        for name, number, unit in re.findall(r"\| `([A-Z_]+)` \| ([\d,]+)( MiB| s|) \|", page)
    }
    defined = {name: value for name, value in vars(limits).items() if name.isupper()}
    assert stated | {"PROTOCOL": 1} == defined
