"""Proves laws on several cores."""

from collections.abc import Iterator, Sequence

from mlcanon.conformance.transport.pool import mapped, usual_jobs
from mlcanon.spec import Law, Proof, entries

# A process takes as long to start as a few laws do to prove.
_LAWS_FOR_A_JOB = 16


def _prove(id: str) -> Proof:
    law = entries[id]
    assert isinstance(law, Law)
    return law.prove()


def proofs(ids: Sequence[str]) -> Iterator[Proof]:
    """In the order of the ids."""
    return mapped(_prove, ids, min(usual_jobs(), len(ids) // _LAWS_FOR_A_JOB))
