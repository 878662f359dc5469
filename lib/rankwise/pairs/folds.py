"""The one cross-validation engine: every method meets the same folds, and a person stays in one fold."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.metrics.cluster import contingency_matrix
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import has_fit_parameter

from rankwise.checks import check_number, listing
from rankwise.pairs.inputs import Training, aligned
from rankwise.runs import run_units

MOST_LISTED = 1000  # genes of one fit
CALLS = ["sample", "truth", "predicted", "score"]  # what a fit has for each held-out sample


def make_folds(
    classes: ArrayLike, groups: ArrayLike | None = None, n_folds: int = 10, repeats: int = 1, seed: int = 0
) -> NDArray[np.intp]:
    """Split samples into folds at random, keeping the classes' shares and never splitting a group.

    Parameters
    ----------
    classes, groups : sequence
        Each sample's class and, optionally, its person.
    n_folds, repeats, seed : int
        The number of folds, how many splits to make, and their seed. More repeats keep the first ones.

    Returns
    -------
    array
        Repeats by samples: each sample's fold, from 0.

    Examples
    --------
    >>> make_folds(list("aaaabbbb"), groups=[1, 1, 2, 2, 3, 3, 4, 4], n_folds=2)
    array([[1, 1, 0, 0, 1, 1, 0, 0]])
    """
    check_number("folds", n_folds, 2)
    check_number("repeats", repeats, 1)
    check_number("seed", seed, 0)
    codes, labels = pd.factorize(np.asarray(classes, object))
    people = np.arange(len(codes)) if groups is None else pd.factorize(np.asarray(groups, object))[0]
    if len(people) != len(codes) or min(codes.min(), people.min()) < 0:
        raise ValueError("Every sample needs a class, and a group if any has one.")
    counts = contingency_matrix(people, codes)
    folds, rarity = np.empty((repeats, len(counts)), np.intp), counts / counts.sum(axis=0) ** 2
    for fold_of, rng in zip(folds, np.random.default_rng(seed).spawn(repeats), strict=True):
        order, filled = rng.permutation(len(counts)), np.zeros_like(counts[:n_folds])
        # Large groups go first, each to the fold that is shortest of its classes, rare ones counting most.
        for person in order[np.argsort(-counts[order].sum(axis=1), kind="stable")]:
            fold_of[person] = fold = np.lexsort((filled.sum(axis=1), filled @ rarity[person]))[0]
            filled[fold] += counts[person]
        if lonely := listing(labels[np.count_nonzero(filled, axis=0) < 2]):
            raise ValueError(
                f"The class {lonely} has only one sample, or one group of samples, or too few to be in two "
                "folds. So it cannot be both learnt and tested. Leave it out, or merge it with another."
            )
    return folds[:, people]


def inner_folds(data: Training, count: int = 5) -> list[NDArray[np.bool_]]:
    """Masks that divide the training samples. There are none if one would hold a whole class."""
    fold_of = np.full(len(data.codes), -1)
    with suppress(ValueError):
        fold_of[data.rows] = make_folds(data.codes[data.rows], data.people[data.rows], count)[0]
    return [fold_of == fold for fold in range(fold_of.max() + 1)]


@dataclass(frozen=True)
class CrossValidation:
    """What each method did on the samples that it had not seen. `cross_validate` returns one."""

    predictions: pd.DataFrame
    fits: pd.DataFrame
    notes: list[str]

    def scores(self, by: str = "repeat") -> pd.DataFrame:
        """Per method and repeat (or "fold"): `accuracy` and `balanced` in percent, `genes`, `seconds`."""
        keys, rows = ["method", by], self.predictions
        rows = rows.assign(accuracy=100.0 * (rows["truth"] == rows["predicted"]))
        table = rows.groupby(keys, sort=False)[["accuracy"]].mean()
        table["balanced"] = rows.groupby([*keys, "truth"])["accuracy"].mean().groupby(keys).mean()
        table[["genes", "seconds"]] = self.fits.groupby(keys)[["size", "seconds"]].mean()
        return table.reset_index()

    def means(self, measure: str) -> pd.DataFrame:
        """Each method's mean `scores`, and one measure's `deviation`, `min` and `max` over the repeats."""
        by_method = self.scores().drop(columns="repeat").groupby("method", sort=False)
        return by_method.mean().join(by_method[measure].agg(deviation="std", min="min", max="max"))


class Trial:
    """Methods and a study, from which any fold can be held out.

    A classifier that is marked `built_in` shares the study's checks and ranks between its folds, through its
    methods `prepare`, `learn` and `test`. Any other gets arrays through `fit` and `predict`. It also gets
    `groups` and `cohorts` if its `fit` names them, which is scikit-learn's convention.
    """

    def __init__(self, methods: Mapping[str, Any], data: Training, seed: int) -> None:
        self.methods, self.data, self.seed = methods, data.ranked(), check_number("seed", seed, 0)
        self.prepared = {
            name: method.prepare(self.data)
            for name, method in methods.items()
            if getattr(method, "built_in", False)
        }

    def run(self, work: Callable[..., Any], units: Sequence[Any], label: str, **running: Any) -> list:
        """`work(self, unit)` for each unit. A user's classifier may be edited, so it is never stored."""
        if len(self.prepared) < len(self.methods):
            running["cache"] = False
        return run_units(work, units, label=label, shared=(self,), **running)

    def hold_out(self, unit: tuple[int, int, NDArray, NDArray]) -> list[dict[str, Any]]:
        """Fit each method without the people of one fold, and predict its samples. Each method gets a row.

        The unit has the number of the repeat and of the fold, a mask of the fold, and the classes' codes.
        """
        repeat, fold, test, codes = unit
        data, rows = self.data, []
        train = ~np.isin(data.people, data.people[test])
        if lost := listing(np.delete(data.classes, codes[train])):
            raise ValueError(f"Fold {fold} holds all of the class {lost}. Use more `folds`.")
        seed = np.random.SeedSequence([self.seed, repeat, fold]).generate_state(1).item()
        for name, method in self.methods.items():
            model, started = clone(method, safe=False), time.thread_time()
            if hasattr(model, "random_state"):
                model.random_state = seed
            if getattr(model, "n_jobs", None):  # the folds already share the cores
                model.n_jobs = 1
            part = replace(self.prepared.get(name, data), codes=codes, weights=1.0 * train)
            if name in self.prepared:
                predicted, confidence = model.learn(part).test(part, test)
                fit = _describe(model, started, {})
            else:
                predicted, confidence = _fit_and_predict(model, part, test)
                fit = _describe(model, started, dict(enumerate(data.names)))
            calls = {
                "sample": list(compress(data.samples, test)),
                "truth": part.labels[test],
                "predicted": predicted,
                "score": confidence.tolist(),
            }
            rows.append({"method": name, "repeat": repeat, "fold": fold, **calls, **fit})
        return rows

    def cross_validate(self, folds: Any, label: str = "Cross-validating", **running: Any) -> CrossValidation:
        """Hold out every fold of every repeat."""
        units = [
            (repeat, fold, row == fold, self.data.codes)
            for repeat, row in enumerate(folds)
            for fold in np.unique(row).tolist()
        ]
        by_method = zip(*self.run(Trial.hold_out, units, label, **running), strict=True)
        rows = pd.DataFrame(chain(*by_method))
        predictions = rows[["method", "repeat", "fold", *CALLS]].explode(CALLS, ignore_index=True)
        return CrossValidation(predictions.infer_objects(), rows.drop(columns=CALLS), self.data.notes)


