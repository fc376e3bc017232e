"""Convolutional layers need case builders, and the ties of pooling."""
