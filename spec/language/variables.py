"""Inputs and outputs: a name with a shape and a domain, stated once."""

import difflib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
import sympy
from sympy import Expr

from mlcanon.spec.language import symbols
from mlcanon.spec.language.domains import Domain, reals
from mlcanon.spec.language.draw import Draw, Numbers, Shape
from mlcanon.spec.language.nodes import Each
from mlcanon.spec.language.values import Values

NEW = "new_"
"""Starts the symbol of an output that has the name of an input."""


@dataclass(frozen=True)
class Variable:
    """Stands for its symbol in expressions: `X[i, j]`, `2 * b`."""

    name: str
    shape: tuple[Expr, ...]
    domain: Domain
    when: Callable[[Values], bool] = lambda values: True
    """Where it applies. An input decides by the word inputs alone."""
    default: Callable[[Values], Any] | None = None
    """Makes an input optional, and says what leaving it out means."""
    asked_for: bool = False
    """Marks an optional input that goes only to a target that names it."""
    idle: Callable[[Values], bool] = lambda values: False
    """The words under which an input is still sent, but bears on nothing."""
    padded: bool = False
    """Marks an output that need not be finite, as where some of its places mean nothing."""
    is_size: bool = False
    """Marks an input that is itself a size, and so may give an output its length."""
    member: Callable[[int, int], tuple[Expr, ...]] | None = None
    """Marks a list of arrays, and gives the shape of one from its position and their number."""

    def within(self, domain: Domain) -> "Variable":
        return replace(self, domain=domain)

    def with_traits(self, *traits: str) -> "Variable":
        """It brings an entry the input classes of these names too."""
        return self.within(replace(self.domain, traits=self.domain.traits | {*traits}))

    def only(self, when: Callable[[Values], bool]) -> "Variable":
        return replace(self, when=when)

    def says(self, *words: str) -> Callable[[Values], bool]:
        """The test of whether this word input is one of these."""
        return lambda values: values[self.name] in words

    def optional(self, default: Callable[[Values], Any]) -> "Variable":
        return replace(self, default=default)

    def on_request(self, default: Callable[[Values], Any]) -> "Variable":
        """Optional, and no part of `any_inputs`, so code from before it never meets it."""
        return replace(self, default=default, asked_for=True)

    @property
    def new(self) -> "Variable":
        """The output of this name, as a statement tells it from the input."""
        return replace(self, name=NEW + self.name)

    @property
    def symbol(self) -> Expr:
        if self.is_size:
            return symbols.size(self.name, symbols.EXTENTS[self.name])
        make = symbols.array if self.shape else symbols.scalar
        return make(self.name, integer=self.domain.integer)

    @property
    def whole(self) -> Expr:
        """The array as one expression, for a node such as `Inverse`."""
        axes = [symbols.index(f"a{axis}") for axis in range(len(self.shape))]
        ranges = [(axis, 0, length - 1) for axis, length in zip(axes, self.shape, strict=True)]
        return Each(self[tuple(axes)], *ranges)

    def lengths(self, sizes: Values) -> Shape:
        return tuple(length_of(axis, sizes) for axis in self.shape)

    def members(self, sizes: Values) -> "list[Variable]":
        """A list's arrays, as variables named `weights[0]` and so on. Otherwise itself alone."""
        if self.member is None:
            return [self]
        (count,) = self.lengths(sizes)
        return [
            Variable(f"{self.name}[{position}]", self.member(position, count), self.domain)
            for position in range(count)
        ]

    def shaped(self, value: Any, sizes: Values) -> Any:
        """A list's arrays, from the one vector that holds them all. Any other value as it is."""
        if self.member is None:
            return value
        shapes = [member.lengths(sizes) for member in self.members(sizes)]
        pieces = np.split(value, np.cumsum(np.array([*map(prod, shapes)]))[:-1])
        return list(map(np.reshape, pieces, shapes))

    def _sympy_(self) -> Expr:
        return self.symbol

    def __getitem__(self, indices: Any) -> Expr:
        return self.symbol[indices]

    def __neg__(self) -> Expr:
        return -self.symbol

    def __add__(self, other: Any) -> Expr:
        return self.symbol + other

    def __sub__(self, other: Any) -> Expr:
        return self.symbol - other

    def __rsub__(self, other: Any) -> Expr:
        return other - self.symbol

    def __mul__(self, other: Any) -> Expr:
        return self.symbol * other

    def __truediv__(self, other: Any) -> Expr:
        return self.symbol / other

    def __rtruediv__(self, other: Any) -> Expr:
        return other / self.symbol

    def __pow__(self, other: Any) -> Expr:
        return self.symbol**other

    __radd__, __rmul__ = __add__, __mul__


def Scalar(name: str, *, domain: Domain = reals) -> Variable:
    return Variable(name, (), domain)


def Size(size: Expr, *, domain: Domain) -> Variable:
    """A size as an input of its own. The domain holds whole numbers from 1."""
    return Variable(size.name, (), domain, is_size=True)


def Vector(name: str, length: Any, *, domain: Domain = reals) -> Variable:
    return Variable(name, (sympy.S(length),), domain)


def Matrix(name: str, rows: Any, columns: Any, *, domain: Domain = reals) -> Variable:
    return Variable(name, (sympy.S(rows), sympy.S(columns)), domain)


def Tensor(name: str, *axes: Any, domain: Domain = reals) -> Variable:
    """An array of any rank. An axis may depend on whole-number inputs that are listed before it."""
    return Variable(name, tuple(map(sympy.S, axes)), domain)


def Arrays(
    name: str,
    count: Expr,
    member: Callable[[int, int], tuple[Expr, ...]],
    *,
    domain: Domain = reals,
) -> Variable:
    """A list of arrays whose shapes differ. Conditions get such an output as one flat vector."""
    return Variable(name, (count,), domain, member=member)


