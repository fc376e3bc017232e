"""Asks a target about the cases of one implementation."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

from mlcanon.conformance.cases.generate import Case, generate
from mlcanon.conformance.cases.in_forms import in_forms
from mlcanon.conformance.cases.recipes import Climb, climbs
from mlcanon.conformance.judging.checks import Checked, check_reply
from mlcanon.conformance.judging.declared import entry_for, taken
from mlcanon.conformance.transport.protocol import Offer, Reply

# Each of these costs a restart, and a hang the timeout too. After so many, an entry is given up.
PATIENCE = {"hung": 2, "crashed": 6, "garbled": 6}
_AT_A_TIME = 32
# Slow is not wrong: on a large case, each of these declines it.
OUT_OF_TIME = Reply("declined", message="out of time")
OUT_OF_MEMORY = Reply("declined", message="out of memory")
# As Python, R, C++, Rust, Java and Node say it. The system ends a process that takes too much.
_NO_MEMORY = re.compile(
    r"MemoryError|out of memory|can(no|')t allocate|bad_alloc|memory (exhausted|limit|allocation)"
    r"|allocation failed|Invalid string length|SIGKILL",
    re.IGNORECASE,
)


class Asker:
    """Gets the reply to a case, and counts those that cost a restart."""

    def __init__(self, send: Callable[..., Reply]) -> None:
        self._send = send
        self._kinds: Counter[str] = Counter()

    @property
    def has_given_up(self) -> bool:
        return any(self._kinds[kind] >= most for kind, most in PATIENCE.items())

    def __call__(self, case: Case) -> Reply:
        reply = self._send(case.inputs, forms=case.forms) if case.forms else self._send(case.inputs)
        if case.input_class.large and reply.kind == "hung":
            return OUT_OF_TIME
        if case.input_class.large and reply.kind in ("raised", "crashed"):
            reply = OUT_OF_MEMORY if _NO_MEMORY.search(reply.message) else reply
        self._kinds[reply.kind] += 1
        return reply


# The labels of an entry follow one another. They share its cases, and what is worked out of each.
_generated = lru_cache(maxsize=3)(generate)


def cases_for(offer: Offer, seed: int, number: int | None) -> list[Case]:
    entry = entry_for(offer)
    options = seed, number, offer.dtype, taken(entry, offer)
    return [*_generated(entry, *options), *in_forms(entry, offer.forms, *options)]


def climbs_for(offer: Offer, seed: int, rows: int) -> list[Climb]:
    entry = entry_for(offer)
    return climbs(entry, seed, rows, taken(entry, offer), offer.forms) if offer.large else []


def ask_and_check(offer: Offer, ask: Asker, cases: Sequence[Case]) -> list[Checked]:
    """In the order of the cases, until the target is given up."""
    checked = []
    # Taking turns at every case, the target and the judge would each run on cold caches. The first
    # goes alone, so that a slip in the adapter shows at once.
    for start, end in pairwise([0, *range(1, len(cases), _AT_A_TIME), len(cases)]):
        replies = [(case, ask(case)) for case in cases[start:end] if not ask.has_given_up]
        checked += [check_reply(offer, case, reply) for case, reply in replies]
    return checked
