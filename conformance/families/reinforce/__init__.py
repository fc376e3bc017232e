"""REINFORCE needs only a case builder."""
