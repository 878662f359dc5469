"""Ordinal regression, the GA and the benchmark, through the public functions."""

import time
import warnings

import numpy as np
import pandas as pd
from statsmodels.miscmodels.ordinal_model import OrderedModel

from rankwise import toxpi
from rankwise.lessons import uvcb
from rankwise.toxpi.ranking import apportion, level_of_rank, rank_scores
from timing import best, peak_mb, report, shared_data

SHARES = (0.2, 0.3, 0.5)


def noisy(samples, slices, references, noise):
    rng = np.random.default_rng(0)
    x = rng.random((samples, slices))
    scores = x @ rng.dirichlet(np.ones(slices))
    ranks = rank_scores(scores + noise * scores.std() * rng.normal(size=samples))
    return pd.DataFrame(x), pd.Series(level_of_rank(ranks[:references], apportion(SHARES, samples)) + 1)


def numpy_search(start, patience):
    """The same search, with a vectorised fitness and all its random numbers drawn beforehand."""
    x, rows, levels, sizes = (getattr(start.problem, name) for name in ("x", "rows", "levels", "sizes"))
    ends, ranks, places = sizes.cumsum(), np.empty(len(x)), np.arange(1, len(x) + 1)
    low, high = (ends - sizes + 1)[levels], ends[levels]

    def fitness(weights):
        ranks[(-(x @ weights)).argsort(kind="stable")] = places
        own = ranks[rows]
        return np.abs(ends.searchsorted(own) - levels) @ np.maximum(own - high, low - own)

    weights, p, failures = start.weights.to_numpy(), x.shape[1], 0
    now = fitness(weights)
    for step, (u, v, split) in enumerate(DRAWS):
        a, child = int(u * p), weights.copy()
        b = (a + 1 + int(v * (p - 1))) % p
        total = child[a] + child[b]
        child[a], child[b] = total * split, total * (1 - split)
        failures += 1
        if (value := fitness(child)) < now:
            weights, now, failures = child, value, 0
        if now == 0 or failures == patience:
            return step + 1


def against_statsmodels(name, slices, references):
    def theirs():
        with warnings.catch_warnings(action="ignore"):
            model = OrderedModel(-references, slices.loc[references.index], distr="logit")
            return model.fit(method="bfgs", disp=False)

    rival = "statsmodels" if theirs().mle_retvals["converged"] else "statsmodels, which does not converge"
    seconds = best(lambda: toxpi.fit_weights(slices, references, SHARES, "ordinal"), 200)
    report(f"ordinal, {name}", seconds, best(theirs, 3), rival, "100x")


against_statsmodels("141 x 6, 36 noisy references", *noisy(141, 6, 36, 1))
against_statsmodels("1,000 x 15, 135 noisy references", *noisy(1000, 15, 135, 1))
for name, samples, noise in ("exact", 70_000, 0), ("noisy", 70_000, 0.6), ("noisy", 700_000, 0.6):
    data = noisy(samples, 15, 135, noise)
    for method in "ordinal", "ga":

        def fit(data=data, method=method):
            return toxpi.fit_weights(*data, SHARES, method)

        target = "1 s" if (method, samples) == ("ga", 70_000) else ""
        seconds = best(fit, 3 if samples == 70_000 else 1)
        memory = peak_mb(fit) if samples > 70_000 else None
        report(f"{method}, {samples:,} x 15, 135 {name} references", seconds, target=target, memory=memory)


def grid(n_jobs=-1, trials=1000, **factors):
    return toxpi.run_benchmark(**factors, trials=trials, n_jobs=n_jobs, cache=False)


grid(trials=2)
started = time.process_time()
trials = grid(1, 20, **toxpi.GRID)
each = (time.process_time() - started) / len(trials)
report("benchmark, CPU a trial: whole grid, 20 trials each", each, 1.444, "the authors", "1 ms")
part = {"slices": [6, 9, 12], "references_per_slice": [6, 12], "samples": [1000, 5000], "levels": [2, 4]}
one, two = (best(lambda n_jobs=n_jobs: grid(n_jobs, **part), 2) for n_jobs in (1, 2))
report("benchmark, two workers: 24 scenarios of 1,000 trials", two, one, "one worker", "1.8x")
large = {"slices": 15, "references_per_slice": 15, "samples": 100_000, "trials": 100}
seconds, memory = best(lambda: grid(**large), 1), peak_mb(lambda: grid(**large))
report("benchmark, 100 trials of 100,000 x 15", seconds, memory=memory)

shared_data()
real = uvcb.load("uvcb")
slices, references = real.slices, real.references()


def fit_uvcb(method, seed=0):
    return toxpi.fit_weights(slices, references, SHARES, method, patience=2000, ties="first", seed=seed)


against_statsmodels("UVCB", slices, references)

# The two searches draw different numbers and so differ in length: NumPy is timed a child, for our children.
DRAWS = np.random.default_rng(0).random((50_000, 3)).tolist()
start, seeds = fit_uvcb("ordinal"), range(20)
children = np.mean([fit_uvcb("ga", seed).steps[-1, 0] + 2000 for seed in seeds])
baseline = best(lambda: numpy_search(start, 2000)) / numpy_search(start, 2000) * children
seconds = best(lambda: [fit_uvcb("ga", seed) for seed in seeds]) / len(seeds)
report("ga, UVCB, patience 2000, mean of 20 seeds", seconds, baseline, "NumPy fitness", "10x")
