"""Random forests: bootstrap samples, fully grown trees, and their votes."""
