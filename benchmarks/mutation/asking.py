"""The reference target's side of the protocol, in this process and with no text between."""

import importlib
import json
import warnings
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from benchmarks.mutation import loading
from benchmarks.mutation.source import PACKAGE
from mlcanon.conformance import adapter
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.judging.ask import Asker
from mlcanon.conformance.judging.checks import Checked, check_reply
from mlcanon.conformance.transport import _serving, protocol
from mlcanon.conformance.transport._forms import formed
from mlcanon.conformance.transport.protocol import Offer

Message: TypeAlias = dict[str, Any]


@cache
def _target() -> Mapping[str, tuple[Offer, Callable[..., object]]]:
    """By the id, after which any label but the default follows in brackets."""
    importlib.import_module("mlcanon.conformance.targets.reference_adapter")
    return {
        f"{one.id}[{one.label}]".removesuffix("[default]"): (
            protocol._offer(json.loads(json.dumps(_serving._offer(one))), True),
            one.function,
        )
        for one in adapter._registrations
    }


def offered(family: str) -> list[str]:
    return [id for id in _target() if id.startswith(f"{family}.")]


def offer(id: str) -> Offer:
    return _target()[id][0]


def ask(id: str, case: Case) -> Message:
    """What the target would send back. A large case runs under the lowered thresholds."""

    def solve(**inputs: object) -> object:
        importlib.import_module(f"{PACKAGE}.{id.partition('.')[0]}")
        with loading.thresholds(lowered=case.input_class.large):
            return _target()[id][1](**inputs)

    given = {}
    for name, value in case.inputs.items():
        sent = _serving._argument(*protocol._typed(value, offer(id).dtype, None), np)
        given[name] = formed(sent, case.forms[name]) if name in case.forms else sent
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        return _serving._call(solve, given, "")


def checked(id: str, case: Case, message: Message) -> Checked:
    reply = Asker(lambda *_, **__: protocol._reply(message))(case)
    return check_reply(offer(id), case, reply)


def load_libraries() -> None:
    """Import what every fork would: the whole catalogue, and what the reference is built on."""
    _target()
    for name in ("numba.extending", "scipy.linalg", "scipy.sparse", "scipy.special"):
        importlib.import_module(name)