def _describe(model: Any, started: float, names: dict) -> dict[str, Any]:
    """What a fit took and chose. `names` has the name of each position, if the model saw an array."""
    genes = pd.unique(np.array(getattr(model, "genes_", []), object).ravel())
    pairs = getattr(model, "pairs_", {})
    sides = zip(pairs["higher"], pairs["lower"], strict=True) if "higher" in pairs else ()
    return {
        "size": len(genes) or np.nan,
        "seconds": time.thread_time() - started,
        "genes": [names.get(gene, gene) for gene in genes] if len(genes) <= MOST_LISTED else [],
        "pairs": [(names.get(a, a), names.get(b, b)) for a, b in dict.fromkeys(sides)],
    }


def _fit_and_predict(model: Any, data: Training, test: NDArray) -> tuple[NDArray, NDArray]:
    """The predicted classes, and samples by classes: probabilities, or else whatever orders the samples."""
    facts = {"groups": data.people, "cohorts": data.cohorts}
    facts = {key: fact[data.rows] for key, fact in facts.items() if has_fit_parameter(model, key)}
    model.fit(data.values[data.rows], data.labels[data.rows], **facts)
    X = data.values[test]
    predicted = np.asarray(model.predict(X))
    if hasattr(model, "predict_proba"):
        return predicted, model.predict_proba(X)
    if hasattr(model, "decision_function"):
        return predicted, margins_by_class(model.decision_function(X))
    return predicted, 1.0 * (predicted[:, None] == data.classes)


