"""Slow twins of the kernels, written from the formulas. They import nothing from the library."""
