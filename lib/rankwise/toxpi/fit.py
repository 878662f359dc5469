"""Moved to fitting/fit.py."""

from rankwise.toxpi.fitting.fit import Fit as Fit

MAX_PATIENCE = 1_000_000
