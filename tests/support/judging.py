"""Runs the suite on a Python function in this process, without the cost of a subprocess."""

import inspect

import numpy as np

from mlcanon.conformance.adapter import Unsupported
from mlcanon.conformance.judging.run import run
from mlcanon.conformance.transport._values import from_json
from mlcanon.conformance.transport.protocol import Offer, Reply, to_json


def examine(id, function, *, seed=0, cases=None, keep=None, shrinking=False, **options):
    """The Result for `function`. With `keep`, it returns those outputs alone."""
    parameters = inspect.signature(function).parameters
    anything = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    offer = Offer(id, inputs=tuple(parameters), any_inputs=anything, **options)

    def cast(value):
        if isinstance(value, list):
            return [cast(part) for part in value]
        is_real = isinstance(value, np.ndarray) and value.dtype.kind == "f"
        return value.astype(offer.dtype) if is_real else value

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

    return run(offer, ask, seed, cases, shrinking=shrinking)


def checks(result):
    """The checks that fail on ordinary inputs."""
    return {finding.check for finding in result.findings if finding.verdict == "wrong"}


def diagnoses(result):
    return " ".join(finding.diagnosis for finding in result.findings)
