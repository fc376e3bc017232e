"""The parts of the adapter `estimators.py`. They need numpy, and nothing of mlcanon's own."""
