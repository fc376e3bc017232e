"""Kernels need only case builders."""
