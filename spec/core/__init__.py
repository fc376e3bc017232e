"""The machinery under the entries. Nothing here is public API."""