def margins_by_class(margin: NDArray) -> NDArray:
    """Samples by classes, from a `decision_function`, which scores only the second of two classes."""
    return margin if margin.ndim == 2 else np.column_stack([-margin, margin])


def tags_of(model: Any) -> Tags:
    """scikit-learn's tags, which say what data a model takes. A plain class has the default ones."""
    return get_tags(model if isinstance(model, BaseEstimator) else BaseEstimator())


def read_study(
    methods: Mapping[str, Any], X: Any, classes: Any, groups: Any, cohorts: Any = None
) -> Training:
    """Check a study. It may have gaps only if every method takes them."""
    return Training.of(
        X, classes, groups, cohorts, all(tags_of(m).input_tags.allow_nan for m in methods.values())
    )


def cross_validate(
    methods: Mapping[str, Any],
    expression: Any,
    classes: ArrayLike,
    folds: ArrayLike,
    groups: ArrayLike | None = None,
    cohorts: ArrayLike | None = None,
    seed: int = 0,
    **running: Any,
) -> CrossValidation:
    """Fit each method without each fold, and predict that fold.

    No fit sees a person who is in its test fold, or a near copy of a test sample (see `near_copies`). Each
    fold has its own seed. Finished folds are stored in the cache, so a run that was stopped resumes. A run
    with a classifier or a subclass of your own is never stored, because you may edit it.

    Parameters
    ----------
    methods : dict
        Classifiers by name. Any object with `fit(X, y)` and `predict(X)` will do, and it is given arrays. To
        have its genes counted, its `fit` should set `genes_` to the positions of the columns that it uses.
    expression : DataFrame or array
        Samples by genes.
    classes, groups, cohorts : sequence
        Each sample's class and, optionally, its person and its cohort. A Series is matched by its index.
    folds : array
        Each sample's fold, or one row of them per repeat, as `make_folds` gives.
    seed : int
        The seed from which each fold's `random_state` is drawn.
    **running
        `n_jobs=-1` (threads), `scheduler=None` (a Dask address) and `cache=True`. They change no result.

    Returns
    -------
    CrossValidation
        `predictions` has one row per method, repeat and sample: its `fold`, `truth`, `predicted` and `score`.
        The score is the confidence in each class in sorted order, which is a probability if the method has
        them. `fits` has one row per method, repeat and fold: its `size` in genes (NaN if unknown), CPU
        `seconds`, and lists of its `genes` (unless there are over 1,000) and `pairs`. `scores()` has the
        accuracy of each method and repeat, and `notes` says if near copies were found.

    Examples
    --------
    >>> from rankwise.pairs import TSP
    >>> X, y = [[9, 5], [8, 5], [1, 5], [2, 5]], ["ill", "ill", "well", "well"]
    >>> cross_validate({"TSP": TSP()}, X, y, [0, 1, 0, 1]).scores()[["method", "accuracy", "genes"]]
      method  accuracy  genes
    0    TSP     100.0    2.0
    """
    trial = Trial(methods, read_study(methods, expression, classes, groups, cohorts), seed)
    rows = [
        aligned(expression, row, "folds") for row in ([folds] if np.ndim(folds) == 1 else np.asarray(folds))
    ]
    return trial.cross_validate(rows, **running)
