"""Moved to `rankwise.pairs.rules.performance`."""

from rankwise.pairs.rules.performance import NO_CALL, check_prevalence, performance  # noqa: F401
