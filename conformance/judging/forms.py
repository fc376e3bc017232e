"""Asks about cases in other forms than dense floats, and says whether the form is the cause."""

import pickle
from collections.abc import Sequence
from dataclasses import replace

from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.judging.ask import Asker
from mlcanon.conformance.judging.checks import NO_ANSWER, Checked, Failure, check_reply
from mlcanon.conformance.judging.results import SEVERITY
from mlcanon.conformance.transport.protocol import Offer


def _when_dense(offer: Offer, ask: Asker, case: Case, only: str | None = None) -> Checked:
    case = replace(case, forms={})
    return check_reply(offer, case, ask(case), only=only)


def check_forms(
    offer: Offer, ask: Asker, cases: Sequence[Case], dense: Sequence[Checked]
) -> list[Checked]:
    """A failure is left out if dense cases have shown it, and its own data show it when dense.

    Forms share their data, so they count in no tally, and one answer is judged once.
    """
    shown = {check for one in dense for check in one.failures}
    shown.update(NO_ANSWER["raised"] for one in dense if one.is_refused)
    found: list[Checked] = []
    passed: dict[object, Checked] = {}
    for case in (case for case in cases if not ask.has_given_up):
        reply = ask(case)
        key = id(case.values), pickle.dumps(reply)
        checked = passed.get(key) or check_reply(offer, case, reply)
        failures = dict(checked.failures)
        if not failures:
            passed[key] = checked
        elif not shown.isdisjoint(failures):
            for check, twin in _when_dense(offer, ask, case).failures.items():
                is_like = SEVERITY[twin.verdict] >= SEVERITY[failures.get(check, twin).verdict]
                if check in shown and is_like:
                    failures.pop(check, None)
        found.append(replace(checked, case=case, failures=failures, tallied={}))
    return found


def against_dense(offer: Offer, ask: Asker, failure: Failure) -> tuple[str, str]:
    """What comes of the same data as dense floats in rows, and the form's hint if it applies."""
    dense = _when_dense(offer, ask, failure.case, failure.check)
    if failure.check in dense.failures:
        return "The same data fails as plain dense arrays too.", ""
    if dense.reply.kind != "answer":
        return "The same data gets no answer as plain dense arrays.", ""
    return "The same data passes as plain dense arrays.", failure.case.input_class.hint
