"""Proves laws on several cores."""

import multiprocessing
import signal
from collections.abc import Iterator, Sequence

from mlcanon.conformance.jobs import interrupts_held, usual_jobs
from mlcanon.conformance.transport.garbage import collect_seldom
from mlcanon.spec import Law, Proof, entries

# A process takes as long to start as a few laws do to prove.
_LAWS_FOR_A_JOB = 16


def _prove(id: str) -> Proof:
    law = entries[id]
    assert isinstance(law, Law)
    return law.prove()


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    collect_seldom()


def proofs(ids: Sequence[str]) -> Iterator[Proof]:
    """In the order of the ids."""
    jobs = min(usual_jobs(), len(ids) // _LAWS_FOR_A_JOB)
    if jobs < 2:
        yield from map(_prove, ids)
        return
    with interrupts_held():
        pool = multiprocessing.get_context("spawn").Pool(jobs, _prepare)
    with pool:
        yield from pool.imap(_prove, ids)
