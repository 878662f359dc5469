"""How fitted rules turn a sample's values into a class.

Every prediction takes the same two steps: `compare` compares genes, and `judge` turns the outcomes into
calls. The classifiers inherit these steps. Saved rules use them alone, with only NumPy and pandas.
"""

from collections.abc import Callable
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rankwise.pairs.rules.profile import Profile

Outcomes = NDArray[np.int8]  # samples by comparisons: 1 holds, -1 fails, 0 abstains
LEAF = -1
LEAST_EVIDENCE = 0.5


class Calls(NamedTuple):
    """What the rules say about each sample."""

    predicted: NDArray  # the class with the most support
    confidence: NDArray  # samples by classes: a score card's probabilities, or else the lead in support
    evidence: NDArray  # the share of the rules that voted, by weight
    called: NDArray  # False if under half of the rules voted, or if a draw has abstentions or no `fallback_`


class Rules:
    """What all kinds share. Each row of `pairs_` compares `higher` with `lower`, times any `ratio`."""

    classes_: NDArray
    fallback_: Any = None
    genes_: list
    pairs_: Any  # a DataFrame; inside a fold, the same columns in a dict, which is much quicker
    n_features_in_: int
    _positions: Any  # of `genes_` in the training data
    gene_values: Callable[..., NDArray]  # a classifier's method that finds the values of `genes_` in any X
    ties_abstain = True  # in files of version 1, a tie fails
    may_rest_on_ties = True  # see `classify`
    # What a saved file says about its rules.
    symbols_: dict = {}
    sources_: dict = {}
    notes_: list[str] = []
    description_ = unit_ = ""
    profile_ = Profile()

    def by_position(self, values: NDArray) -> NDArray:
        """The values of `genes_`, from an array with the columns of the training data."""
        if values.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {values.shape[1]} features, but rankwise is expecting {self.n_features_in_} features "
                "as input, as in training. To match genes by name, use DataFrames throughout."
            )
        return values[:, self._positions]

    def comparisons(self) -> pd.DataFrame:
        return self.pairs_

    def sides(self, values: NDArray) -> list[NDArray]:
        """The values of each comparison's higher gene and of its lower gene, samples by comparisons."""
        pairs = self.comparisons()
        return [values[:, list(map(self.genes_.index, pairs[side]))] for side in ("higher", "lower")]

    def compare(self, values: NDArray, ties_fail: bool = False) -> Outcomes:
        """The outcomes for values of `genes_`."""
        higher, lower = self.sides(values)
        if "ratio" in getattr(self, "pairs_", ()):
            lower = lower * np.asarray(self.pairs_["ratio"])
        fails = higher < lower if self.ties_abstain and not ties_fail else higher <= lower
        return (higher > lower).astype(np.int8) - fails

    def judge(self, outcomes: Outcomes) -> Calls:
        support, evidence = self.tally(outcomes)
        drawn = (support == support.max(axis=1, keepdims=True)).sum(axis=1) > 1
        called = (evidence >= LEAST_EVIDENCE) & ~(drawn & ((evidence < 1) | (self.fallback_ is None)))
        return Calls(self.winners(support), self.confidence(support), evidence, called)

    def classify(self, values: NDArray) -> tuple[NDArray, NDArray]:
        """A class for every sample, and the confidence in each class, from values of `genes_`.

        The papers' scores read a tie as "not above", so a rule may rest on a gene that is off in one class.
        Ties are read in that way for a sample that would otherwise get no vote at all.
        """
        predicted, confidence, evidence, _ = self.judge(self.compare(values))
        if self.may_rest_on_ties and not evidence.all():
            predicted = np.where(evidence, predicted, self.judge(self.compare(values, True)).predicted)
        return predicted, confidence

    def outcomes(self, X: Any) -> Outcomes:
        """Samples by rules: 1 where a rule holds, -1 where it fails, and 0 for a tie or a gap."""
        return self.compare(self.gene_values(X))

    def predict(self, X: Any) -> NDArray:
        """The class of each sample."""
        return self.classify(self.gene_values(X))[0]

    def tally(self, outcomes: Outcomes) -> tuple[NDArray, NDArray]:
        """Each sample's support for each class, of which the greatest wins, and its evidence."""
        raise NotImplementedError

    def confidence(self, support: NDArray) -> NDArray:
        return support - support.mean(axis=1, keepdims=True)

    def winners(self, support: NDArray) -> NDArray:
        """The class with the most support in each row. `fallback_` wins any draw that it is in."""
        by_priority = np.argsort(self.classes_ != self.fallback_, kind="stable")
        return self.classes_[by_priority[support[:, by_priority].argmax(axis=1)]]


