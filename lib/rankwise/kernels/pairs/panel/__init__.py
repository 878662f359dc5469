"""The three steps of PairPanel."""
