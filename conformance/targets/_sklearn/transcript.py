"""Writes down what an implementation asks of the library, as Python that needs only the library."""

from __future__ import annotations

import re
from types import ModuleType
from typing import Any, Callable

import numpy as np

_LONGEST_LITERAL, _MOST_LINES = 200, 40
_PLAIN_INDEX = r"(slice\(None, None, None\)|[-\d, ()])+"


class _Transcript:
    def __init__(self, inputs: dict[str, Any]) -> None:
        self.lines: list[str] = []
        self.imports: set[str] = set()
        self.attributes: dict[str, Any] = {}
        """The arrays that were read, by their source."""
        self._names = dict.fromkeys(("np", "sklearn", *inputs), "")
        # By id. The value is kept, so that no other gets its id.
        self._sources = {id(one): (one, name) for name, one in inputs.items() if _is_data(one)}

    def source(self, value: Any) -> str:
        if isinstance(value, _Watched):
            return str(vars(value)["source"])
        if id(value) in self._sources:
            return self._sources[id(value)][1]
        if isinstance(value, list):
            return f"[{', '.join(map(self.source, value))}]"
        if isinstance(value, (np.ndarray, np.generic)) and value.size <= _LONGEST_LITERAL:
            text = self.source(value.tolist())
            return f"np.array({text}, {value.dtype.name!r})" if value.ndim else text
        return f"float('{value}')" if repr(value) in ("inf", "-inf", "nan") else repr(value)

    def name(self, source: str) -> str:
        """The library's own, as SVC.predict."""
        root, dot, rest = source.partition("[")[0].partition(".")
        return self._names.get(root, root) + dot + rest

    def watched(self, value: Any, source: str) -> Any:
        if type(value) is np.ndarray:
            value = value.view(_Array)
            value.transcript = self
        if _is_data(value) or isinstance(value, (float, np.generic)):
            self._sources[id(value)] = value, source
        elif isinstance(value, (tuple, list)):
            return [self.watched(one, f"{source}[{at}]") for at, one in enumerate(value)]
        elif not isinstance(value, (int, str, dict, type(None))):
            return _Watched(self, value, source)
        return value

    def call(self, function: Any, source: str, arguments: Any, keywords: dict[str, Any]) -> Any:
        given = list(map(self.source, arguments))
        given += [f"{key}={self.source(one)}" for key, one in keywords.items()]
        self.lines.append(f"{source}({', '.join(given)})")
        result = function(*map(_bare, arguments), **{k: _bare(v) for k, v in keywords.items()})
        if result is getattr(function, "__self__", None):
            return self.watched(result, source.rpartition(".")[0])
        name = "model" if isinstance(function, type) else source.rpartition(".")[2]
        name = "result" if name == source else name
        while name in self._names:
            name += "_"
        self._names[name] = self.name(source)
        self.lines[-1] = f"{name} = {self.lines[-1]}"
        return self.watched(result, name)


class _Array(np.ndarray):
    transcript: _Transcript | None = None

    def __getitem__(self, index: Any) -> Any:
        part = np.asarray(self)[index]
        if self.transcript is None or not re.fullmatch(_PLAIN_INDEX, repr(index)):
            return part
        text = repr(index).replace("slice(None, None, None)", ":").strip("()")
        return self.transcript.watched(part, f"{self.transcript.source(self)}[{text}]")


class _Watched:
    """The library, or a class, a function or a model of its."""

    def __init__(self, transcript: _Transcript, thing: Any, source: str) -> None:
        vars(self).update(transcript=transcript, thing=thing, source=source)

    def __getattr__(self, name: str) -> Any:
        value = getattr(self.thing, name)
        if isinstance(self.thing, ModuleType) and not isinstance(value, ModuleType):
            self.transcript.imports.add(f"from {self.source} import {name}")
            return self.transcript.watched(value, name)
        if _is_data(value):
            self.transcript.attributes[f"{self.source}.{name}"] = value
        return self.transcript.watched(value, f"{self.source}.{name}")

    def __setattr__(self, name: str, value: Any) -> None:
        self.transcript.lines.append(f"{self.source}.{name} = {self.transcript.source(value)}")
        setattr(self.thing, name, _bare(value))

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.transcript.call(self.thing, self.source, arguments, keywords)


def _is_data(value: object) -> bool:
    return isinstance(value, np.ndarray) or hasattr(type(value), "toarray")


def _bare(value: Any) -> Any:
    if isinstance(value, _Watched):
        return value.thing
    return np.asarray(value) if isinstance(value, _Array) else value


def transcribe(function: Callable[..., Any], library: ModuleType, /, **inputs: Any) -> object:
    """The imports, the lines, and an expression for each output that those give exactly.

    The lines are run to make sure, since an implementation may do what is not seen here. Where
    the library raised, they end in that exception, and there are no outputs. `others` are
    the attributes from which the remaining outputs were worked out.
    """
    transcript, names = _Transcript(inputs), {"np": np, **inputs}
    answer, raised = _outcome(lambda: function(_Watched(transcript, library, "sklearn"), **inputs))
    imports, lines = sorted(transcript.imports), transcript.lines
    unwatched, truly_raised = _outcome(lambda: function(library, **inputs))
    if len(lines) > _MOST_LINES or raised != truly_raised:
        return None
    if _outcome(lambda: exec("\n".join([*imports, *lines]), names))[1] != raised:
        return None

    def gives(source: str, value: Any) -> bool:
        is_read = re.match(r"(?!np\.|float\()[a-z]", source)  # and is no literal
        again = _outcome(lambda: np.array_equal(eval(source, names), value, equal_nan=True))
        return bool(is_read and again[0])

    given, right = (one if isinstance(one, dict) else {"value": one} for one in (answer, unwatched))
    sources = {name: transcript.source(value) for name, value in given.items()}
    outputs = {name: source for name, source in sources.items() if gives(source, right.get(name))}
    others = {key: one for key, one in transcript.attributes.items() if key not in sources.values()}
    return {
        "imports": imports,
        "lines": lines,
        "raises": bool(raised),
        "outputs": outputs,
        "names": {name: transcript.name(source) for name, source in outputs.items()},
        "others": list(others) * all(gives(*item) for item in others.items()),
    }


def _outcome(work: Callable[[], Any]) -> tuple[Any, str]:
    try:
        return work(), ""
    except Exception as error:
        return None, repr(error)
