"""The reference target's side of the protocol, in this process."""

import importlib
import json
import warnings
from collections.abc import Callable
from functools import cache
from typing import cast

import numpy as np

from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.transport import _serving
from mlcanon.conformance.transport.protocol import Offer, Reply, read_reply, write_request
from mlcanon.spec import Formula, Problem
from mlcanon.spec.language.values import Values


def offer(id: str) -> Offer:
    return Offer(id, any_inputs=True)


def request(id: str, inputs: Values) -> bytes:
    return write_request(1, offer(id), inputs)


@cache
def solver(id: str) -> Callable[..., object]:
    from mlcanon.conformance.targets import reference_adapter

    return reference_adapter.solver(cast("Formula | Problem", entry_for(offer(id))))


def ask(line: bytes) -> str:
    """The line that the target would send back."""
    sent = json.loads(line)
    kinds, inputs = sent["types"], sent["inputs"]
    given = {name: _serving._argument(data, kinds.get(name), np) for name, data in inputs.items()}
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        return json.dumps({"request": 1, **_serving._call(solver(sent["id"]), given, "")})


def reply(line: str) -> Reply:
    return read_reply(line.encode(), 1) or Reply("malformed")


def load_libraries() -> None:
    """Import what every fork would: the whole catalogue, and what the reference is built on."""
    for name in (
        "mlcanon.conformance.targets.reference_adapter",
        "numba.extending",
        "scipy.linalg",
    ):
        importlib.import_module(name)
