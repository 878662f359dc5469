"""Speed of the TSP family and EvoTSP against their peers, on awkward values, and at ten times the size."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from rankwise import datasets
from rankwise.pairs import KTSP, TSN, TSP, TSPDT, TST, EvoTSP, WeightKTSP, within_sample_ranks
from timing import best, peak_mb, report, shared_data

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from naive.pair_rules import numpy_scan  # noqa: E402

EXACT = TSP(missing="abstain", n_jobs=1)


def fit_time(model, X, y, repeats=3):
    return best(partial(model.fit, X, y), repeats)


def at_scale(model, X, y):
    model.fit(X[:20, :600], y[:20])
    times = []
    memory = peak_mb(lambda: times.append(fit_time(model, X, y, 1)))
    report(f"{type(model).__name__}, simulated {len(X):,} x {X.shape[1]:,}", times[0], memory=memory)


rng = np.random.default_rng(0)
for samples, genes in ((1000, 22_283), (104, 222_830)):
    X, y = rng.standard_normal((samples, genes), np.float32), np.arange(samples) % 2
    X[:, :20] += np.outer(y - 0.5, np.resize([2, -2], 20))
    for model in (TSP(), KTSP(), EvoTSP(random_state=0)):
        at_scale(model, X, y)

peers = pd.read_csv(shared_data().parent / "expected" / "peer_accuracy.csv").dropna().set_index("set")
studies = {name: datasets.load_study(name) for name in peers.index}
for name, study in studies.items():
    seconds = fit_time(KTSP(), study.expression, study.classes)
    report(f"KTSP with inner folds, {name}", seconds, peers.seconds_per_fit[name], "switchBox")

counts = datasets.load_study("cohorts/breast_er/tcga_rnaseq")
X, y = counts.expression.to_numpy(float), counts.classes
for label, values in (("RNA-seq counts", X), ("counts thinned to 0.1 %", rng.binomial(X.astype(int), 0.001))):
    untied = fit_time(EXACT, values + rng.random(X.shape), y, 2)
    name = f"TSP, one core, {label}, {np.mean(values == 0):.0%} zeros"
    report(name, fit_time(EXACT, values, y, 2), untied, "the same without ties")

for name, every, repeats in (("gravier", 1, 9), ("chowdary", 40, 3)):
    X, y = studies[name].expression, pd.factorize(studies[name].classes)[0]
    seconds, ranks = fit_time(EXACT, X, y, repeats), within_sample_ranks(X).astype(np.int16)
    for label, dtype in (("NumPy scan of int16 ranks", None), ("NumPy scan with int16 sums", np.int16)):
        baseline = every * best(partial(numpy_scan, ranks, y, every, dtype), 2)
        report(f"TSP, all pairs, one core, {name}", seconds, baseline, label)

gappy = X.mask(rng.random(X.shape) < 0.4)
report("TSP, all pairs, one core, chowdary with 40 % gaps", fit_time(EXACT, gappy, y), seconds, "no gaps")
forest = fit_time(RandomForestClassifier(random_state=0), X, y)
seconds = np.median([fit_time(EvoTSP(random_state=seed), X, y, 2) for seed in range(9)])
report("EvoTSP, chowdary, median of nine seeds", seconds, forest, "random forest")
for model in (TST(candidates=200), TSN(), TSPDT(), WeightKTSP(), EvoTSP(local_search=True, random_state=0)):
    report(f"{model}, chowdary", fit_time(model, X, y, 2), forest, "random forest")
