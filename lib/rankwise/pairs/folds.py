"""The one cross-validation engine: every method meets the same folds, and a person stays in one fold."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.utils import get_tags

from rankwise.checks import check_number, listing
from rankwise.pairs.inputs import aligned, numbers
from rankwise.pairs.ranks import within_sample_ranks
from rankwise.pairs.rules.votes import margins_by_class
from rankwise.runs import run_units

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
    folds, rarity = np.empty((repeats, len(counts)), np.intp), counts / counts.sum(axis=0) ** 2
    for fold_of, own_seed in zip(folds, np.random.SeedSequence(seed).spawn(repeats), strict=True):
        order = np.random.default_rng(own_seed).permutation(len(counts))
        filled = np.zeros((min(n_folds, len(counts)), len(labels)))
        # Large groups go first, each to the fold that is shortest of its classes, rare ones counting most.
        for person in order[np.argsort(-counts[order].sum(axis=1), kind="stable")]:
            fold_of[person] = np.lexsort((filled.sum(axis=1), filled @ rarity[person]))[0]
            filled[fold_of[person]] += counts[person]
    return folds[:, people]


@dataclass(frozen=True)
class CrossValidation:
    """What each method did on the samples that it had not seen.

    `predictions` has a row for each method, repeat and sample: `fold`, `truth`, `predicted`, and `score`,
    the confidence in every class in sorted order, which is a probability if the method has them.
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


class Outcome(NamedTuple):
    """What one method did with one fold. Genes are positions."""

    predicted: NDArray
    confidence: NDArray
    size: int
    seconds: float
    genes: list[int]
    pairs: list[tuple[int, int]]


def is_ours(method: Any) -> bool:
    """Whether the classifier is the library's own, unaltered. A user's may do anything, and be edited."""
    return type(method).__module__.startswith("rankwise.") and not any(map(callable, vars(method).values()))


