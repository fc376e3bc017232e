"""Pickling under names that do not move, with a format version. `formats` holds the tables."""

import sys
from functools import partial
from types import ModuleType

from mlcanon.reference import _unpickle
from mlcanon.reference._core import formats
from mlcanon.reference._core.formats import PACKAGE, State


def _name(kind: type) -> str | None:
    """None for a base class, and for a user's subclass."""
    if not kind.__module__.startswith(PACKAGE):
        return None
    place = f"{kind.__module__.removeprefix(PACKAGE)}.{kind.__name__}"
    family = place.partition(".")[0]
    if getattr(sys.modules[PACKAGE + family], kind.__name__, None) is kind:
        return f"{family}.{kind.__name__}"
    return next((name for name, at in formats.PLACES.items() if at == place), None)


class Stored:
    """The base of every class that a user's pickle may hold."""

    def __reduce__(self) -> tuple[object, ...]:
        kind = type(self)
        return _unpickle, (_name(kind) or kind, len(formats.STEPS)), self.__getstate__()

    def __setstate__(self, state: State) -> None:
        state = dict(state)  # under `copy.copy` it is the original's own
        for step in formats.STEPS[vars(self).pop("_format", 0) :]:
            for name in map(_name, reversed(type(self).__mro__)):
                if name in step:
                    step[name](state)
        # scikit-learn's base class, and a user's mixin, have a say too.
        getattr(super(), "__setstate__", vars(self).update)(state)


def _moved(names: dict[str, str], attribute: str) -> type:
    if attribute not in names:
        raise AttributeError(attribute)
    return formats.named(names[attribute])


# Python imports a module's package first, and then looks for the module among those it has.
for _module, _names in formats.MOVED.items():
    _stand_in = sys.modules[PACKAGE + _module] = ModuleType(PACKAGE + _module)
    vars(_stand_in)["__getattr__"] = partial(_moved, _names)
