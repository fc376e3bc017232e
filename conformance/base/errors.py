"""The error that a user can put right."""

__all__ = ["UsageError"]


class UsageError(ValueError):
    """A mistake in usage or set-up. Its message says what to do, and the command exits with 2."""
