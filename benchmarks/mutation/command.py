"""Mutates the reference, and scores the conformance suite on a sample of the mutants.

Exits with 1 if the score is below 95% overall or 85% in a family, or a confirmation disagrees.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from benchmarks.mutation import confirm, report, survivors
from benchmarks.mutation.mutants import Mutant
from benchmarks.mutation.report import Row
from benchmarks.mutation.source import family_of
from benchmarks.mutation.study import CannotJudge, Study

_CACHE = Path(__file__).resolve().parents[2] / ".nox" / "mutation"


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1, not {text!r}")
    return int(text)


def _earlier(text: str) -> tuple[int, int | None]:
    seed, _, size = text.partition(":")
    try:
        return int(seed), _count(size) if size else None
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be SEED or SEED:N, not {text!r}") from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.mutation", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="chooses the mutants; the cases are the default ones")
    add("--sample", type=_count, default=1000, metavar="N", help="over all families; 1000")
    add("--only", action="append", default=[], metavar="FAMILY", help="its part of the sample")
    add("--mutant", action="append", default=[], metavar="ID", help="this one, and no sample")
    add(
        "--fresh-of",
        type=_earlier,
        action="append",
        default=[],
        metavar="SEED[:N]",
        help="leave out that sample; give several in the order in which they were drawn",
    )
    add("--with-reasons", action="store_true", help="the mutants that have a reason, and no sample")
    add("--list", action="store_true", help="print the ids, and judge nothing")
    add("--confirm", type=_count, metavar="N", help="rerun so many through `mlcanon check`")
    add("--seconds", type=_count, default=600, metavar="N", help="of CPU for a mutant; 600")
    add("--jobs", type=_count, default=1, metavar="N")
    add("--json", type=Path, metavar="FILE", help="write every outcome")
    add("--cache", type=Path, default=_CACHE, metavar="FOLDER", help="for traces; .nox/mutation")
    return parser


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _named(study: Study, ids: Sequence[str]) -> list[Mutant]:
    for id in ids:
        if id not in study.mutants(family_of(id)):
            raise ValueError(f"no mutant has the id {id!r}: --list prints a sample's ids")
    chosen = [study.mutants(family_of(id))[id] for id in dict.fromkeys(ids)]
    study.trace(mutant.site.module.name for mutant in chosen)
    for mutant in chosen:
        if clause := study.clause(mutant):
            raise ValueError(f"the rule leaves out {mutant.id!r}: {clause}")
    return chosen


def _stale(study: Study, written: Mapping[str, object], rows: Sequence[Row]) -> Iterator[str]:
    outcomes = {row.mutant.id: row.outcome for row in rows}
    for id in written:
        if id not in study.mutants(family_of(id)):
            yield f"names no mutant: {id}"
        elif clause := study.left_out(study.mutants(family_of(id))[id]):
            yield f"is for a mutant that the rule leaves out ({clause}): {id}"
        elif id in outcomes and outcomes[id].caught:
            yield f"is for a mutant that is caught ({report.evidence(outcomes[id])}): {id}"


def _disagreements(study: Study, rows: Sequence[Row]) -> Iterator[str]:
    for row in rows:
        # One failing id settles the exit code, and one that never enters the function cannot fail.
        ids = [row.outcome.by] if row.outcome.by else sorted(study.ids(row.mutant))
        expected, code = (
            int(bool(row.outcome.caught)),
            confirm.exit_code(study.modules, row.mutant, ids, large=row.outcome.large),
        )
        print(f"exit {code}, expected {expected}: {row.mutant.id}", flush=True)
        if code != expected:
            yield row.mutant.id


def _run(options: argparse.Namespace) -> int:
    study = Study(options.cache, options.jobs, _say)
    if unknown := set(options.only) - study.sizes.keys():
        raise ValueError(f"{min(unknown)!r} is no family: give one of {', '.join(study.sizes)}")
    named = [family_of(id) for id in options.mutant]
    families = sorted(set(named or options.only or study.sizes))
    written = {id: reason for family in families for id, reason in survivors.read(family).items()}
    counts: dict[str, Counter[str]] = {}
    if options.mutant:
        chosen = _named(study, options.mutant)
    else:
        study.trace(name for name, module in study.modules.items() if module.family in families)
        earlier = [(seed, size or options.sample) for seed, size in options.fresh_of]
        chosen = []
        for family in families:
            every = study.mutants(family).values()
            counts[family] = Counter(study.clause(one) or "population" for one in every)
            if options.with_reasons:
                chosen += [one for one in every if one.id in written and not study.clause(one)]
            else:
                chosen += study.sample(family, options.seed, options.sample, earlier)
        print(*report.population(counts), "", sep="\n", flush=True)
    if options.list:
        print(*(mutant.id for mutant in chosen), sep="\n")
        return 0

    outcomes = {}
    for mutant, outcome in study.judge(chosen, options.seconds):
        outcomes[mutant] = outcome
        _say(f"{len(outcomes)} of {len(chosen)}: {mutant.id}\n  {report.evidence(outcome)}")
    rows = [Row(mutant, outcomes[mutant], written.get(mutant.id)) for mutant in chosen]
    stale, short = list(_stale(study, written, rows)), report.shortfalls(report.scores(rows))
    print(*report.text(rows), "", *(f"A reason {one}" for one in stale), sep="\n", flush=True)
    if counts and not options.with_reasons and any(row.outcome.caught for row in rows):
        sizes = {family: count["population"] for family, count in counts.items()}
        score, error = report.weighted(report.scores(rows), sizes)
        print(f"Weighted by the families' populations: {score:.1%} ± {error:.1%}")
    if options.json:
        settings = {name: vars(options)[name] for name in ("seed", "sample", "fresh_of", "seconds")}
        warm_up = sum(trace.seconds for trace in study.traces.values())
        extra = {"population": counts, "seconds_to_trace": warm_up, "stale_reasons": stale}
        options.json.write_text(json.dumps({**settings, **extra, **report.as_json(rows)}, indent=1))
    wrong = list(_disagreements(study, confirm.choose(rows, options.confirm or 0, options.seed)))
    if wrong:
        print(f"`mlcanon check` disagrees on {len(wrong)} mutants")
    if short:
        print(f"Below the goal: {', '.join(short)}")
    return 1 if short or wrong else 0


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    if options.json and not options.json.parent.is_dir():
        parser.error(f"the folder of {options.json} does not exist")
    try:
        return _run(options)
    except (ValueError, CannotJudge) as error:
        parser.exit(2, f"error: {error}\n")
