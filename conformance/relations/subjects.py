"""An estimator or a metric as the target describes it, and the settings under which it is tried."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Self

import msgspec

Settings = Mapping[str, str]
"""Python source by parameter. A part's parameter is `part__name`."""

# These change what a call means, or only what it prints. `relation.refit` sets `warm_start` itself.
_NOT_SWEPT = re.compile(
    r"verbos|silent|copy|warm_start|prefit|return_|importance_type|scoring|pos_label"
)
# These are for other data: distances, fitted parts, angles, or booleans, whose distances all tie.
_FOR_OTHER_DATA = re.compile(
    r"'(precomputed.*|prefit|hamming|jaccard|matching|dice|yule|haversine|"
    r"kul.*|rogers.*|russell.*|sokal.*)'"
)


class Subject(msgspec.Struct, frozen=True):
    name: str
    arguments: dict[str, str]
    """The settings that differ from the defaults."""
    imports: list[str]
    kind: str
    """`metric`, or scikit-learn's type of estimator if it has one."""
    classes: list[str]
    """Its class and its parts' classes, with their bases."""
    methods: list[str]
    inputs: list[str]
    """The names of the first two parameters of the metric, or of `fit`."""
    weight_keywords: list[str]
    takes_nan: bool
    settings: dict[str, Any]
    """Every parameter, with its value as text."""
    options: dict[str, list[str]]


def literal(text: object) -> Any:
    """Text that is no literal stays as it is."""
    try:
        return ast.literal_eval(str(text))
    except (ValueError, SyntaxError):
        return text


def own_name(parameter: str) -> str:
    return parameter.rpartition("__")[2]


def _listed(settings: Settings) -> str:
    return ", ".join(f"{name}={text}" for name, text in settings.items())


@dataclass(frozen=True)
class Model:
    """A subject under one setting."""

    subject: Subject
    swept: Settings = field(default_factory=dict)
    pinned: Settings = field(default_factory=dict)
    """What the suite sets for its own ends. The label leaves it out."""

    @property
    def label(self) -> str:
        given = _listed({**self.subject.arguments, **self.swept})
        return f"{self.subject.name}({given})" if given else self.subject.name

    def values(self, pattern: str) -> dict[str, Any]:
        """Of its own and its parts' parameters whose names match."""
        every = {**self.subject.settings, **self.swept, **self.pinned}
        return {k: literal(v) for k, v in every.items() if re.fullmatch(pattern, own_name(k))}

    def has(self, pattern: str, *values: object) -> bool:
        """Such a parameter, with one of these values if any are given."""
        return any(not values or one in values for one in self.values(pattern).values())

    def is_a(self, pattern: str) -> bool:
        return any(re.search(pattern, name) for name in self.subject.classes)

    def setting(self, settings: Mapping[str, object]) -> Self:
        return replace(self, pinned={**self.pinned, **{k: str(v) for k, v in settings.items()}})

    def pin(self, pattern: str, source: object) -> Self:
        return self.setting(dict.fromkeys(self.values(pattern), source))

    def source(self, *data: str) -> str:
        """What makes the estimator, or calls the metric on the data."""
        every = {**self.subject.arguments, **self.swept, **self.pinned}
        inner = {name: text for name, text in every.items() if "__" in name}
        own = _listed({name: text for name, text in every.items() if name not in inner})
        made = f"{self.subject.name}({', '.join(filter(None, [*data, own]))})"
        return f"{made}.set_params({_listed(inner)})" if inner else made


def sweep(subject: Subject, *, deep: bool) -> Iterator[Settings]:
    """Each word and flag in turn. With `deep`, those of its parts too."""
    for name, values in subject.options.items():
        if not _NOT_SWEPT.match(own_name(name)) and (deep or "__" not in name):
            yield from ({name: text} for text in values if not _FOR_OTHER_DATA.match(text))


def of_grid(subject: Subject, grid: Mapping[str, Sequence[str]]) -> Iterator[Settings]:
    """Every combination of the grid's values for the parameters that the subject has."""
    own = {name: values for name, values in grid.items() if name in subject.settings}
    for values in product(*own.values()):
        pairs = zip(own, values, strict=True)
        yield {name: text for name, text in pairs if text != str(subject.settings[name])}


def swept_in(subject: Subject, label: str) -> Settings:
    """The settings that a stored label adds. Only literals are taken, so a report runs no code."""
    try:
        keywords = getattr(ast.parse(label, mode="eval").body, "keywords", [])
    except SyntaxError:
        keywords = []
    given = {str(one.arg): ast.unparse(one.value) for one in keywords}
    return {
        name: repr(literal(text))
        for name, text in given.items()
        if name in subject.settings
        and literal(text) != text
        and text != subject.arguments.get(name)
    }
