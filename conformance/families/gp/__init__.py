"""Gaussian processes need only case builders."""
