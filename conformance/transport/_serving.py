"""Answer requests with an adapter's functions. Standard library only, Python 3.7."""

from __future__ import annotations

import contextlib
import gc
import importlib
import importlib.util
import inspect
import io
import json
import os
import sys
import warnings
from typing import TYPE_CHECKING

from .. import adapter
from ._arrays import STUB, receive
from ._forms import formed
from ._loading import explain, explain_import, load, text_of
from ._values import clip, from_json, to_json
from .garbage import collect_seldom
from .limits import MAX_VALUES, PROTOCOL

if TYPE_CHECKING:
    from io import BufferedReader
    from types import ModuleType
    from typing import Any, BinaryIO, Callable, NoReturn

# These say nothing of an answer.
_OF_THE_CODE = (DeprecationWarning, PendingDeprecationWarning, FutureWarning, ResourceWarning)


class _CannotServe(Exception):
    """The message tells the user what is wrong with the adapter."""


def serve(path: str) -> None:
    """Send the handshake, then reply to each request until the input ends."""
    collect_seldom()
    requests, replies = _take_standard_streams()
    try:
        _converse(path, requests, replies)
    except SystemExit as stop:
        _exit_now(stop.code)


def _take_standard_streams() -> tuple[BufferedReader, BinaryIO]:
    """Move the protocol to private descriptors: the adapter reads nothing and prints to stderr."""
    private = [os.dup(0), os.dup(1)]
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)

    def disconnect() -> None:
        while private:
            os.dup2(nothing, private.pop(), inheritable=False)

    # exec closes the private descriptors by itself, but a bare fork does not.
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=disconnect)
    return os.fdopen(private[0], "rb"), os.fdopen(private[1], "wb")


def _exit_now(code: object) -> NoReturn:
    """Do what sys.exit asks without waiting for threads, which would look like a hang."""
    with contextlib.suppress(Exception):
        if code is not None and not isinstance(code, int):
            print(code, file=sys.stderr)
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(code & 0xFF if isinstance(code, int) else int(code is not None))


def _converse(path: str, requests: BufferedReader, replies: BinaryIO) -> None:
    def send(message: dict[str, object]) -> None:
        replies.write(json.dumps(message).encode("ascii") + b"\n")
        replies.flush()

    try:
        numpy = _import(path)
        offers = list(map(_offer, adapter._registrations))
        _require_makers({form for offer in offers for form in offer["forms"]})
    except _CannotServe as problem:
        send({"protocol": PROTOCOL, "error": clip(str(problem))})
        return
    send({"protocol": PROTOCOL, **adapter._library, "large": True, "implements": offers})

    gc.freeze()  # a large library's modules would be searched for garbage again and again
    table = {
        (entry.id, entry.label): (entry.function, offer)
        for entry, offer in zip(adapter._registrations, offers)
    }
    for line in requests:
        request = json.loads(line)
        function, offer = table[request["id"], request["label"]]
        arguments = dict.fromkeys(offer["required"])
        for name, data in request["inputs"].items():
            value = _argument(data, request["types"].get(name), numpy, requests)
            if offer["any_inputs"] or name in offer["inputs"]:
                form = request.get("forms", {}).get(name)
                arguments[name] = formed(value, form) if form else value
        if request.get("transcribe"):  # a bundled adapter may write its calls down as Python
            function = getattr(function, "_transcribe", lambda **_: "")
            send({"request": request["request"], "unsupported": "", "calls": function(**arguments)})
            continue
        arrays: list[memoryview] = []
        with warnings.catch_warnings(record=True) as caught:
            reply = _call(function, arguments, path, request.get("limit", MAX_VALUES), arrays)
        for one in caught:
            if not issubclass(one.category, _OF_THE_CODE):
                reply.setdefault("warning", clip(f"{one.category.__name__}: {one.message}"))
        send({"request": request["request"], **reply})
        # The suite says when it has read the line, so that it takes no bytes for lines.
        if "answer" in reply and arrays and requests.readline():
            replies.writelines(arrays)
            replies.flush()
        value = arguments = arrays = None  # type: ignore[assignment]


def _import(path: str) -> ModuleType | None:
    """Import the adapter, then numpy if it is there: an adapter may set numpy's thread count."""
    try:
        load(path)
        numpy = _optional_numpy()
    except adapter.Unsupported as reason:
        raise _CannotServe(text_of(reason)) from None
    except BaseException as error:
        raise _CannotServe(f"cannot import {path}: {explain_import(error, path)}") from None
    if not adapter._registrations:
        raise _CannotServe(
            f"{path} has no @implements: import it from mlcanon.conformance.adapter and mark "
            'each function to check, as in @implements("tree.gini")'
        )
    return numpy


def _optional_numpy() -> ModuleType | None:
    try:
        return importlib.import_module("numpy")
    except ModuleNotFoundError as error:
        if error.name != "numpy":
            raise
        return None


def _require_makers(forms: set[str]) -> None:
    for library, some in ("scipy", forms.intersection(adapter._SPARSE)), ("numpy", forms):
        if some and not importlib.util.find_spec(library):
            raise _CannotServe(
                f"the form {min(some)} needs {library}, which {sys.executable} cannot find: "
                "install it there, or take the form out of `forms`"
            )


def _offer(entry: adapter._Registration) -> dict[str, Any]:
    advice = "wrap it in a function whose parameters are named after the inputs"
    try:
        parameters = list(inspect.signature(entry.function).parameters.values())
    except (TypeError, ValueError):
        raise _CannotServe(f"the function for {entry.id} has no signature: {advice}") from None
    for p in parameters:
        if p.kind is p.POSITIONAL_ONLY and p.default is p.empty:
            raise _CannotServe(
                f"the function for {entry.id} cannot take {p.name} by keyword: {advice}"
            )
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    return {
        "id": entry.id,
        "label": entry.label,
        "inputs": [p.name for p in named],
        "required": [p.name for p in named if p.default is p.empty],
        "any_inputs": any(p.kind is p.VAR_KEYWORD for p in parameters),
        "conventions": entry.conventions,
        "dtype": entry.dtype,
        "tolerance": entry.tolerance,
        "forms": entry.forms,
        **({"names": entry.names} if entry.names else {}),
    }


def _argument(data: Any, kind: str | None, numpy: ModuleType | None, stream: Any = None) -> object:
    if kind is None:
        return data
    if kind.endswith("[]"):
        return [_argument(part, kind[:-2], numpy, stream) for part in data]
    if isinstance(data, dict):
        return receive(stream, data[STUB], kind, numpy)
    value = from_json(data)
    if numpy is None or not isinstance(value, list):
        return value
    return numpy.array(value, dtype=kind)


def _call(
    function: Callable[..., object],
    arguments: dict[str, object],
    path: str,
    limit: int = sys.maxsize,
    arrays: list[memoryview] | None = None,
) -> dict[str, object]:
    try:
        answer = function(**arguments)
    except adapter.Unsupported as reason:
        return {"unsupported": clip(text_of(reason))}
    except SystemExit:
        raise
    except BaseException as error:
        return {"error": clip(explain(error, path))}
    # On the wire this would be null, which is how JavaScript writes NaN.
    if answer is None:
        return {"malformed": "the function returned None: is a return statement missing?"}
    try:
        return {"answer": to_json(answer, limit, arrays)}
    except MemoryError as error:
        return {"error": clip(explain(error, path))}
    except Exception as error:
        return {"malformed": clip(f"the answer cannot be sent: {text_of(error)}")}
