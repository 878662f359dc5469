"""Classifiers whose rules compare genes within a sample."""

import lazy_loader

# The names are listed in __init__.pyi. Each loads on first use, so applying a saved model needs no numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
