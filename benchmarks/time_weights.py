"""The three ToxPi fits and the posterior's summaries, through the public functions."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from statsmodels.miscmodels.ordinal_model import OrderedModel

from rankwise import toxpi
from rankwise.lessons import uvcb
from rankwise.toxpi import trials
from rankwise.toxpi.ranking import apportion, level_of_rank, rank_scores
from timing import best, peak_mb, report, shared_data

SHARES = (0.2, 0.3, 0.5)


def noisy(samples, slices, references, noise):
    """Slices, references and true ranks."""
    rng = np.random.default_rng(0)
    x = rng.random((samples, slices))
    scores = x @ rng.dirichlet(np.ones(slices))
    ranks = rank_scores(scores + noise * scores.std() * rng.normal(size=samples))
    known = pd.Series(level_of_rank(ranks[:references], apportion(SHARES, samples)) + 1)
    return pd.DataFrame(x), known, pd.Series(ranks)


def numpy_search(start, children):
    """So many children of the GA, with a vectorised fitness and all random numbers drawn beforehand."""
    x, rows, levels, sizes = start.model.x, start.rows, start.level_codes, start.sizes
    ends, ranks, places = sizes.cumsum(), np.empty(len(x)), np.arange(1, len(x) + 1)
    low, high = (ends - sizes + 1)[levels], ends[levels]
    weights, p, now = start.weights.to_numpy(), x.shape[1], start.fitness
    for u, v, split in np.random.default_rng(0).random((children, 3)).tolist():
        a, child = int(u * p), weights.copy()
        b = (a + 1 + int(v * (p - 1))) % p
        total = child[a] + child[b]
        child[a], child[b] = total * split, total * (1 - split)
        ranks[(-(x @ child)).argsort()] = places
        found = ranks[rows]
        fitness = np.abs(ends.searchsorted(found) - levels) @ np.maximum(found - high, low - found)
        if fitness < now:
            weights, now = child, fitness


def time_ga(name, slices, known, patience, seeds):
    """Searches differ in length, so NumPy is timed per child and scaled to our number of children."""
    fit = partial(toxpi.fit_weights, slices, known, SHARES, patience=patience)
    children = np.mean([fit("ga", seed=seed).steps[-1, 0] + patience for seed in seeds])
    seconds = best(lambda: [fit("ga", seed=seed) for seed in seeds], 1) / len(seeds)
    start, tried = fit("ordinal"), 3 + 500_000 // len(slices)
    baseline = best(lambda: numpy_search(start, tried), 2) / tried * children
    memory = peak_mb(partial(fit, "ga")) if len(slices) > 100_000 else None
    report(f"GA, {name}", seconds, baseline, "the same search in NumPy", memory=memory)


def with_statements(slices, known, ranks):
    """A fit with 15 % of its cells blank, 100 comparisons and three bounds."""
    blanked = slices.mask(np.random.default_rng(0).random(slices.shape) < 0.15)
    bounds = dict(zip(slices.columns, [(0.1, 0.3), (0.02, 0.1), (None, 0.2)], strict=False))
    above = trials.random_comparisons(ranks, 100)
    return partial(toxpi.fit_weights, blanked, known, SHARES, above=above, bounds=bounds)


def ordered_model(slices, known):
    with warnings.catch_warnings(action="ignore"):
        OrderedModel(-known, slices.loc[known.index], distr="logit").fit(method="bfgs", disp=False)


slices, known, _ = noisy(141, 6, 36, 1)
seconds = best(lambda: toxpi.fit_weights(slices, known, SHARES, "ordinal"), 200)
report("Ordinal fit, 141 x 6", seconds, best(lambda: ordered_model(slices, known), 3), "statsmodels")
for samples in 70_000, 700_000:
    time_ga(f"{samples:,} x 15, 135 noisy references", *noisy(samples, 15, 135, 0.6)[:2], 500, [0])

small, large = with_statements(*noisy(3142, 14, 60, 0)), with_statements(*noisy(30_000, 40, 60, 0))
baseline, fit = best(small, 2) * 30_000 * 40 / (3142 * 14), large()
name = "Posterior with gaps, comparisons and bounds, 30,000 x 40"
report(name, best(large, 1), baseline, "3,142 x 14, scaled by cells", memory=peak_mb(large))
baseline = best(lambda: [(-(fit.model.x @ weights)).argsort() for weights in fit.posterior.draws[:20]], 2)
report("  its rank intervals", best(fit.rank_interval, 1), baseline * 25, "sorting 500 draws' scores")

shared_data()
oils = uvcb.load("uvcb")
time_ga("UVCB, patience 2000, mean of 20 seeds", oils.slices, oils.references(), 2000, range(20))
county = toxpi.read_gui(shared_data() / "pvi" / "PracticeData_Full.csv")
levels = pd.Series(level_of_rank(county.ranks, apportion(SHARES, 3142)) + 1, county.ranks.index)
for count in 600, 60:
    known = levels.sample(count, random_state=0)
    fit = partial(toxpi.fit_weights, county.slices, known, SHARES)
    plain = best(fit, 3)
    report(f"Posterior, county model, {count} references", plain, best(partial(fit, "ga"), 3), "the GA")
seconds = best(with_statements(county.slices, known, county.ranks), 3)
report("  with gaps, comparisons and bounds", seconds, plain, "the fit without them", "0.5 s")
few = toxpi.simulate(7, 1, 200, true_weights="dirichlet")
for name, sweeps in ("to two decimals", 40_000), ("1,000 sweeps", 1000):
    seconds = best(partial(toxpi.fit_weights, few.slices, few.references(), sweeps=sweeps), 3)
    report(f"Posterior, 7 slices and only 7 references, {name}", seconds)
