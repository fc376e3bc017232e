"""Case builders, and whether a minimum exists."""
