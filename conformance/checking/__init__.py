"""A whole check, from its options to its report, for the command, pytest and Python alike."""
