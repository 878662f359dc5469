"""How often a cross-validation's 95 % interval holds the true balanced accuracy of the fitted card.

The studies are simulated. The truth is the card's balanced accuracy on 4,000 fresh samples.
Usage: python benchmarks/measure_intervals.py [studies per case]
"""

import sys

import numpy as np
import pandas as pd

from rankwise.pairs import PairPanel
from rankwise.pairs.folds import cross_validate, make_folds
from rankwise.pairs.rules.performance import performance
from rankwise.pairs.validation import WIDENING
from rankwise.runs import progress

GENES, MARKERS = 500, 20
CASES = [(40, 0), (80, 0), (40, 0.5), (80, 0.5), (40, 1), (80, 1)]  # samples, and each marker's shift


def simulate(rng, levels, size, shift):
    y = np.arange(size) % 2
    X = levels + rng.normal(size=(size, GENES))
    X[:, :MARKERS] += np.outer(y - 0.5, np.resize([shift, -shift], MARKERS))
    return X, y


def one_study(size, shift, seed):
    """The folds are those of `validate`. Calibration and the SVM are skipped, since they change no call."""
    rng = np.random.default_rng([size, int(10 * shift), seed])
    levels, panel = rng.normal(0, 1, GENES), PairPanel(calibrate=False)
    X, y = simulate(rng, levels, size, shift)
    truth = 100 * panel.fit(X, y).score(*simulate(rng, levels, 4000, shift))
    rows = cross_validate({"": panel}, X, y, make_folds(y, repeats=3), n_jobs=1, cache=False).predictions
    calls = rows["truth"], rows["predicted"], pd.DataFrame(rows["score"].tolist()), rows["sample"]
    found = {"samples": size, "shift": shift, "truth": truth}
    for name, widen in (("plain", 1), ("widened", WIDENING)):
        _, low, high = performance(*calls, positive=1, widen=widen).loc["overall", "balanced accuracy"]
        found |= {f"{name} holds (%)": 100 * (low <= truth <= high), f"{name} width": high - low}
    return found


seeds = range(int(sys.argv[1]) if sys.argv[1:] else 200)
studies = [(*case, seed) for case in CASES for seed in seeds]
results = pd.DataFrame(one_study(*study) for study in progress(studies, "Simulating"))
table = results.groupby(["shift", "samples"]).mean()
table.loc[("all", ""), :] = table.mean()
print(table.assign(ratio=table["widened width"] / table["plain width"]).round(2).to_string())
