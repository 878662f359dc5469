"""How often the intervals of a validation hold the truth, and which real samples get calls."""

from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import ndtr
from sklearn.base import clone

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
    """Rules from each cohort on each other one: as they are, centred, shuffled, and reused."""
    studies = [datasets.load_study(name) for name in datasets.cohort_names(task)]
    for old, new in permutations(studies, 2):
        genes = old.expression.columns.intersection(new.expression.columns)
        X, rng = new.expression[genes], np.random.default_rng(0)
        panel = pairs.PairPanel(missing="abstain", calibrate=False).fit(old.expression[genes], old.classes)
        found = pairs.predict_samples(panel, X)
        adapted = clone(panel).fit(old.expression, old.classes, target=new.expression)
        reused = pairs.predict_samples(panel, old.expression.round(1)[::-1].reset_index(drop=True))
        yield {
            "warned of another platform": any("another platform" in line for line in found.warnings),
            "balanced accuracy": found.performance(new.classes).estimate["overall", "balanced accuracy"],
            "called": called(panel, X),
            "call is that of predict": np.mean(found.table.predicted == panel.predict(X)),
            "called, all genes and a target": called(adapted, new.expression),
            "called if centred": called(panel, X - X.mean()),
            "called if shuffled": called(panel, pd.DataFrame(rng.permuted(X, axis=1), columns=genes)),
            "taken for training samples": found.seen.eq("training").mean(),
            "training samples recognised": reused.seen.eq("training").mean(),
        }


def called(rules, X):
    return pairs.predict_samples(rules, X).table.predicted.ne("no call").mean()


cases = [(12, 1, 2), (40, 1, 2), (40, 4, 2), (40, 1, 4), (200, 1, 1)]
table = pd.DataFrame({case: coverage(*case) for case in cases}).T
print(table.rename_axis(["people", "samples each", "separation"]).round(2))
shared_data()
rows = [row for task in ("leukaemia", "breast_er", "prostate", "glioma") for row in transfers(task)]
table = pd.DataFrame(rows)
print(table.astype(float).agg(["min", "mean", "max"]).T.round(3))
print(table.groupby("warned of another platform")["balanced accuracy"].describe().round(1))
