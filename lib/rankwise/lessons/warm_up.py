"""Small fits that compile the kernels while the lab starts, so that a student's first fit does not wait."""

import sys

import numpy as np

from rankwise import pairs, toxpi


def fit_toxpi() -> None:
    data = toxpi.simulate(slices=3, true_weights="dirichlet")
    for method in ("posterior", "ga"):
        toxpi.fit_weights(data.slices, data.references(), data.shares, method=method)
    toxpi.run_benchmark(
        slices=3, samples=500, levels=2, distribution="normal", trials=20, cache=False, solver="ordinalNet"
    )


def fit_pairs() -> None:
    X, y = np.random.default_rng(0).normal(size=(30, 200)), np.arange(30) % 2
    for model in (
        pairs.KTSP(),
        pairs.PairPanel(),
        pairs.TST(),
        pairs.EvoTSP(),
        pairs.EvoTSP(local_search=True),
    ):
        model.fit(X, y)


if __name__ == "__main__":
    {"toxpi": fit_toxpi, "pairs": fit_pairs}[sys.argv[1]]()
