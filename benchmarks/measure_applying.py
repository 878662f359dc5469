"""How often the intervals of a validation hold the truth, and when the warning of constant rules is given."""

from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import ndtr

from rankwise import datasets, pairs
from rankwise.pairs.rules.performance import performance
from timing import shared_data


def coverage(people, samples_each, separation, trials=300):
    """Simulated scores: two classes `separation` deviations apart, and a person's samples much alike."""
    rng, person = np.random.default_rng(0), np.repeat(np.arange(people), samples_each)
    ill, accuracy = person % 2 == 1, 100 * ndtr(separation / 2)
    truth = {(True, "sensitivity"): accuracy, ("overall", "balanced accuracy"): accuracy}
    truth[True, "AUC"] = 100 * ndtr(separation / 2**0.5)
    held = []
    for _ in range(trials):
        score = 0.8 * rng.normal(size=people)[person] + 0.6 * rng.normal(size=len(person))
        score += separation * (ill - 0.5)
        table = performance(ill, score > 0, pd.DataFrame({False: -score, True: score}), person, positive=True)
        held.append({key[1]: table.low[key] <= value <= table.high[key] for key, value in truth.items()})
    return pd.DataFrame(held).mean()


def transfers(task):
    studies = [datasets.load_study(name) for name in datasets.cohort_names(task)]
    for old, new in permutations(studies, 2):
        genes = old.expression.columns.intersection(new.expression.columns)
        panel = pairs.PairPanel(missing="abstain", calibrate=False).fit(old.expression[genes], old.classes)
        found = pairs.predict_samples(panel, new.expression[genes])
        balanced = found.performance(new.classes).estimate["overall", "balanced accuracy"]
        yield any("constant" in warning for warning in found.warnings), balanced


cases = [(12, 1, 2), (40, 1, 2), (40, 4, 2), (40, 1, 4), (200, 1, 1)]
table = pd.DataFrame({case: coverage(*case) for case in cases}).T
print(table.rename_axis(["people", "samples each", "separation"]).round(2))
shared_data()
rows = [row for task in ("leukaemia", "breast_er", "prostate", "glioma") for row in transfers(task)]
print(pd.DataFrame(rows, columns=["warned", "balanced"]).groupby("warned").balanced.describe().round(1))
