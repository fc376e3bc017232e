"""Finds the named conventions or mistake that explain a check's failures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeVar

from mlcanon.spec.catalogue.judged import Judged

Trial = TypeVar("Trial")
# Cases take the input classes in turn, so the first few dozen cover them all.
_FIRST_LOOK, _COUNTER_EXAMPLES = 4, 64


@dataclass(frozen=True)
class Explanation:
    variants: tuple[str, ...]
    """All that the answers were judged under, the declared conventions included."""
    is_convention: bool
    text: str


def compatible(entry: Judged, names: Sequence[str]) -> bool:
    """Two values for one setting, such as two divisors, contradict each other."""
    settings = [key for name in names for key in entry.variant(name).settings]
    return len(settings) == len(set(settings))


def _candidates(entry: Judged, declared: tuple[str, ...]) -> Iterator[Explanation]:
    others = [name for name in entry.conventions if name not in declared]
    for count in range(1, len(others) + 1):
        for names in combinations(others, count):
            if compatible(entry, (*declared, *names)):
                quoted = " and ".join(f'"{name}"' for name in names)
                listed = ", ".join(f'"{name}"' for name in (*declared, *names))
                text = (
                    f"This follows the convention {quoted}. If that is meant, declare it: "
                    f"conventions=[{listed}]."
                )
                yield Explanation((*declared, *names), True, text)
    for name in entry.mistakes:
        variants = (*declared, name) if compatible(entry, (*declared, name)) else (name,)
        yield Explanation(variants, False, f'This matches the known mistake "{name}".')
    if declared:
        yield Explanation((), False, "This is right without the conventions that are declared.")


def explain(
    entry: Judged,
    declared: tuple[str, ...],
    failing: Sequence[Trial],
    passing: Sequence[Trial],
    passes: Callable[[Trial, tuple[str, ...]], bool],
) -> Explanation | None:
    """The variant that mends most failures and breaks nothing, so no coincidence gets a name.

    It need not mend them all, because a second fault may lie under the first.
    """
    best, most = None, len(failing) // 2
    for candidate in _candidates(entry, declared):
        if most == len(failing):
            break
        # A convention that is not followed shows on more than a stray case.
        if not candidate.variants and 10 * len(failing) < len(passing):
            continue
        if not any(passes(trial, candidate.variants) for trial in failing[:_FIRST_LOOK]):
            continue
        mended = sum(passes(trial, candidate.variants) for trial in failing)
        unharmed = (passes(trial, candidate.variants) for trial in passing[:_COUNTER_EXAMPLES])
        if mended > most and all(unharmed):
            best, most = candidate, mended
    return best
