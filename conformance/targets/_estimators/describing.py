"""What an estimator's or a metric's signatures and tags say of it."""

from __future__ import annotations

import contextlib
import inspect
from typing import Any

from .finding import Found
from .options import options
from .source import Source, is_estimator, parameters


def _tag(estimator: Any, name: str, group: str = "") -> Any:
    """scikit-learn has had tags as objects since 1.6, and as a dict before."""
    with contextlib.suppress(Exception):
        tags = estimator.__sklearn_tags__()
        return getattr(getattr(tags, group) if group else tags, name)
    with contextlib.suppress(Exception):
        return estimator._get_tags()[name]
    return None


def _kind(thing: Any) -> str:
    if not is_estimator(thing):
        return "metric"
    return str(_tag(thing, "estimator_type") or getattr(thing, "_estimator_type", None) or "")


def _weight_keywords(thing: Any) -> list[str]:
    """A pipeline takes weights if each step does that learns anything."""
    if not hasattr(thing, "named_steps"):
        taker = thing.fit if is_estimator(thing) else thing
        return ["sample_weight"] if "sample_weight" in inspect.signature(taker).parameters else []
    learners = {
        name: _weight_keywords(step)
        for name, step in thing.steps
        if is_estimator(step) and _tag(step, "requires_fit") is not False
    }
    keywords = [f"{name}__{word}" for name, words in learners.items() for word in words]
    return keywords if all(learners.values()) else []


def _parts(thing: Any) -> dict[str, Any]:
    """It and the estimators inside it, by the prefix of their parameters."""
    inner = parameters(thing, deep=True).items() if is_estimator(thing) else ()
    return {"": thing, **{f"{name}__": one for name, one in inner if is_estimator(one)}}


def call(found: Found, source: Source) -> tuple[str, dict[str, str]]:
    """The name to call, and the settings that differ from its defaults."""
    if is_estimator(found.thing):
        return source.name(type(found.thing), found.module), source.arguments(found.thing)
    return source.name(found.thing, found.module, found.name), {}


def description(found: Found, source: Source) -> dict[str, Any]:
    """The fields of the suite's `Subject`."""
    thing, (name, arguments) = found.thing, call(found, source)
    parts = _parts(thing)
    settings = parameters(thing, deep=True).items()
    taker = thing.fit if is_estimator(thing) else thing
    return {
        "name": name,
        "arguments": arguments,
        "imports": list(source.imports.values()),
        "kind": _kind(thing),
        "classes": [kind.__name__ for part in parts.values() for kind in type(part).__mro__],
        "methods": [one for one in dir(type(thing)) if not one.startswith("_")],
        "inputs": list(inspect.signature(taker).parameters)[:2],
        "weight_keywords": _weight_keywords(thing),
        "takes_nan": bool(_tag(thing, "allow_nan", "input_tags")),
        "settings": {name: repr(value)[:200] for name, value in settings},
        "options": {
            prefix + name: list(map(repr, values))
            for prefix, part in parts.items()
            for name, values in options(part).items()
        },
    }
