"""Cross-validation in which every method meets the same folds, and one person stays in one fold."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone

from rankwise.checks import check_number, listing
from rankwise.pairs.base import RuleClassifier
from rankwise.pairs.ranks import within_sample_ranks
from rankwise.runs import run_units
from rankwise.threads import one_blas_thread

MAX_REPEATS = 1000


def make_folds(
    classes: ArrayLike, groups: ArrayLike | None = None, n_folds: int = 10, repeats: int = 1, seed: int = 0
) -> NDArray[np.intp]:
    """The fold of each sample, a row a repeat. Folds keep the classes' shares and never split a group."""
    check_number("folds", n_folds, 2)
    check_number("repeats", repeats, 1, MAX_REPEATS)
    check_number("seed", seed, 0)
    codes, labels = pd.factorize(np.asarray(classes, object))
    people = np.arange(len(codes)) if groups is None else pd.factorize(np.asarray(groups, object))[0]
    if len(people) != len(codes) or min(codes.min(), people.min()) < 0:
        raise ValueError("Every sample needs a class, and a group if any has one.")
    counts = np.zeros((people.max() + 1, len(labels)))
    np.add.at(counts, (people, codes), 1)
    if len(lonely := labels[(counts > 0).sum(axis=0) < 2]):
        raise ValueError(
            f"The class {listing(lonely)} has only one {'sample' if groups is None else 'group'}, so it "
            "cannot be both learnt and tested. Leave it out, or merge it with another."
        )
    folds = np.empty((repeats, len(counts)), np.intp)
    for fold_of, own_seed in zip(folds, np.random.SeedSequence(seed).spawn(repeats), strict=True):
        order = np.random.default_rng(own_seed).permutation(len(counts))
        filled = np.zeros((min(n_folds, len(counts)), len(labels)))
        # Large groups go first, each to the fold that is shortest of its classes, rare ones counting most.
        for person in order[np.argsort(-counts[order].sum(axis=1), kind="stable")]:
            crowding = filled @ (counts[person] / counts.sum(axis=0) ** 2)
            fold_of[person] = np.lexsort((filled.sum(axis=1), crowding))[0]
            filled[fold_of[person]] += counts[person]
    return folds[:, people]


@dataclass(frozen=True)
class CrossValidation:
    """What each method did on the samples that it had not seen.

    `predictions` has a row for each method, repeat and sample: `fold`, `truth`, `predicted`, and `score`,
    the probability of every class in sorted order or the decision function (None if there is neither).
    `fits` has a row for each method, repeat and fold: `size` in genes, CPU `seconds`, and the lists `genes`
    and `pairs` of (higher, lower), which are empty for a method that uses every gene.
    """

    predictions: pd.DataFrame
    fits: pd.DataFrame

    def scores(self) -> pd.DataFrame:
        """A row a method and repeat: accuracy and balanced accuracy in percent, genes, and seconds a fit."""
        keys = ["method", "repeat"]
        right = self.predictions.assign(right=100.0 * (self.predictions.truth == self.predictions.predicted))
        recall = right.groupby([*keys, "truth"], sort=False).right.mean()
        fits = self.fits.groupby(keys, sort=False)
        return pd.DataFrame(
            {
                "accuracy": right.groupby(keys, sort=False).right.mean(),
                "balanced": recall.groupby(keys, sort=False).mean(),
                "genes": fits["size"].mean(),
                "seconds": fits["seconds"].mean(),
            }
        ).reset_index()


def cross_validate(
    methods: Mapping[str, RuleClassifier],
    expression: pd.DataFrame,
    classes: ArrayLike,
    folds: ArrayLike,
    *,
    seed: int = 0,
    label: str = "Cross-validating",
    **running: Any,
) -> CrossValidation:
    """Fit each method without each fold and predict that fold. `classes` and `folds` follow the rows.

    `running` holds `n_jobs`, `scheduler` and `cache` for `runs.run_units`; they do not change the result.
    """
    truth, folds = np.asarray(classes), np.atleast_2d(folds)
    if not len(expression) == len(truth) == folds.shape[1]:
        raise ValueError(f"Got {len(expression)} samples, {len(truth)} classes and {folds.shape[1]} folds.")
    labels, codes = np.unique(truth, return_inverse=True)
    values = expression.to_numpy(float)
    if np.isinf(values).any():
        genes = expression.columns[np.isinf(values).any(axis=0)]
        raise ValueError(f"The genes {listing(genes)} have infinite values; ranks need no logarithm.")
    units = [
        (repeat, int(fold), tuple(np.flatnonzero(row == fold).tolist()))
        for repeat, row in enumerate(folds)
        for fold in np.unique(row)
    ]
    for _, fold, test in units:
        if len(lost := np.setdiff1d(codes, np.delete(codes, test))):
            raise ValueError(f"Fold {fold} holds all of the class {listing(labels[lost])}; use more folds.")
    # A sample's ranks depend on no other sample, so ranking before the split leaks nothing.
    shared = (dict(methods), within_sample_ranks(values), codes, seed)
    with one_blas_thread():
        results = run_units(_fit_fold, units, label=label, shared=shared, **running)

    names, samples = expression.columns.tolist(), expression.index.tolist()
    predictions, fits = [], []
    for method in methods:
        for (repeat, fold, test), result in zip(units, results, strict=True):
            predicted, scores, size, seconds, genes, pairs = result[method]
            genes, pairs = [names[at] for at in genes], [(names[high], names[low]) for high, low in pairs]
            fits.append((method, repeat, fold, size, seconds, genes, pairs))
            for at, code, score in zip(test, predicted, scores, strict=True):
                predictions.append((method, repeat, fold, samples[at], truth[at], labels[code], score))
    keys = ["method", "repeat", "fold"]
    return CrossValidation(
        pd.DataFrame(predictions, columns=[*keys, "sample", "truth", "predicted", "score"]),
        pd.DataFrame(fits, columns=[*keys, "size", "seconds", "genes", "pairs"]),
    )


def _fit_fold(
    methods: dict[str, RuleClassifier], ranks: NDArray, codes: NDArray, seed: int, unit: tuple
) -> dict[str, tuple]:
    repeat, fold, test = unit
    training, known, unseen = np.delete(ranks, test, axis=0), np.delete(codes, test), ranks[list(test)]
    own = {
        "random_state": int(np.random.SeedSequence([seed, repeat, fold]).generate_state(1)[0]),
        "n_jobs": 1,
    }
    results = {}
    for name, method in methods.items():
        model = clone(method).set_params(**{key: own[key] for key in own.keys() & method.get_params().keys()})
        started = time.thread_time()
        model.fit_ranked(training, known)
        seconds = time.thread_time() - started
        scorer = getattr(model, "predict_proba", None) or getattr(model, "decision_function", None)
        scores = scorer(unseen).tolist() if scorer else [None] * len(test)
        pairs = model.pairs_[["higher", "lower"]].to_numpy().tolist() if hasattr(model, "pairs_") else []
        genes = model.genes_ if hasattr(model, "rules") else []
        results[name] = model.predict(unseen).tolist(), scores, len(model.genes_), seconds, genes, pairs
    return results
