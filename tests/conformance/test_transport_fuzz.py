"""Whatever a target writes, reading it raises only what is stated."""

import contextlib
import json
from functools import cache

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.cases.generate import generate
from mlcanon.conformance.judging.answers import Malformed, excerpt, read
from mlcanon.conformance.transport._framing import Unreadable
from mlcanon.conformance.transport.protocol import read_handshake, read_reply, to_json
from mlcanon.spec import entries

# A number, a matrix, plain outputs, sizes that the answer chooses, and lists of arrays.
IDS = ["tree.gini", "kernel.linear", "linear.fit", "tree.fit", "adaboost.fit", "mlp.fit"]
FIELDS = ["request", "answer", "error", "unsupported", "malformed", "inputs", "protocol", "name"]
OFFER = ["label", "inputs", "any_inputs", "required", "conventions", "dtype", "tolerance"]
SCRAPS = [*'{}[],:"\\-.e\r\0', "nan", "-Inf", "1.#IND", "∞", "null", "9" * 400, "[" * 40, '{"']

more = settings(max_examples=2 * settings.default.max_examples)
numbers = st.floats() | st.integers() | st.sampled_from([None, True, 1, 10**308, 10**309])
words = st.sampled_from(["", "NaN", "-inf", "1e999", "0", "float32", "\ud800", "ınf"]) | st.text()
data = st.recursive(
    numbers | words,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["0", "1", "\udc00", *FIELDS]), inner, max_size=3)
    ),
    max_leaves=6,
)
rectangles = st.builds(
    lambda shape, fill: np.full(shape, fill, dtype=object).tolist(),
    st.lists(st.integers(0, 4), max_size=3),
    numbers,
)
edits = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.integers(0, 4),
        st.sampled_from(SCRAPS).map(str.encode) | st.binary(max_size=3),
    ),
    max_size=3,
)


@cache
def values_for(id):
    (case,) = generate(entries[id], 0, 1, "float64", ())
    return case.values


def answers(id):
    if entries[id].kind == "formula":
        return rectangles | data
    names = st.sampled_from([output.name for output in entries[id].outputs])
    return st.dictionaries(names, rectangles | data, max_size=2) | data


def damaged(message, changes):
    line = json.dumps(message).encode()
    for fraction, length, scrap in changes:
        place = int(fraction * len(line))
        line = line[:place] + scrap + line[place + length :]
    return line


def read_through(id, line):
    """Every text and answer on the way must also be fit for a report."""
    try:
        reply = read_reply(line, 1)
        if reply is None:
            return
        kept = [reply.message, to_json(excerpt(reply.answer))]
        json.dumps(kept, allow_nan=False, ensure_ascii=False).encode()
        found = read(entries[id], values_for(id), reply.answer) if reply.kind == "answer" else {}
    except (Unreadable, Malformed, UsageError) as error:
        assert 0 < len(str(error).encode()) < 20_000  # noqa: PT017
        return
    ranks = {output.name: len(output.shape) for output in entries[id].outputs}
    for name, value in found.items():
        assert (value.dtype, value.ndim) == (np.float64, ranks[name])


replies = st.sampled_from(IDS).flatmap(lambda id: st.tuples(st.just(id), answers(id)))


@more
@given(replies)
def test_any_answer(reply):
    id, answer = reply
    read_through(id, damaged({"request": 1, "answer": answer}, []))


@more
@given(replies, st.dictionaries(st.sampled_from(FIELDS), data, max_size=1), edits)
def test_a_damaged_reply(reply, fields, changes):
    id, answer = reply
    read_through(id, damaged({"request": 1, "answer": answer, **fields}, changes))


@more
@given(st.lists(st.sampled_from(SCRAPS).map(str.encode) | st.binary()).map(b"".join))
@example(b"[" * 33 + b"]" * 33 + b"}")
@example('"ınf"}'.encode())
def test_any_bytes(noise):
    for line in (noise, b'{"request": 1, "answer": ' + noise):
        read_through("tree.gini", line)


@given(
    st.dictionaries(st.sampled_from(FIELDS), data, max_size=1),
    st.dictionaries(st.sampled_from(OFFER), data, max_size=2),
    edits,
)
def test_a_damaged_handshake(fields, offer, changes):
    line = damaged({"protocol": 1, "implements": [{"id": "f", **offer}], **fields}, changes)
    with contextlib.suppress(UsageError):
        handshake = read_handshake(line)
        assert handshake is None or all(hash(one) and one.id for one in handshake.offers)
