"""Tells a fault from chance, ties and rounding, by running a pair again under other nuisances.

A nuisance is what a right answer may depend on a little, or at random: the seed, the order of the
rows, the last bits of the data and, for a model that splits on columns, their order.

Both tests are bets. Each round multiplies a stake by 1 + λx, where x lies in [−1, 1] and has no
positive mean unless there is a fault. By Ville's inequality the stake then ever reaches `odds`
with a chance of at most 1/odds, whatever the outputs' distribution, and whenever the test stops.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from mlcanon.conformance.relations.calls import Bench, Call, Side
from mlcanon.conformance.relations.comparing import Comparison, largest
from mlcanon.conformance.relations.data import Array, Case

ODDS = 1e6
_JOSTLE = 2.0**-21  # float32 must feel it too
_FAR_ABOVE = 10
_WARM_UP, _LEAST_BETS, _MOST_FOR_NOISE, _MOST_ROUNDS = 2, 3, 24, 80
_LARGEST_ERROR = 0.2
"""The standard error of a typical element's mean difference, in units of its output's size."""


@dataclass(frozen=True)
class Nuisance:
    seed: int
    rows: Array
    columns: Array | None
    jostle: int | None
    """The seed of the last bits."""


def _jostled(case: Case, seed: int, *, parts_ties: bool) -> Case:
    """Equal values of a column stay equal, zeros stay, and a whole number keeps its whole part.

    Where the order of the rows is in question, ties among the features must come apart too.
    """
    rng, moved = np.random.default_rng(seed), dict[str, Array]()
    for names in (("X", "Q"), ("y",), ("p",), ("w",)):
        parts = [case.data[name] for name in names if name in case.data]
        if parts and parts[0].dtype.kind == "f":
            table = np.concatenate(parts)
            columns = table.reshape(len(table), -1).T
            ranks = np.array([np.unique(one, return_inverse=True)[1] for one in columns])
            moves = np.take_along_axis(rng.random(ranks.shape), ranks, axis=1)
            table = table * (1 + _JOSTLE * moves.T.reshape(table.shape))
            if parts_ties and "X" in names:
                table += _JOSTLE * rng.random(table.shape)
            moved.update(zip(names, np.split(table, [len(parts[0])]), strict=False))
    return case.but(**moved)


class _Rounds:
    def __init__(self, bench: Bench, seen: Comparison, odds: float) -> None:
        self._bench, self._trial, self._pair = bench, seen.trial, seen.pair
        self._rng = np.random.default_rng(int(odds))  # a suspicion is confirmed on fresh draws

    def nuisance(self) -> Nuisance:
        rng, case = self._rng, self._trial.case
        rows = np.arange(len(case)) if self._pair.orders_rows else rng.permutation(len(case))
        columns = rng.permutation(case.data["X"].shape[1]) if self._trial.is_stepwise else None
        seed, jostle = rng.integers(1, 2**31 - 1, 2).tolist()
        return Nuisance(seed, rows, columns, jostle)

    def run(self, call: Call, nuisance: Nuisance) -> Side:
        """With each row's outputs back in their place."""
        case, back = self._trial.case, np.argsort(nuisance.rows)
        if nuisance.jostle is not None:
            case = _jostled(case, nuisance.jostle, parts_ties=self._pair.orders_rows)
        case = case if nuisance.columns is None else case.columns(nuisance.columns)
        side = self._bench(call, case.rows(nuisance.rows).data, nuisance.seed)
        values = dict(side.values)
        for output in (one for one in self._trial.outputs if one.name in values):
            for axis in [0] * (output.per == "row") + [1] * output.row_columns:
                value, is_kept = values[output.name], case.data["kept"][nuisance.rows] > 0
                order = (
                    back if value.shape[axis] == len(back) else np.argsort(nuisance.rows[is_kept])
                )
                values[output.name] = (
                    value.take(order, axis) if value.shape[axis] == len(order) else value
                )
        return replace(side, values=values)


