"""Kernels: inner products of features that are never written out."""
