"""How many numbers a right answer to a case may hold."""

import math
from collections import ChainMap, defaultdict
from collections.abc import Mapping

import numpy as np

from mlcanon.conformance.families.ladders import SMALL_ROWS
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.transport.protocol import Offer, Reply
from mlcanon.conformance.transport.session import Session
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import applicable, bind


def _length(value: object) -> int:
    """An array's longest axis, or a whole number itself, which may be an output's length."""
    if isinstance(value, list):
        return max(map(_length, value), default=0)
    if isinstance(value, np.ndarray) and value.ndim:
        is_widths = value.dtype.kind == "i" and value.size <= SMALL_ROWS
        return max(*value.shape, int(value.max()) if is_widths else 0)
    return int(value) if isinstance(value, int | np.integer) else 0


def room_for(entry: Judged, inputs: Values) -> int:
    """0 for a small case, whose answer is within the limit that every reply has."""
    if max(_length(value) for name, value in inputs.items() if name != "seed") <= SMALL_ROWS:
        return 0
    values = bind(entry.inputs, inputs)
    counts = [one for name, one in values.items() if isinstance(one, int) and name != "seed"]
    settings = [values[name] for name in inputs if name != "seed" and type(values.get(name)) is int]
    room = 0
    for output in applicable(entry.outputs, values):
        # Where the answer chooses a length, a tree has two nodes a row at most, and a table has
        # as many rows as a setting allows.
        free = 2 * max(counts) if len(output.shape) == 1 else max(settings, default=1)
        sizes = ChainMap(values, defaultdict(lambda free=free: free))  # type: ignore[misc]
        room += sum(math.prod(member.lengths(sizes)) for member in output.members(sizes))
    return room


def ask_with_room(
    session: Session, offer: Offer, inputs: Values, forms: Mapping[str, str] | None = None
) -> Reply:
    return session.ask(offer, inputs, room=room_for(entry_for(offer), inputs), forms=forms)
