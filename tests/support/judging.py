"""Runs the suite on a Python function in this process, without the cost of a subprocess."""

import inspect
from functools import cache

import numpy as np

from mlcanon.conformance.adapter import Unsupported
from mlcanon.conformance.judging.run import cases_for, run
from mlcanon.conformance.transport._values import from_json
from mlcanon.conformance.transport.protocol import Offer, Reply, to_json

_cases = cache(cases_for)


def examine(id, function, *, seed=0, cases=None, keep=None, shrinking=False, hard=True, **options):
    """The Result for `function`. With `keep`, it returns those outputs alone.

    Without `hard`, the hard cases are left out. Names are given on the ordinary ones.
    """
    parameters = inspect.signature(function).parameters
    anything = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    offer = Offer(id, inputs=tuple(parameters), any_inputs=anything, **options)

    def cast(value):
        if isinstance(value, list):
            return [cast(part) for part in value]
        if not isinstance(value, np.ndarray):
            return value
        return value.astype(offer.dtype if value.dtype.kind == "f" else value.dtype)  # a copy

    def ask(inputs):
        given = {k: cast(value) for k, value in inputs.items() if anything or k in parameters}
        try:
            with np.errstate(all="ignore"):
                answer = function(**given)
        except Unsupported:
            return Reply("declined")
        except Exception as error:
            return Reply("raised", message=f"{type(error).__name__}: {error}")
        if keep is not None:
            answer = {name: value for name, value in answer.items() if name in keep}
        return Reply("answer", from_json(to_json(answer)))

    chosen = [case for case in _cases(offer, seed, cases) if hard or not case.input_class.hard]
    return run(offer, ask, chosen, shrinking=shrinking)


def checks(result):
    """The checks that fail on ordinary inputs."""
    return {finding.check for finding in result.findings if finding.verdict == "wrong"}


def diagnoses(result):
    return " ".join(finding.diagnosis for finding in result.findings)
