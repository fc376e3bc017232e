"""REINFORCE, for a softmax policy over a table."""
