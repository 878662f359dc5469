"""Classifiers whose rules compare genes within a sample."""

from rankwise.pairs.ranks import within_sample_ranks

__all__ = ["within_sample_ranks"]
