"""Kernels: inner products of features that are never written out.

Some methods touch their rows only through inner products. Such a method can work in a far larger
space of features φ(x), provided that φ(x)·φ(z) is cheap to get from x and z. A function that gives
it is a kernel. The polynomial kernel stands for all products of features up to its degree
(kernel.feature_map). The RBF kernel stands for infinitely many features, and falls from 1 toward 0
as two rows move apart.

A kernel assumes that its idea of likeness suits the data. All of these add up the features, so they
need them in comparable units. One value costs O(d). The matrix of n rows against m costs O(nmd)
time and O(nm) space, which is what limits svm.fit and gp.fit on large data.

Chapter: 2.2 Margins and kernels

Symbols:
    Z: a second set of rows
    gamma: the kernel's scale
    coef0: the polynomial kernel's constant
    degree: the polynomial kernel's power
    sigma: the RBF kernel's width
"""
