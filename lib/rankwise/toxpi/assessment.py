"""Moved to fitting/assessment.py."""

from rankwise.toxpi.fitting.assessment import Assessment as Assessment
