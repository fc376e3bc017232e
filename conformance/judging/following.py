"""Finds which of scikit-learn's conventions a namesake follows, since it can declare none."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations

from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.judging.ask import Asker, ask_and_check
from mlcanon.conformance.judging.checks import check_again
from mlcanon.conformance.transport.protocol import Offer, Reply
from mlcanon.spec.language.values import Values


def as_followed(offer: Offer, send: Callable[[Values], Reply], cases: Sequence[Case]) -> Offer:
    """With those of its conventions that fit the ordinary cases best. One choice serves all."""
    names = offer.conventions
    if not names:
        return offer
    checked = ask_and_check(offer, Asker(send), [one for one in cases if not one.input_class.hard])

    def misfit(some: tuple[str, ...]) -> tuple[int, int]:
        again = checked if some == names else [check_again(offer, one, some) for one in checked]
        return sum(len(one.failures) for one in again), -sum(len(one.held) for one in again)

    choices = (some for count in range(len(names) + 1) for some in combinations(names, count))
    return replace(offer, conventions=min(choices, key=misfit))
