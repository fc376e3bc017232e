"""Holds mlcanon.schema.json, the JSON Schema of the protocol and of every stored file."""
