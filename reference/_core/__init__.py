"""Private machinery that the families share."""