def length_of(axis: Expr, sizes: Values) -> int:
    if axis.is_Symbol:
        return int(sizes[axis.name])
    return int(axis.xreplace({size: sizes[size.name] for size in axis.free_symbols}))


def sizes_of(variables: Iterable[Variable]) -> list[str]:
    """The names of the sizes that shapes and labels refer to."""
    axes = [axis for one in variables for axis in (*one.shape, one.domain.numbers) if axis]
    return sorted({size.name for axis in axes for size in axis.free_symbols if size.is_positive})


def applicable(variables: Sequence[Variable], words: Values) -> list[Variable]:
    return [variable for variable in variables if variable.when(words)]


def sample(variables: Sequence[Variable], draw: Draw) -> dict[str, Any]:
    """Draw every variable, and first the sizes that `draw.sizes` does not fix yet."""
    for name in sizes_of(variables):
        if name not in draw.sizes:
            draw.sizes[name] = draw.integer(symbols.EXTENTS[name].low, symbols.EXTENTS[name].high)
    values: dict[str, Any] = {}
    for one in variables:
        if one.member:
            values[one.name] = list(sample(one.members(draw.sizes), draw).values())
        else:
            wholes = {name: int(value) for name, value in values.items() if _is_whole(value)}
            # Where the inputs leave no room for an axis, the array is empty, and `bind` refuses it.
            lengths = (max(0, length) for length in one.lengths({**wholes, **draw.sizes}))
            values[one.name] = one.domain.draw(draw, tuple(lengths))
    return values


def _is_whole(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.shape == () and value.dtype.kind == "i"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing where none is near."""
    nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=0.5)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def _numbers(variable: Variable, raw: object, missing: Any = 0) -> Numbers:
    name, rank = variable.name, len(variable.shape)
    try:
        value = np.asarray(raw)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths") from None
    if value.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold numbers within the range of float64 or int64")
    if value.ndim != rank:
        wanted = f"an array of shape {variable.shape}" if rank else "a single number"
        found = f"has shape {value.shape}" if value.ndim else "is a single number"
        raise ValueError(f"{name} must be {wanted}, but {found}")
    if value.size == 0:
        raise ValueError(f"{name} is empty")
    may_lack = "missing" in variable.domain.traits
    if value.dtype.kind == "f" and not np.isfinite(value).all():
        if not may_lack or np.isinf(value).any():
            raise ValueError(f"{name} holds {'infinity' if may_lack else 'NaN or infinity'}")
        if not np.array_equal(missing, 1):
            raise ValueError(f"{name} holds NaN, which needs missing = 1")
    if not variable.domain.integer:
        return value.astype(np.float64, copy=False)
    is_whole = value.dtype.kind != "f" or (value == np.round(value)).all()
    if not is_whole or max(float(value.max()), -float(value.min())) >= 2**62:
        raise ValueError(f"{name} must be whole, and below 2^62 in size")
    return value.astype(np.int64)


def bind(variables: Sequence[Variable], given: Mapping[str, object]) -> dict[str, Any]:
    """Check and convert inputs, and add the sizes and the defaults. Raises ValueError."""
    names = list(dict.fromkeys(variable.name for variable in variables))
    for name in given:
        if name not in names:
            hint = suggestion(name, names)
            raise ValueError(f"there is no input {name!r}; it takes {', '.join(names)}.{hint}")
    for variable in variables:
        if variable.default is None and variable.name not in given:
            raise ValueError(f"the input {variable.name} is missing; it takes {', '.join(names)}")
    values: dict[str, Any] = {}
    for variable in variables:
        if variable.domain.words and variable.name in given:
            word = values[variable.name] = given[variable.name]
            if not isinstance(word, str) or word not in variable.domain.words:
                raise ValueError(f"{variable.name} must be {variable.domain.text}, not {word!r}")
    active = applicable(variables, values)
    for variable in active:
        if given.get(variable.name) is not None or variable.default is None:
            if variable.member:
                _bind_list(variable, given[variable.name], values)
            elif not variable.domain.words:
                value = _numbers(variable, given[variable.name], given.get("missing"))
                _bind_numbers(variable, value, values)
        else:
            values[variable.name] = variable.default(values)
    return values


def _bind_list(variable: Variable, raw: object, values: dict[str, Any]) -> None:
    name, (count,) = variable.name, variable.shape
    arrays = list(raw) if isinstance(raw, np.ndarray) and raw.ndim else raw
    if not isinstance(arrays, list | tuple) or not arrays:
        raise ValueError(f"{name} must be a list of one array or more")
    if (wanted := values.setdefault(count.name, len(arrays))) != len(arrays):
        raise ValueError(f"{name} lists {len(arrays)} arrays, but {count} is {wanted} here")
    members = variable.members(values)
    for member, array in zip(members, arrays, strict=True):
        _bind_numbers(member, _numbers(member, array), values)
    values[name] = [values.pop(member.name) for member in members]


def _bind_numbers(variable: Variable, value: Numbers, values: dict[str, Any]) -> None:
    name = variable.name
    for axis, length in zip(variable.shape, value.shape, strict=True):
        if axis.is_Symbol:
            values.setdefault(axis.name, length)
    if value.shape != (wanted := variable.lengths(values)):
        raise ValueError(f"{name} has shape {value.shape}, but {variable.shape} is {wanted} here")
    if not variable.domain.contains(value):
        raise ValueError(f"{name} must be {variable.domain.text}")
    if (count := variable.domain.numbers) is not None:
        counted = values.setdefault(count.name, own := int(value.max()) + 1)
        values[count.name] = max(counted, own) if variable.domain.adds_labels else counted
    values[name] = value if variable.shape else value.item()
