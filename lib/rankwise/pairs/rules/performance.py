"""How well classes were called: a diagnostic test's measures, with intervals that resample people."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rankwise.checks import check_number, find_name

NO_CALL = "no call"
DRAWS_AT_ONCE, ROUNDS = 100, 20
PRIOR = 0.5  # Jeffreys': each class gains half an imagined person who is called RIGHT, and half a WRONG one
RIGHT, WRONG = 0, 1


def check_prevalence(prevalence: float | None, positive: Any, classes: ArrayLike) -> Any:
    """The class that `positive` means, or None. A prevalence must belong to a class."""
    if prevalence is not None:
        check_number("prevalence", prevalence, 0, 1, whole=False)
        if positive is None:
            raise ValueError("A `prevalence` belongs to one class. Set `positive` to say which.")
    return None if positive is None else find_name(positive, np.asarray(classes).tolist(), "class")


def performance(
    truth: ArrayLike,
    predicted: ArrayLike,
    confidence: pd.DataFrame,
    groups: ArrayLike | None = None,
    *,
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
    if (people < 0).any():
        raise ValueError("Every sample needs a group if any has one.")
    called = predicted != NO_CALL

    def measures(weights: NDArray, priors: NDArray) -> dict[tuple, NDArray]:
        """Every measure, for each row of weights on the samples."""
        found = {("overall", "samples with a call"): weights @ called / weights.sum(axis=1)}
        recalls = []
        for at, name in enumerate(confidence.columns):
            members, rest = called & (truth == name), called & (truth != name)
            class_prior, rest_prior = priors[at], priors[at - 1]
            sensitivity = _share(weights, members, predicted == name, class_prior)
            specificity = _share(weights, rest, predicted != name, rest_prior)
            if members.any():
                recalls.append(sensitivity)
            if positive is None or name == positive:
                common = np.mean(truth == name) if prevalence is None else prevalence
                true, false = common * sensitivity, (1 - common) * (1 - specificity)
                found[name, "sensitivity"], found[name, "specificity"] = sensitivity, specificity
                found[name, "prevalence"] = np.full(len(weights), common)
                found[name, "positive predictive value"] = true / (true + false)
                found[name, "negative predictive value"] = (1 - common - false) / (1 - true - false)
                found[name, "AUC"] = _area(
                    weights, members, rest, confidence[name].to_numpy(), class_prior, rest_prior
                )
        if len(recalls) > 1:
            found["overall", "balanced accuracy"] = np.mean(recalls, axis=0)
        return found

    # The Bayesian bootstrap gives each person a random weight. Alone, it makes a perfect score on few samples
    # look certain; the imagined people cure that, but pull a high AUC down. So the interval spans both.
    rng, n_people = np.random.default_rng(seed), people.max() + 1
    shape = (len(confidence.columns), 2, DRAWS_AT_ONCE)
    draws = []  # by round, without and with the imagined people, by measure and by draw
    with np.errstate(invalid="ignore"):  # a measure of no samples is NaN
        estimate = pd.DataFrame(measures(np.ones((1, len(truth))), np.zeros(shape)[..., :1])).iloc[0]
        for _ in range(ROUNDS):
            weights = rng.exponential(size=(DRAWS_AT_ONCE, n_people))[:, people]
            priors = rng.gamma(PRIOR, size=shape) * len(people) / n_people
            draws.append([[*measures(weights, share * priors).values()] for share in (0, 1)])
    ends = np.concatenate(np.quantile(draws, [0.025, 0.975], axis=(0, 3)))
    ends += (widen - 1) * (ends - estimate.to_numpy())
    table = pd.DataFrame({"estimate": estimate, "low": ends.min(axis=0), "high": ends.max(axis=0)})
    return 100 * table.rename_axis(["class", "measure"]).dropna().clip(0, 1)


def _share(weights: NDArray, among: NDArray, right: NDArray, prior: NDArray) -> NDArray:
    return (weights @ (among & right) + prior[RIGHT]) / (weights @ among + prior.sum(axis=0))


def _area(
    weights: NDArray,
    members: NDArray,
    rest: NDArray,
    confidence: NDArray,
    class_prior: NDArray,
    rest_prior: NDArray,
) -> NDArray:
    """The chance that a sample of the class has more confidence than one of the rest; a tie counts half."""
    order = np.flatnonzero(rest)[np.argsort(confidence[rest])]
    below = np.cumsum(np.column_stack([rest_prior[RIGHT], weights[:, order]]), axis=1)
    first, last = (
        np.searchsorted(confidence[order], confidence[members], side) for side in ("left", "right")
    )
    wins = (weights[:, members] * (below[:, first] + below[:, last]) / 2).sum(axis=1)
    others = below[:, -1] + rest_prior[WRONG]
    return (wins + class_prior[RIGHT] * others) / ((weights @ members + class_prior.sum(axis=0)) * others)
