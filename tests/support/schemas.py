"""Holds data against the JSON Schema that mlcanon ships."""

import json
from functools import cache
from importlib.resources import files

from jsonschema import Draft202012Validator

SCHEMA = json.loads(
    files("mlcanon.conformance.schema").joinpath("mlcanon.schema.json").read_text(encoding="utf-8")
)


@cache
def validator(kind):
    """`kind` is a name in $defs, such as handshake, request, reply, report, baseline or vectors."""
    return Draft202012Validator({"$ref": f"#/$defs/{kind}", "$defs": SCHEMA["$defs"]})


def _refuse(word):
    raise ValueError(f"{word} is not JSON")


def validate(kind, text):
    """Parse strict JSON and return it, or raise with the place that breaks the schema."""
    data = json.loads(text, parse_constant=_refuse)
    validator(kind).validate(data)
    return data
