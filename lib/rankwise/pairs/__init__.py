"""Classifiers whose rules compare genes within a sample."""

from rankwise.pairs.evotsp import EvoTSP
from rankwise.pairs.panel import PairPanel
from rankwise.pairs.ranks import within_sample_ranks
from rankwise.pairs.saved import load_rules, save_rules
from rankwise.pairs.tsp import KTSP, TSP
from rankwise.pairs.tst import TST

__all__ = ["KTSP", "TSP", "TST", "EvoTSP", "PairPanel", "load_rules", "save_rules", "within_sample_ranks"]
