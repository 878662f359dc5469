"""Speed of the pair classifiers against their peers, on a first fit, and at ten times the usual size."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from rankwise import datasets
from rankwise.pairs import KTSP, TSP, TST, EvoTSP, within_sample_ranks
from timing import best, peak_mb, report, shared_data

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from naive.pair_rules import numpy_scan  # noqa: E402

FIRST_FIT = """
import sys, time, numpy as np
from rankwise import pairs
X, start = np.random.default_rng(0).normal(size=(40, 600)), time.perf_counter()
getattr(pairs, sys.argv[1])().fit(X, np.arange(40) % 2)
print(time.perf_counter() - start)
"""


def first_fit(name, cache):
    command, env = [sys.executable, "-c", FIRST_FIT, name], {**os.environ, "NUMBA_CACHE_DIR": cache}
    done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8", check=True)
    return float(done.stdout), "compiled" if "compiling" in done.stderr else "compiled nothing"


def fit_time(model, X, y, repeats=5):
    return best(partial(model.fit, X, y), repeats)


for name in ("KTSP", "TST", "EvoTSP"):
    with tempfile.TemporaryDirectory() as cache:
        for state, target in (("fresh install", "10 s"), ("second process", "compiles nothing")):
            seconds, what = first_fit(name, cache)
            report(f"{name}, first fit, {state}", seconds, against=what, target=target)

rng = np.random.default_rng(0)
for samples, genes in ((1000, 22_283), (104, 222_830)):
    X, y = rng.standard_normal((samples, genes), np.float32), np.arange(samples) % 2
    X[:, :20] += np.outer(y - 0.5, np.resize([2, -2], 20))
    for model in (TSP(), KTSP(), TST(), EvoTSP(random_state=0)):
        model.fit(X[:20, :600], y[:20])
        times = []
        memory = peak_mb(lambda: times.append(fit_time(model, X, y, 1)))  # noqa: B023
        report(f"{type(model).__name__}, simulated {samples:,} x {genes:,}", times[0], memory=memory)

peers = pd.read_csv(shared_data().parent / "expected" / "peer_accuracy.csv").dropna().set_index("set")
studies = {name: datasets.load_study(name) for name in peers.index}
for name, study in studies.items():
    seconds = fit_time(KTSP(candidates=100), study.expression, study.classes)
    report(f"KTSP with inner folds, {name}", seconds, peers.seconds_per_fit[name], "switchBox", "10x")

for name, every in (("gravier", 1), ("chowdary", 20)):
    X, y = studies[name].expression, pd.factorize(studies[name].classes)[0]
    seconds, ranks = fit_time(TSP(n_jobs=1), X, y), within_sample_ranks(X).astype(np.int16)
    for label, dtype, target in (("NumPy scan", None, "15x"), ("NumPy scan with int16 sums", np.int16, "")):
        baseline = every * best(partial(numpy_scan, ranks, y, every, dtype), 2)
        report(f"TSP, all pairs, one core, {name}", seconds, baseline, label, target)
    rate = len(X) * X.shape[1] * (X.shape[1] - 1) / 2 / seconds / 1e9
    report(f"TSP, all pairs, one core, {name}", seconds, against=f"{rate:.0f}e9 pairs x samples a second")

report("TSP, all pairs, all cores, chowdary", fit_time(TSP(), X, y), target="0.7 s")
report("TST, 200 candidates, chowdary", fit_time(TST(candidates=200), X, y), target="1 s")
forest = fit_time(RandomForestClassifier(random_state=0), X, y, 3)
seconds = np.median([fit_time(EvoTSP(random_state=seed), X, y, 2) for seed in range(9)])
report("EvoTSP, chowdary, median of nine seeds", seconds, forest, "random forest", "2x")
report("EvoTSP, local search, chowdary", fit_time(EvoTSP(local_search=True, random_state=0), X, y, 2))
report('EvoTSP, alpha="auto", chowdary', fit_time(EvoTSP(alpha="auto", random_state=0), X, y, 2))
