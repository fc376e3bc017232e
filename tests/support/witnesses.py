"""Records the witnesses that the handbook lacks, from the code that follows each variant.

Run `python -m support.witnesses [ID ...]` in `tests/`.
"""

import json
import sys

from mlcanon.conformance.cases.shrink import complexity, shrink
from mlcanon.conformance.handbook import recorded
from mlcanon.conformance.handbook.examples import illustrate
from mlcanon.conformance.transport.protocol import to_json
from mlcanon.spec import Problem, entries
from support.candidate import Following, candidates
from support.judging import _asking, _cases, _offer

_BUDGET = 250


def record(code):
    entry, offer = entries[code.id], _offer(code.id, code.function, code.options)
    ask = _asking(offer, code.function, code.keep)

    def shows(case, answer=None):
        answer = ask(case.inputs).answer if answer is None else answer
        return isinstance(answer, dict) and recorded.rejected(entry, code.name, case, answer)

    ordinary = (one for one in _cases(offer, 0, code.cases) if not one.input_class.hard)
    first = next(filter(shows, sorted(ordinary, key=complexity)))
    case, _ = shrink(entry, first, "float64", lambda one: bool(shows(one)), _BUDGET)
    answer = ask(case.inputs).answer
    for name in reversed(list(answer)):
        fewer = {key: value for key, value in answer.items() if key != name}
        answer = fewer if shows(case, fewer) else answer
    return {"inputs": to_json(dict(case.inputs)), "answer": to_json(answer)}


def _as_text(records):
    """With a line for each witness."""
    lines = [
        f"{json.dumps(id)}: {{\n"
        + ",\n".join(f" {json.dumps(name)}: {json.dumps(one)}" for name, one in own.items())
        for id, own in sorted(records.items())
    ]
    return "{\n" + "\n},\n".join(lines) + "\n}\n}\n"


def main(ids):
    written = {(one.id, one.name): one for one in candidates(Following)}
    for id in ids or entries:
        if isinstance(entry := entries[id], Problem):
            known = illustrate(entry)[1]
            for name in (x for x in (*entry.conventions, *entry.mistakes) if x not in known):
                recorded.records().setdefault(id, {})[name] = record(written[id, name])
                recorded.FILE.write_text(_as_text(recorded.records()), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
