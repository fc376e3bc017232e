"""Episodes in an environment with Gymnasium's interface, which is never imported."""

import math
import operator
import reprlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple, Protocol, Self, SupportsFloat, TypeAlias, TypeVar, cast

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.stored import Stored
from mlcanon.reference._core.types import Whole

Action_contra = TypeVar("Action_contra", contravariant=True)


class _Environment(Protocol[Action_contra]):
    @property
    def observation_space(self) -> object: ...

    @property
    def action_space(self) -> object: ...

    def reset(self, *, seed: int | None = None) -> tuple[object, object]: ...

    def step(
        self, action: Action_contra, /
    ) -> tuple[object, SupportsFloat, bool, bool, object]: ...


# A Discrete space holds both kinds of integer, and environments are annotated with either.
Environment: TypeAlias = _Environment[int] | _Environment[np.int64]


@dataclass(frozen=True)
class Space(Stored):
    """The whole numbers from `start` to start + n − 1, which number a table's rows or columns."""

    n: int
    start: int = 0

    @classmethod
    def of(cls, env: object, name: str) -> Self:
        space = getattr(env, name, None)
        n, start = getattr(space, "n", None), getattr(space, "start", 0)
        # MultiBinary has an n too, but it has a shape.
        if not isinstance(n, Integral) or getattr(space, "shape", ()) != ():
            raise ValueError(f"env.{name} must be Discrete, but is {str(space)[:80]}")
        return cls(
            validate.whole(f"env.{name}.n", n, at_least=1),
            validate.whole(f"env.{name}.start", start, at_least=-(2**63)),
        )

    def row(self, observation: object) -> int:
        """The index of an observation. Kernels rely on this check of its range."""
        try:
            position = operator.index(cast("Whole", observation)) - self.start
        except TypeError:
            position = -1
        if not 0 <= position < self.n:
            raise ValueError(
                f"observation must be an integer from {self.start} to {self.start + self.n - 1}, "
                f"but is {reprlib.repr(observation)}"
            )
        return position


class Step(NamedTuple):
    """One move, by the indices of a table. A truncated episode's last move is not `terminated`."""

    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool


class Player:
    """Plays episodes, and holds the `random` numbers of the agent."""

    def __init__(self, env: Environment, seed: Whole, max_episode_steps: Whole) -> None:
        self.states = Space.of(env, "observation_space")
        self.actions = Space.of(env, "action_space")
        self._env = cast("_Environment[int]", env)
        self._limit = validate.whole("max_episode_steps", max_episode_steps, at_least=1)
        self._seed: int | None = validate.whole("seed", seed)
        # Gymnasium draws from default_rng(seed), and the agent must not draw the same numbers.
        self.random = np.random.default_rng(np.random.SeedSequence(self._seed).spawn(1)[0])

    def episode(self, choose: Callable[[int], int]) -> Iterator[Step]:
        """The steps of one episode. Each action is chosen after the step before it is consumed."""
        start = self._env.reset(seed=self._seed)
        if not isinstance(start, tuple | list) or len(start) != 2:
            raise ValueError(
                f"env.reset must return (observation, info), but returns {reprlib.repr(start)}"
            )
        state = self.states.row(start[0])
        self._seed = None  # seeding again would repeat the environment's luck in every episode
        for _ in range(self._limit):
            action = choose(state)
            outcome = self._env.step(action + self.actions.start)
            if len(outcome) != 5:
                raise ValueError(
                    "env.step must return (observation, reward, terminated, truncated, info), "
                    f"but returns {len(outcome)} values"
                )
            observation, reward, terminated, truncated, _info = outcome
            if not (isinstance(reward, int | float) and math.isfinite(reward)):
                reward = validate.real("the reward from env.step", reward)
            next_state = self.states.row(observation)
            yield Step(state, action, float(reward), next_state, bool(terminated))
            if terminated or truncated:
                return
            state = next_state
