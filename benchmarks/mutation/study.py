"""The population, its samples and their outcomes. Only the families that are needed are traced."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NoReturn

from benchmarks.mutation import asking, forks, sampling, source, tracing, trial
from benchmarks.mutation.mutants import Mutant, Program, mutants
from benchmarks.mutation.outcome import Outcome
from benchmarks.mutation.rule import Clause
from benchmarks.mutation.tracing import Run, Trace


class CannotJudge(Exception):
    """The run of the unmutated reference broke off."""


class Study:
    def __init__(self, cache: Path, jobs: int, say: Callable[[str], None]) -> None:
        self.modules = source.read()
        self._program = Program(self.modules)
        self._cache, self._jobs, self._say = cache, jobs, say
        self.traces: dict[tuple[str, bool], Trace] = {}
        """By family, and whether the cases are the large ones."""
        self._known: dict[str, dict[str, Mutant]] = {}

    @cached_property
    def _candidates(self) -> Mapping[str, int]:
        return {name: count for name, count in self._program.candidates().items() if count}

    @cached_property
    def sizes(self) -> Mapping[str, int]:
        """Each family's mutants before tracing. Quotas follow these, so a family can run alone."""
        sizes: Counter[str] = Counter()
        for name, count in self._candidates.items():
            sizes[self.modules[name].family] += count
        return dict(sorted(sizes.items()))

    def mutants(self, family: str) -> Mapping[str, Mutant]:
        """By id, whatever the rule says of them."""
        if family not in self._known:
            own = (module for module in self.modules.values() if module.family == family)
            self._known[family] = {one.id: one for module in own for one in mutants(module)}
        return self._known[family]

    def trace(self, names: Iterable[str]) -> None:
        """Have the trace of every family that can call any of these modules."""
        wanted = set(names) & self._candidates.keys()
        files = {
            (family, is_large): tracing.path(self._cache, self.modules, family, is_large)
            for family in self.sizes
            if family in self.modules and wanted & source.imported_by(self.modules, family)
            for is_large in (False, True)
        }
        asking.load_libraries()
        for key, file in files.items():
            if key not in self.traces and (found := tracing.load(file)):
                self.traces[key] = found

        def work(key: tuple[str, bool], _: object) -> Trace:
            return tracing.record(self.modules, *key)

        for key, ending in forks.each(work, sorted(files - self.traces.keys()), self._jobs):
            if ending.result is None:
                raise CannotJudge(f"the unmutated run of {key[0]} broke off\n{ending.traceback}")
            self.traces[key] = ending.result
            tracing.store(files[key], ending.result)
            cases = f"{len(ending.result.runs)} {'large' if key[1] else 'small'} cases"
            self._say(f"traced {key[0]}: {cases}, {ending.seconds:.1f} s")

    def left_out(self, mutant: Mutant) -> Clause | None:
        """Why the rule leaves a mutant out whatever the cases reach, if it does."""
        return self._program.reach(mutant.site.module, mutant.site.node).left_out

    def clause(self, mutant: Mutant) -> Clause | None:
        """Why the rule leaves a mutant out, if it does. Its module must be traced."""
        reach = self._program.reach(mutant.site.module, mutant.site.node)
        entered = any(
            one in trace.passes for trace in self.traces.values() for one in reach.entries
        )
        return reach.left_out or (None if entered else "not reached")

    def runs(self, mutant: Mutant) -> list[Run]:
        """The cases, of any family, that run the mutant's line."""
        lines = self._program.reach(mutant.site.module, mutant.site.node).lines
        return [run for trace in self.traces.values() for run in trace.reaching(lines)]

    def ids(self, mutant: Mutant) -> set[str]:
        """Those that enter the mutant's function."""
        entries = self._program.reach(mutant.site.module, mutant.site.node).entries
        return {run.id for trace in self.traces.values() for run in trace.reaching(entries)}

    def sample(
        self, family: str, seed: int, total: int, earlier: Sequence[tuple[int, int]]
    ) -> list[Mutant]:
        """A family's part of the sample. `earlier` has the seed and total of each one to avoid."""
        known = self.mutants(family)
        population = [id for id, mutant in known.items() if not self.clause(mutant)]
        shares = [(one, sampling.quotas(self.sizes, size)[family]) for one, size in earlier]
        drawn = set(
            sampling.draw(population, seed, sampling.quotas(self.sizes, total)[family], shares)
        )
        return [mutant for id, mutant in known.items() if id in drawn]

    def judge(self, chosen: Sequence[Mutant], seconds: float) -> Iterator[tuple[Mutant, Outcome]]:
        """A mutant is given up at the first case that would start after so much CPU time."""
        runs = {mutant: self.runs(mutant) for mutant in chosen}
        by_id: dict[str, list[Run]] = defaultdict(list)
        for trace in self.traces.values():
            for run in trace.runs:
                by_id[run.id].append(run)
        trial.warm(self.modules, {run for own in runs.values() for run in own})

        def work(mutant: Mutant, finish: Callable[[Outcome], NoReturn]) -> Outcome:
            return trial.attempt(self.modules, mutant, runs[mutant], by_id, seconds, finish)

        yield from ((mutant, Outcome()) for mutant in chosen if not runs[mutant])
        for mutant, ending in forks.each(work, filter(runs.get, chosen), self._jobs):
            yield mutant, trial.outcome_of(ending, len(runs[mutant]))