class Vote(Rules):
    """A rule gives its `weight` to the class `votes` when it holds, and to `otherwise` when it fails.

    If `otherwise` is None, a rule that fails takes its weight away from its own class.
    """

    def tally(self, outcomes: Outcomes) -> tuple[NDArray, NDArray]:
        weights = np.asarray(self.pairs_["weight"])
        if_holds, otherwise = (_marks(self.pairs_[side], self.classes_) for side in ("votes", "otherwise"))
        if_fails = np.where(otherwise.any(axis=1, keepdims=True), otherwise, -1 * if_holds)
        support = (outcomes > 0) * weights @ if_holds + (outcomes < 0) * weights @ if_fails
        return support, np.average(outcomes != 0, axis=1, weights=abs(weights))

    def decision(self) -> str:
        """How the rules decide, in words."""
        draw = "a draw gives no call" if self.fallback_ is None else f"{self.fallback_} wins a draw"
        return f"The class with the greatest weight of votes wins, and {draw}."


class ScoreCard(Rules):
    """A rule that holds earns `weight` points on the card of the class `votes`; one that abstains earns half.

    `cards_` has one row per card. Its class's score is `slope` times (points - `threshold`), and the
    probabilities are the softmax of the scores. Of two classes, the first has no card and scores 0.
    """

    cards_: pd.DataFrame
    may_rest_on_ties = False

    def earned(self, outcomes: Outcomes) -> NDArray:
        """Points, samples by cards."""
        on_card = _marks(self.pairs_["votes"], self.cards_.index)
        return (1 + outcomes) / 2 * np.asarray(self.pairs_["weight"]) @ on_card

    def tally(self, outcomes: Outcomes) -> tuple[NDArray, NDArray]:
        threshold, slope = self.cards_.to_numpy().T
        support = slope * (self.earned(outcomes) - threshold) @ _marks(self.cards_.index, self.classes_)
        return support, np.average(outcomes != 0, axis=1, weights=self.pairs_["weight"])

    def confidence(self, support: NDArray) -> NDArray:
        """The softmax, by hand: importing SciPy would slow the start of `rankwise predict`."""
        odds = np.exp(support - support.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def winners(self, support: NDArray) -> NDArray:
        return self.classes_[support.argmax(axis=1)]

    def points(self, X: Any) -> NDArray:
        """The points that each sample earns, with a column for each row of `cards_`."""
        return self.earned(self.outcomes(X))

    def predict_proba(self, X: Any) -> NDArray:
        """The probability of each of `classes_`, if all classes were equally common."""
        return self.classify(self.gene_values(X))[1]


class Orders(Rules):
    """A sample gets the class in which the order of its `genes_` is the most frequent.

    `orders_` has one column per class, and a row for each of `permutations(genes_)`, highest gene first.
    A sample with a tie or a gap shows no order, and gives no support.
    """

    orders_: pd.DataFrame

    def comparisons(self) -> pd.DataFrame:
        return pd.DataFrame(combinations(self.genes_, 2), columns=["higher", "lower"])

    def tally(self, outcomes: Outcomes) -> tuple[NDArray, NDArray]:
        return self.matches(outcomes) @ self.orders_.to_numpy(), outcomes.all(axis=1).astype(float)

    def matches(self, outcomes: Outcomes) -> NDArray[np.bool_]:
        """Samples by orders: whether the sample's genes stand in that order."""
        places = np.argsort(list(permutations(range(len(self.genes_)))))  # of each gene, in each order
        return (outcomes[:, None] == self.compare(-places)).all(axis=2)


class Tree(Rules):
    """A decision tree. Each row of `pairs_` belongs to the test of one `node`. `TSPDT` explains `nodes_`."""

    nodes_: pd.DataFrame
    may_rest_on_ties = False

    def tally(self, outcomes: Outcomes) -> tuple[NDArray, NDArray]:
        """A sample stops at a leaf, which has no rules, or at a test that is drawn."""
        reached, on_path = np.zeros(len(outcomes), int), np.zeros_like(outcomes, bool)
        for node in self.nodes_.itertuples():  # children come after their parents
            asked = np.outer(reached == node.Index, self.pairs_["node"] == node.Index)
            lead = outcomes.sum(axis=1, where=asked)
            reached[lead > 0], reached[lead < 0] = node.yes, node.no
            on_path |= asked
        support = _marks(self.nodes_["predicts"], self.classes_)[reached]
        return support, np.mean(outcomes != 0, axis=1, where=on_path)


def _marks(names: ArrayLike, classes: ArrayLike) -> NDArray[np.bool_]:
    """Names by classes: whether the name is that of the class."""
    return np.asarray(names)[:, None] == np.asarray(classes)
