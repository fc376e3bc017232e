"""The inputs that a target is asked about. Nothing here knows a family by name."""
