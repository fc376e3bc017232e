"""Asks about cases in other forms than dense floats, and says whether the form is the cause."""

from collections.abc import Sequence
from dataclasses import replace

from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.judging.ask import Asker
from mlcanon.conformance.judging.checks import Checked, Failure, check_reply
from mlcanon.conformance.judging.climbing import failing_anyway
from mlcanon.conformance.transport.protocol import Offer


def in_forms(
    offer: Offer, ask: Asker, cases: Sequence[Case], dense: Sequence[Checked]
) -> list[Checked]:
    """Without the checks that fail on everyday dense cases too."""
    return [
        check_reply(offer, case, ask(case), skip=failing_anyway(dense, case))
        for case in cases
        if not ask.has_given_up
    ]


def against_dense(offer: Offer, ask: Asker, failure: Failure) -> str:
    """What comes of the same data as dense floats, in rows."""
    case = replace(failure.case, forms={})
    dense = check_reply(offer, case, ask(case), only=failure.check)
    if failure.check in dense.failures:
        return "The same data fails as plain dense arrays too."
    if dense.reply.kind != "answer":
        return "The same data gets no answer as plain dense arrays."
    return f"The same data passes as plain dense arrays. {case.input_class.hint}"
