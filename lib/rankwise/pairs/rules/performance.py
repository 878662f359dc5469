"""How well classes were called: a diagnostic test's measures, with intervals that resample people."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rankwise.checks import check_number, find_name

NO_CALL = "no call"
DRAWS_AT_ONCE, ROUNDS = 100, 20
PRIOR = 0.5  # Jeffreys': each class gains half an imagined person who is called RIGHT, and half a WRONG one
RIGHT, WRONG = 0, 1


def check_prevalence(prevalence: float | None, positive: Any, classes: Iterable[Any]) -> Any:
    """The class that `positive` means, or None. A prevalence must belong to a class."""
    if prevalence is not None:
        check_number("prevalence", prevalence, 0, 1, whole=False)
        if positive is None:
            raise ValueError("A `prevalence` belongs to one class. Set `positive` to say which.")
    return None if positive is None else find_name(positive, classes, "class")


def performance(
    truth: ArrayLike,
    predicted: ArrayLike,
    confidence: pd.DataFrame,
    groups: ArrayLike | None = None,
    positive: Any = None,
    prevalence: float | None = None,
    seed: int = 0,
    widen: float = 1,
) -> pd.DataFrame:
    """Measures in percent with 95 % intervals, for the `positive` class or for each against the rest.

    Predictive values hold at `prevalence`, or else at the class's share of these samples. The first row
    counts the samples with a call, and the others leave out those with none. `widen` multiplies the
    distance from each estimate to the ends of its interval.
    """
    positive = check_prevalence(prevalence, positive, confidence.columns)
    truth, predicted = np.asarray(truth, object), np.asarray(predicted, object)
    people = np.arange(len(truth)) if groups is None else pd.factorize(np.asarray(groups, object))[0]
    if -1 in people:
        raise ValueError("Every sample needs a group if any has one.")
    called = predicted != NO_CALL

    def measures(weights: NDArray, priors: NDArray) -> dict[tuple, NDArray]:
        """Every measure, for each row of weights on the samples."""
        found = {("overall", "samples with a call"): weights @ called / weights.sum(axis=1)}
        recalls = []
        for at, name in enumerate(confidence):
            in_class = truth == name
            members, rest = weights * (called & in_class), weights * (called & ~in_class)
            sensitivity = _share(members, predicted == name, priors[at])
            specificity = _share(rest, predicted != name, priors[at - 1])
            if members.any():
                recalls.append(sensitivity)
            if positive in (None, name):
                common = np.full(len(weights), in_class.mean() if prevalence is None else prevalence)
                true, false = common * sensitivity, (1 - common) * (1 - specificity)
                outranked = _outranked(rest, confidence[name].to_numpy(), priors[at - 1])
                found |= {
                    (name, "sensitivity"): sensitivity,
                    (name, "specificity"): specificity,
                    (name, "prevalence"): common,
                    (name, "positive predictive value"): true / (true + false),
                    (name, "negative predictive value"): (1 - common - false) / (1 - true - false),
                    (name, "AUC"): _share(members, outranked, priors[at]),
                }
        if len(recalls) > 1:
            found["overall", "balanced accuracy"] = np.mean(recalls, axis=0)
        return found

    # The Bayesian bootstrap gives each person a random weight. Alone, it makes a perfect score on few samples
    # look certain; the imagined people cure that, but pull a high AUC down. So the interval spans both.
    rng, n_people = np.random.default_rng(seed), people.max() + 1
    draws = []  # by round, without and with the imagined people, by measure and by draw
    with np.errstate(invalid="ignore"):  # a measure of no samples is NaN
        for _ in range(ROUNDS):
            weights = rng.exponential(size=(DRAWS_AT_ONCE, n_people))[:, people]
            priors = rng.gamma(PRIOR, size=(confidence.shape[1], 2, DRAWS_AT_ONCE)) * len(people) / n_people
            draws.append([[*measures(weights, share * priors).values()] for share in (0, 1)])
        estimate = pd.DataFrame(measures(np.ones_like(weights), 0 * priors)).iloc[0]
    ends = np.concatenate(np.quantile(draws, [0.025, 0.975], axis=(0, 3)))
    ends += (widen - 1) * (ends - estimate.to_numpy())
    table = pd.DataFrame({"estimate": estimate, "low": ends.min(axis=0), "high": ends.max(axis=0)})
    return 100 * table.rename_axis(["class", "measure"]).dropna().clip(0, 1)


def _share(weights: NDArray, right: NDArray, prior: NDArray) -> NDArray:
    """For each row of weights, the share of it that is on the samples that are right."""
    return (np.vecdot(weights, right) + prior[RIGHT]) / (weights.sum(axis=1) + prior.sum(axis=0))


def _outranked(weights: NDArray, confidence: NDArray, prior: NDArray) -> NDArray:
    """For each row of weights and each sample, the share that has less confidence. A tie counts half."""
    order = confidence.argsort()
    below = np.vstack([prior[RIGHT], weights.T[order]]).cumsum(axis=0)
    both_ends = sum(below[confidence.searchsorted(confidence, side, order)] for side in ("left", "right"))
    return (both_ends / 2 / (below[-1] + prior[WRONG])).T
