"""What EvoTSP's options do to accuracy on the fixed folds, and how much sooner local search gets there."""

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score

from rankwise import datasets
from rankwise.pairs import EvoTSP
from timing import shared_data

STUDIES = ("alon", "chowdary", "golub", "gravier", "khan", "shipp", "singh")
OPTIONS = ({}, {"class_weight": "balanced"}, {"local_search": True}, {"alpha": "auto"})


def fixed_folds(study, options):
    X, y, scores, sizes = study.expression.to_numpy(), study.classes.to_numpy(), [], []
    for split in range(1, 6):
        folds, predicted = pd.to_numeric(study.samples[f"fold_{split}"]).to_numpy(), y.copy()
        for fold in range(1, 11):
            model = EvoTSP(random_state=10 * split + fold, **options).fit(X[folds != fold], y[folds != fold])
            predicted[folds == fold] = model.predict(X[folds == fold])
            sizes.append(len(model.genes_))
        scores.append(balanced_accuracy_score(y, predicted))
    return f"{100 * np.mean(scores):.1f} ({np.mean(sizes):.1f})"


def generations(study, seed):
    """When the default search first has its final fitness, and when local search first has as much."""
    default, local = (
        EvoTSP(local_search=local, random_state=seed).fit(study.expression, study.classes).history_["best"]
        for local in (False, True)
    )
    return default.idxmax(), min(local.index[local >= default.max() - 1e-12], default=np.inf)


shared_data()
print(
    "study | balanced accuracy (genes) with",
    *OPTIONS,
    "| median generations: default, local | within a fifth",
)
for name in STUDIES:
    study = datasets.load_study(name)
    runs = np.array([generations(study, seed) for seed in range(21)])
    cells = [*(fixed_folds(study, options) for options in OPTIONS), *np.median(runs, axis=0).astype(int)]
    print(name, *cells, f"{(5 * runs[:, 1] <= runs[:, 0]).sum()} of {len(runs)}", sep=" | ", flush=True)