def is_steady(bench: Bench, seen: Comparison, odds: float) -> bool:
    """Whether some output's gap stays far above what the nuisances do to either side."""
    rounds, pair, stakes = _Rounds(bench, seen, odds), seen.pair, dict.fromkeys(seen.names, 1.0)
    odds *= len(stakes)
    while stakes and max(stakes.values()) < odds:
        one, other = rounds.nuisance(), rounds.nuisance()
        if pair.same_draws:
            one, other = replace(one, jostle=None), one
        expected, got = (rounds.run(call, one) for call in (pair.expected, pair.got))
        gaps = seen.between(got, expected)
        noises = [seen.between(rounds.run(pair.expected, other), expected)]
        # Under a fault, such as weights that do not follow their rows, the order may well matter.
        noises.append(seen.between(rounds.run(pair.got, replace(other, rows=one.rows)), got))
        for name in list(stakes):
            gap, *noise = (largest({name: part.get(name, np.zeros(1))}) for part in (gaps, *noises))
            is_wild = gap > 1e6 and noise[0] < 1
            stakes[name] *= (
                1.9 if is_wild or gap > max(pair.tolerance, _FAR_ABOVE * max(noise)) else 0.1
            )
            if stakes[name] < 1:
                del stakes[name]
    return bool(stakes)


@dataclass(frozen=True)
class Shift:
    """The mean difference of two sides that vary, in units of the outputs' sizes."""

    is_real: bool
    mean: Mapping[str, Array]
    is_sharp: bool
    """Some output's mean is known well enough for the lack of a shift to say something."""


def _differences(bench: Bench, seen: Comparison, odds: float) -> Iterator[dict[str, Array]]:
    """Each side has its own seed, so without a fault either sign is as likely."""
    rounds, pair, shapes = _Rounds(bench, seen, odds), seen.pair, seen.differences
    for _ in range(_MOST_ROUNDS):
        one, other = rounds.nuisance(), rounds.nuisance()
        other = replace(one, seed=other.seed, jostle=other.jostle)
        if pair.same_draws:
            one, other = replace(one, jostle=None), replace(other, jostle=None)
        found = seen.between(rounds.run(pair.got, one), rounds.run(pair.expected, other))
        padded = {k: np.r_[found.get(k, ()), np.zeros(len(v))][: len(v)] for k, v in shapes.items()}
        yield {name: np.clip(part, -2, 2) for name, part in padded.items()}


def _is_sharp(rounds: Mapping[str, list[Array]]) -> bool:
    errors = (np.var(parts, axis=0, ddof=1).mean() / len(parts) for parts in rounds.values())
    return bool(min(errors) <= _LARGEST_ERROR**2)


def shift(bench: Bench, seen: Comparison, odds: float, *, least: int = _LEAST_BETS) -> Shift:
    """Bets that each round's difference points the way that the earlier ones did.

    It gives up on a losing stake only after `least` bets.
    """
    earlier: dict[str, list[Array]] = {name: [] for name in seen.names}
    stake = 1.0
    for count, differences in enumerate(_differences(bench, seen, odds)):
        if count >= _WARM_UP:
            lead, usual = 0.0, 1e-300
            for name, parts in earlier.items():
                mean = np.mean(parts, axis=0)
                direction = mean / (np.var(parts, axis=0).mean() + seen.pair.tolerance**2)
                lead, usual = lead + direction @ differences[name], usual + direction @ mean
            stake *= 1 + 0.8 * np.tanh(2 * lead / usual)
        for name, part in differences.items():
            earlier[name].append(part)
        if stake >= odds:
            break
        if (
            count + 1 >= _WARM_UP + least
            and stake <= 1.5
            and (count > _MOST_FOR_NOISE or _is_sharp(earlier))
        ):
            break
    means = {name: np.mean(parts, axis=0) for name, parts in earlier.items()}
    return Shift(stake >= odds, means, _is_sharp(earlier))
