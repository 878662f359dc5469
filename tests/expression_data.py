"""Simulated expression studies."""

import numpy as np
import pandas as pd


def simulated(sizes=(20, 20), genes=200, shift=2.5, seed=0):
    """Class k raises four genes of its own, from gene 4k on."""
    rng = np.random.default_rng(seed)
    codes = np.repeat(np.arange(len(sizes)), sizes)
    values = rng.normal(8, 1, (len(codes), genes)) + shift * (np.arange(genes) // 4 == codes[:, None])
    X = pd.DataFrame(values, [f"s{at}" for at in range(len(codes))], [f"g{at}" for at in range(genes)])
    return X, pd.Series([f"class {code}" for code in codes], X.index)
