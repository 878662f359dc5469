"""Moved to fitting/levels.py."""

from rankwise.toxpi.fitting.levels import check_shares as check_shares

LIMITS = {"samples": 2_000_000, "slices": 100, "references": 20_000}