@dataclass(frozen=True)
class Trial:
    """Methods and checked data, ranked once, on which any fold can be held out."""

    methods: dict[str, Any]
    values: Any  # an array, kept only if a method needs more than ranks
    ranks: NDArray[np.float32]
    classes: NDArray
    people: NDArray[np.intp] | None
    cohorts: NDArray | None
    seed: int

    @classmethod
    def of(
        cls, methods: Mapping[str, Any], X: Any, classes: Any, groups: Any, cohorts: Any, seed: int
    ) -> Self:
        check_number("seed", seed, 0)
        values = numbers(X, all(get_tags(method).input_tags.allow_nan for method in methods.values()))
        classes = aligned(X, classes, "classes")
        people = None if groups is None else pd.factorize(aligned(X, groups, "groups"))[0]
        cohorts = None if cohorts is None else aligned(X, cohorts, "cohorts")
        methods = {name: clone(method) for name, method in methods.items()}
        if not np.isnan(values.min()):  # so that no fit of a PairPanel need look for gaps again
            for method in methods.values():
                if is_ours(method) and method.missing == "abstain":
                    method.set_params(missing="refuse")
        ranks_serve = all(is_ours(method) and not method.needs_values for method in methods.values())
        # A sample's ranks depend on no other sample, so ranking before the split leaks nothing.
        ranks = within_sample_ranks(values)
        return cls(methods, None if ranks_serve else values, ranks, classes, people, cohorts, seed)

    def training(self, test: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The samples from which a fold may be predicted: none of its own, and none of its people's."""
        return ~test if self.people is None else ~np.isin(self.people, self.people[test])

    def run(self, work: Callable[..., Any], units: Sequence[Any], label: str, **running: Any) -> list:
        """`work(self, unit)` for each unit. Stored results serve only while the code is all ours."""
        if not all(map(is_ours, self.methods.values())):
            running["cache"] = False
        return run_units(work, units, label=label, shared=(self,), **running)

    def hold_out(self, unit: tuple[int, int, ArrayLike]) -> dict[str, Outcome]:
        """Fit each method without one (repeat, fold, samples), and predict those samples."""
        repeat, fold, samples = unit
        test = np.isin(np.arange(len(self.classes)), samples)
        seed = int(np.random.SeedSequence([self.seed, repeat, fold]).generate_state(1)[0])
        results = {}
        for name, method in self.methods.items():
            model, settings = clone(method), method.get_params()
            if "random_state" in settings:
                model.set_params(random_state=seed)
            if settings.get("n_jobs"):  # the folds already share the cores
                model.set_params(n_jobs=1)
            results[name] = self._try(model, test)
        return results

    def _try(self, model: Any, test: NDArray[np.bool_]) -> Outcome:
        ours, train = is_ours(model), self.training(test)
        fit, X = (model.fit_ranked, self.ranks) if ours else (model.fit, self.values)
        takes = signature(fit).parameters
        given = {"groups": self.people, "cohorts": self.cohorts, "values": self.values if ours else None}
        facts = {name: fact for name, fact in given.items() if name in takes and fact is not None}
        started = time.thread_time()
        if ours and "rows" in takes:  # a permutation test of a large study cannot afford copies of X
            fit(X, self.classes, rows=train, **facts)
        else:
            fit(X[train], self.classes[train], **{name: fact[train] for name, fact in facts.items()})
        seconds = time.thread_time() - started
        if ours:
            predicted, confidence = model.judge(facts.get("values", X)[np.ix_(test, model.genes_)])
        else:
            predicted, confidence = model.predict(X[test]), _confidence(model, X[test])
        if not hasattr(model, "rules"):
            return Outcome(predicted, confidence, X.shape[1], seconds, [], [])
        pairs = model.pairs_ if hasattr(model, "pairs_") else {"higher": [], "lower": []}
        chosen = list(dict.fromkeys(zip(pairs["higher"], pairs["lower"], strict=True)))
        return Outcome(predicted, confidence, len(model.genes_), seconds, model.genes_, chosen)


def _confidence(model: Any, X: NDArray) -> NDArray:
    """Samples by classes: probabilities if the model has them, else whatever orders its samples."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)
    if hasattr(model, "decision_function"):
        return margins_by_class(model.decision_function(X))
    return (model.predict(X)[:, None] == model.classes_).astype(float)


def cross_validate(
    methods: Mapping[str, Any],
    expression: Any,
    classes: ArrayLike,
    folds: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    cohorts: ArrayLike | None = None,
    seed: int = 0,
    label: str = "Cross-validating",
    **running: Any,
) -> CrossValidation:
    """Fit each method without each fold and predict that fold. `folds` has a row a repeat.

    Each fit gets its samples' `groups` and `cohorts` if it takes them, and sees no group of its test fold.
    `running` holds `n_jobs`, `scheduler` and `cache` for `runs.run_units`; they do not change the result.
    """
    trial = Trial.of(methods, expression, classes, groups, cohorts, seed)
    units = []
    for repeat, row in enumerate([folds] if np.ndim(folds) == 1 else np.asarray(folds)):
        fold_of = aligned(expression, row, "folds")
        for fold in np.unique(fold_of).tolist():
            if lost := set(trial.classes) - set(trial.classes[trial.training(fold_of == fold)]):
                raise ValueError(f"Fold {fold} holds all of the class {listing(lost)}; use more folds.")
            units.append((repeat, fold, tuple(np.flatnonzero(fold_of == fold).tolist())))
    results = trial.run(Trial.hold_out, units, label, **running)

    table = expression if isinstance(expression, pd.DataFrame) else pd.DataFrame(trial.ranks, copy=False)
    names, samples = table.columns.tolist(), table.index.tolist()
    predictions, fits = [], []
    for method in methods:
        for (repeat, fold, test), result in zip(units, results, strict=True):
            found = result[method]
            genes, pairs = [names[at] for at in found.genes], [(names[a], names[b]) for a, b in found.pairs]
            fits.append((method, repeat, fold, found.size, found.seconds, genes, pairs))
            for at, predicted, score in zip(test, found.predicted, found.confidence.tolist(), strict=True):
                predictions.append((method, repeat, fold, samples[at], trial.classes[at], predicted, score))
    keys = ["method", "repeat", "fold"]
    return CrossValidation(
        pd.DataFrame(predictions, columns=[*keys, "sample", "truth", "predicted", "score"]),
        pd.DataFrame(fits, columns=[*keys, "size", "seconds", "genes", "pairs"]),
    )
