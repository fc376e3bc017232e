"""scikit-learn's parameters as the reference's arguments. An error names the former."""

import numbers
from typing import TypeAlias, TypedDict

import numpy as np
from sklearn.utils import check_random_state

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.types import Floats, Whole

RandomState: TypeAlias = Whole | np.random.RandomState | None


def seed(random_state: RandomState, draws: bool = True) -> int:
    """A whole number is the seed itself. A generator, or numpy's global one, is asked for it.

    Without `draws`, chance only breaks ties, and a fit without a seed is repeatable too.
    """
    if random_state is None and not draws:
        return 0
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    return validate.whole("random_state", random_state)


def jobs(n_jobs: object) -> int | None:
    """The most threads. None is all, as is -1; -2 is all but one, and so on."""
    if n_jobs is None:
        return None
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, but is {n_jobs!r}")
    return int(n_jobs) if int(n_jobs) > 0 else max(1, threads.count() + 1 + int(n_jobs))


def count(name: str, value: object) -> int:
    return validate.whole(name, value, at_least=1)


class Stopping(TypedDict):
    tolerance: float
    max_iterations: int
    progress: bool


def stopping(tol: object, max_iter: object, verbose: object = 0) -> Stopping:
    return {
        "tolerance": validate.real("tol", tol, at_least=0),
        "max_iterations": count("max_iter", max_iter),
        "progress": bool(verbose),
    }


def groups(name: str, value: object, rows: Floats) -> int:
    """A number of clusters or components, which needs as many rows."""
    number = count(name, value)
    if number > len(rows):
        raise ValueError(f"{name} must be at most n_samples={len(rows)}, but is {number}")
    return number


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, but is {value!r}")
    return bool(value)


def weights(sample_weight: object, n: int) -> Floats | None:
    """One number stands for that weight on every row."""
    if isinstance(sample_weight, numbers.Real):
        sample_weight = np.full(n, float(sample_weight))
    return None if sample_weight is None else validate.sample_weight(sample_weight, n)


def shares(name: str, value: object, size: int) -> Floats:
    """Priors in any unit, scaled to sum to 1."""
    given = validate.non_negative(name, validate.vector(name, value, size))
    if not 0 < given.sum() < np.inf:
        raise ValueError(f"{name} must have a finite sum above 0, but it is {given.sum()}")
    return np.asarray(given / given.sum())
