"""Runs the suite on a Python function in this process, without the cost of a subprocess."""

import inspect
import random
from functools import lru_cache

import numpy as np

from mlcanon.conformance.adapter import Unsupported
from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.cases.generate import generate
from mlcanon.conformance.cases.in_forms import in_forms
from mlcanon.conformance.families.ladders import SMALL_ROWS
from mlcanon.conformance.judging.ask import climbs_for
from mlcanon.conformance.judging.checks import check_reply
from mlcanon.conformance.judging.declared import taken
from mlcanon.conformance.judging.run import run
from mlcanon.conformance.judging.verdict import verdict_on
from mlcanon.conformance.transport._forms import formed
from mlcanon.conformance.transport._values import from_json
from mlcanon.conformance.transport.protocol import Offer, Reply, to_json
from mlcanon.spec import entries

_generate = lru_cache(maxsize=64)(generate)


def _offer(id, function, options):
    """The option `inputs` names more inputs than the signature does."""
    parameters = inspect.signature(function).parameters
    anything = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    inputs = (*parameters, *options.get("inputs", ()))
    return Offer(id, any_inputs=anything, large=True, **(options | {"inputs": inputs}))


def _cases(offer, seed, number):
    entry = entries[offer.id]
    options = seed, number, offer.dtype, taken(entry, offer)
    return [*_generate(entry, *options), *in_forms(entry, offer.forms, *options)]


def _carried(answer):
    """As the transport delivers it."""
    if isinstance(answer, dict):
        return {name: _carried(value) for name, value in answer.items()}
    is_long = isinstance(answer, np.ndarray) and answer.size > 200 and answer.dtype.kind in "biuf"
    return answer if is_long else from_json(to_json(answer))


def _asking(offer, function, keep):
    def cast(value):
        if isinstance(value, list):
            return [cast(part) for part in value]
        if not isinstance(value, np.ndarray):
            return value
        return value.astype(offer.dtype if value.dtype.kind == "f" else value.dtype)  # a copy

    def ask(inputs, forms=None):
        given = {k: cast(v) for k, v in inputs.items() if offer.any_inputs or k in offer.inputs}
        given |= {k: formed(given[k], form) for k, form in (forms or {}).items() if k in given}
        try:
            with np.errstate(all="ignore"):
                answer = function(**given)
        except Unsupported:
            return Reply("declined")
        except Exception as error:
            return Reply("raised", message=f"{type(error).__name__}: {error}")
        if keep is not None:
            kept = keep(list(answer)) if callable(keep) else keep
            answer = {name: value for name, value in answer.items() if name in kept}
        return Reply("answer", _carried(answer))

    return ask


def examine(
    id,
    function,
    *,
    seed=0,
    cases=None,
    keep=None,
    shrinking=False,
    hard=True,
    share=1,
    classes=FINDING_CLASSES,
    rows=SMALL_ROWS,
    **options,
):
    """The Result for `function`. With `keep`, it returns those outputs alone.

    `keep` may be a function of the outputs' names. Without `hard`, the hard cases are left out:
    mistakes and conventions are named on the ordinary ones. `share` takes a sample of the cases,
    and `classes` those of the input classes that it names. `rows` brings the large cases.
    """
    offer, draw = _offer(id, function, options), random.Random(seed).random
    chosen = [
        case
        for case in _cases(offer, seed, cases)
        if (hard or not case.input_class.hard) and draw() < share
        if case.input_class.name in classes
    ]
    climbs = [one for one in climbs_for(offer, seed, rows) if one.input_class.name in classes]
    return run(offer, _asking(offer, function, keep), chosen, climbs=climbs, shrinking=shrinking)


def until_it_fails(id, function, *, seed=0, keep=None, strict=False, first=(), **options):
    """The Result of a default run, up to the first case that is sure to fail it.

    The input classes in `first` are asked before the others, which only saves time.
    """
    offer = _offer(id, function, options)
    checked, ask, looked = [], _asking(offer, function, keep), 0
    for case in sorted(_cases(offer, seed, None), key=lambda c: c.input_class.name not in first):
        checked.append(check_reply(offer, case, ask(case.inputs)))
        failures = checked[-1].failures.values()
        is_failed = any(strict or failure.verdict != "imprecise" for failure in failures)
        # One failure may fit a convention by chance, which the further cases then rule out.
        if is_failed and len(checked) > 2 * looked:
            if (result := verdict_on(offer, checked)).verdict != "convention":
                return result
            looked = len(checked)
    return verdict_on(offer, checked)


def any_subset(seed):
    """On half the cases the whole answer, and on the others some of its outputs."""
    draw = random.Random(seed)

    def keep(names):
        whole = draw.random() < 0.5 or not names
        return names if whole else draw.sample(names, draw.randint(1, len(names)))

    return keep


def assert_passes(result, unjudged=()):
    assert (result.findings, result.verdict, result.unjudged_outputs) == ((), "pass", unjudged)


def checks(result):
    """The checks that fail on ordinary inputs."""
    return {finding.check for finding in result.findings if finding.verdict == "wrong"}


def diagnoses(result):
    return " ".join(finding.diagnosis for finding in result.findings)
