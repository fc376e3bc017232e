"""Finds the estimators and metrics that a target names."""

from __future__ import annotations

import contextlib
import difflib
import fnmatch
import importlib
import inspect
import os
import pickle
import pkgutil
import re
import sys
from types import ModuleType
from typing import Any, Iterator, NamedTuple

from mlcanon.conformance.adapter import Unsupported

_NO_LIBRARY = re.compile(
    r"_|(tests?|testing|conftest|setup|examples?|benchmarks?|externals|experimental)$"
)
_TRUTHS = re.compile(r"(y_?true|labels_true|y1) .*|X (labels|Y)")
_INNER = ("estimator", "base_estimator", "estimators")


class Found(NamedTuple):
    thing: Any
    """An estimator's instance, or a function."""
    module: str
    """Where the user found it, or nothing."""
    name: str


def _parameters(function: Any) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return []


def _required(kind: Any) -> list[str]:
    named = (
        one for one in _parameters(kind) if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
    )
    return [one.name for one in named if one.default is one.empty]


def _imported(place: str) -> ModuleType:
    """A module by its name or its file. As under `python -m`, the current folder is searched."""
    folder, name = os.getcwd(), place
    if place.endswith(".py"):
        folder, name = os.path.split(os.path.abspath(place[: -len(".py")]))
    sys.path.insert(0, folder)
    try:
        module = importlib.import_module(name)
    except (Exception, SystemExit) as error:
        advice = f". Install it for {sys.executable}, or choose another interpreter with --python"
        advice *= isinstance(error, ModuleNotFoundError)
        raise Unsupported(
            f"cannot import {place}: {type(error).__name__}: {error}{advice}"
        ) from None
    if place.endswith(".py") and not os.path.samefile(
        getattr(module, "__file__", None) or os.curdir, place
    ):
        raise Unsupported(f"{place} has the name of another module: rename the file")
    return module


def _checked(thing: Any, called: str) -> Any:
    """An instance for a class. Raises Unsupported for what is neither estimator nor metric."""
    if inspect.isclass(thing) and hasattr(thing, "fit"):
        if _required(thing):
            raise Unsupported(
                f"{called} needs the arguments {', '.join(_required(thing))}: make an instance in "
                "a file, and give FILE.py:NAME"
            )
        try:
            return thing()
        except Exception as error:
            raise Unsupported(f"cannot make {called}: {type(error).__name__}: {error}") from None
    is_metric = callable(thing) and not inspect.isclass(thing) and len(_parameters(thing)) >= 2
    if not (is_metric or callable(getattr(thing, "fit", None))):
        kind = "class" if inspect.isclass(thing) else type(thing).__name__
        raise Unsupported(
            f"{called} is a {kind}, and neither an estimator, which has `fit`, nor a metric, which "
            "takes the true and the predicted values"
        )
    if not is_metric and not hasattr(thing, "get_params"):
        named = (one for one in _parameters(type(thing)) if one.kind < one.VAR_POSITIONAL)
        for lost in (one.name for one in named if not hasattr(thing, one.name)):
            raise Unsupported(
                f"{called} cannot be made again, as it keeps no attribute {lost} for that parameter"
            )
    if is_metric and not hasattr(thing, "fit") and _required(thing)[2:]:
        raise Unsupported(
            f"{called} also needs {', '.join(_required(thing)[2:])}: write a function of two "
            "arguments around it, and give FILE.py:NAME"
        )
    return thing


def _modules(package: ModuleType) -> Iterator[ModuleType]:
    """It and its public modules, outer ones first. Those that do not import offer nothing."""
    queue = [package]
    for module in queue:
        yield module
        for info in pkgutil.iter_modules(getattr(module, "__path__", [])):
            if not _NO_LIBRARY.match(info.name):
                with contextlib.suppress(Exception):
                    queue.append(importlib.import_module(f"{module.__name__}.{info.name}"))


def _is_offered(thing: Any, module: ModuleType) -> bool:
    if inspect.isclass(thing):
        arguments = [one.name for one in _parameters(getattr(thing, "fit", None))]
        is_base = inspect.isabstract(thing) or re.search(r"Base|Mixin$", thing.__name__)
        return len(arguments) > 1 and arguments[1] != "y" and not is_base
    if not inspect.isfunction(thing):
        return False
    first, second, *_ = (*(one.name for one in _parameters(thing)), "", "")
    is_home = first != "X" or ("metrics" in module.__name__ and "check" not in thing.__name__)
    return bool(_TRUTHS.fullmatch(f"{first} {second}") and is_home)


def _completed(kind: Any) -> Any:
    """With plain models inside, if it needs no more than those."""
    if not inspect.isclass(kind) or not _required(kind):
        return _checked(kind, kind.__name__)
    from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
    from sklearn.naive_bayes import GaussianNB

    is_regressor = "Regressor" in kind.__name__
    inner = [Ridge(), LinearRegression()] if is_regressor else [LogisticRegression(), GaussianNB()]
    pairs = list(zip("ab", inner))
    return kind(**{name: pairs if name == "estimators" else inner[0] for name in _required(kind)})


def _swept(package: ModuleType, pattern: str) -> list[Found]:
    home, seen = package.__name__.partition(".")[0], set()
    found: dict[str, Found] = {}
    for module in _modules(package):
        for name in getattr(module, "__all__", None) or list(vars(module)):
            with contextlib.suppress(Exception):  # a name may need a library that is not there
                thing = getattr(module, name)
                is_own = thing.__module__.partition(".")[0] == home or hasattr(module, "__all__")
                is_wanted = fnmatch.fnmatchcase(name, pattern) and not name.startswith("_")
                if is_own and is_wanted and thing not in seen and _is_offered(thing, module):
                    seen.add(thing)
                    if not inspect.isclass(thing) or set(_required(thing)) <= set(_INNER):
                        found.setdefault(name, Found(_completed(thing), module.__name__, name))
    return [found[name] for name in sorted(found)]


def named(target: str) -> list[Found]:
    """MODULE:NAME or FILE.py:NAME. A name that the module lacks is a glob over its package."""
    place, _, name = target.rpartition(":")
    module = _imported(place)
    if hasattr(module, name):
        return [Found(_checked(getattr(module, name), target), module.__name__, name)]
    found = _swept(module, name)
    if not found:
        close = difflib.get_close_matches(name, dir(module), n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise Unsupported(f"{place} has no estimator or metric {name}.{hint}")
    return found


def pickled(path: str) -> list[Found]:
    """The file holds the caller's `sys.path`, and then the object."""
    with open(path, "rb") as file:
        sys.path[:0] = pickle.load(file)
        thing = pickle.load(file)
    name = getattr(thing, "__name__", type(thing).__name__)
    return [Found(_checked(thing, name), "", name)]
