"""How fitted rules turn a sample's values into a class.

Every kind of rule takes two steps: comparisons of two genes give `outcomes`, and the outcomes give each class
its `support`. The classifiers inherit these steps. Saved rules use them bare, with NumPy and pandas alone.
"""

from itertools import combinations, permutations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Outcomes = NDArray[np.int8]  # samples by comparisons: 1 holds, -1 fails, 0 abstains
LEAF = -1


def margins_by_class(margin: NDArray) -> NDArray:
    """Samples by classes, from a `decision_function`, which of two classes scores only the second."""
    return margin if margin.ndim == 2 else np.column_stack([-margin, margin])


class Rules:
    """What all kinds share. `pairs_` has a row a comparison: `higher` against `lower`, times any `ratio`."""

    classes_: NDArray
    fallback_: Any
    genes_: list
    pairs_: pd.DataFrame
    symbols_: dict  # saved rules know their genes' symbols
    ties_abstain = False

    def gene_values(self, X: Any) -> NDArray:
        """The values of `genes_`, a row a sample. A classifier also finds them by name, and checks them."""
        return np.asarray(X, float)

    def comparisons(self) -> pd.DataFrame:
        return self.pairs_

    def sides(self, values: NDArray) -> tuple[NDArray, NDArray]:
        """The values of each comparison's higher gene and of its lower gene, samples by comparisons."""
        column = {gene: at for at, gene in enumerate(self.genes_)}
        higher = [column[gene] for gene in self.pairs_["higher"].tolist()]
        lower = [column[gene] for gene in self.pairs_["lower"].tolist()]
        return values[:, higher], values[:, lower]

    def compare(self, values: NDArray) -> Outcomes:
        """The outcomes for values of `genes_`."""
        higher, lower = self.sides(values)
        if "ratio" in getattr(self, "pairs_", ()):
            lower = lower * self.pairs_["ratio"].to_numpy()
        fails = higher < lower if self.ties_abstain else higher <= lower
        return (higher > lower).astype(np.int8) - fails

    def outcomes(self, X: Any) -> Outcomes:
        """Samples by rules: 1 where higher > lower, -1 where not, and 0 where the rule abstains."""
        return self.compare(self.gene_values(X))

    def support(self, outcomes: Outcomes) -> NDArray[np.float64]:
        """Samples by classes. The class with the most support wins."""
        raise NotImplementedError

    def confidence(self, support: NDArray) -> NDArray[np.float64]:
        """Samples by classes: a number by which samples can be ordered for a ROC curve."""
        return support - support.mean(axis=1, keepdims=True)

    def evidence(self, outcomes: Outcomes) -> NDArray[np.float64]:
        """For each sample, the share of the rules that voted, by weight."""
        return np.average(outcomes != 0, axis=1, weights=self.pairs_["weight"].abs())

    def winners(self, support: NDArray) -> NDArray:
        """The class with the most support in each row; `fallback_` wins any draw that it is in."""
        fallback = list(self.classes_).index(self.fallback_)
        leads = support[:, fallback] == support.max(axis=1)
        return self.classes_[np.where(leads, fallback, support.argmax(axis=1))]

    def judge(self, values: NDArray) -> tuple[NDArray, NDArray]:
        """Each sample's class, and the confidence in every class, from values of `genes_`."""
        support = self.support(self.compare(values))
        return self.winners(support), self.confidence(support)

    def predict(self, X: Any) -> NDArray:
        """The class of each sample."""
        values = self.gene_values(X)
        return self.judge(values)[0]


class Vote(Rules):
    """A rule gives its `weight` to the class `votes` when it holds, and to `otherwise` when it fails.

    If `otherwise` is None, a rule that fails takes its weight away from its own class.
    """

    def support(self, outcomes: Outcomes) -> NDArray[np.float64]:
        weights = self.pairs_["weight"].to_numpy()
        if_holds = self.pairs_["votes"].to_numpy()[:, None] == self.classes_
        otherwise = self.pairs_["otherwise"].to_numpy()[:, None] == self.classes_
        if_fails = np.where(otherwise.any(axis=1, keepdims=True), otherwise, -1 * if_holds)
        return (outcomes > 0) * weights @ if_holds + (outcomes < 0) * weights @ if_fails


class ScoreCard(Rules):
    """A rule that holds earns `weight` points on the card of the class `votes`; one that abstains earns half.

    `cards_` has a row a card. Its class's score is `slope` times (points - `threshold`), and the
    probabilities are the softmax of the scores. Of two classes the first has no card, and scores 0.
    """

    cards_: pd.DataFrame
    ties_abstain = True

    def earned(self, outcomes: Outcomes) -> NDArray[np.float64]:
        """Points, samples by cards."""
        on_card = self.pairs_["votes"].to_numpy()[:, None] == self.cards_.index.to_numpy()
        return (1 + outcomes) / 2 * self.pairs_["weight"].to_numpy() @ on_card

    def support(self, outcomes: Outcomes) -> NDArray[np.float64]:
        threshold, slope = self.cards_.to_numpy().T
        scores = slope * (self.earned(outcomes) - threshold)
        if len(self.cards_) == 1:
            return np.column_stack([np.zeros(len(scores)), scores])
        return scores

    def confidence(self, support: NDArray) -> NDArray[np.float64]:
        """The softmax, by hand: importing SciPy would slow the start of `rankwise predict`."""
        odds = np.exp(support - support.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def winners(self, support: NDArray) -> NDArray:
        return self.classes_[support.argmax(axis=1)]

    def points(self, X: Any) -> NDArray[np.float64]:
        """The points that each sample earns, a column for each row of `cards_`."""
        return self.earned(self.outcomes(X))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each of `classes_`, were all classes equally common."""
        values = self.gene_values(X)
        return self.judge(values)[1]


class Orders(Rules):
    """A sample gets the class in which the order of its `genes_` is the most frequent.

    `orders_` has a column a class, and a row for each of `permutations(genes_)`, highest gene first. Of two
    equal values, the later gene counts as higher. A sample with a gap has no order, and no support.
    """

    orders_: pd.DataFrame

    def comparisons(self) -> pd.DataFrame:
        return pd.DataFrame(combinations(self.genes_, 2), columns=["higher", "lower"])

    def sides(self, values: NDArray) -> tuple[NDArray, NDArray]:
        first, second = np.transpose(list(combinations(range(len(self.genes_)), 2)))
        return values[:, first], values[:, second]

    def support(self, outcomes: Outcomes) -> NDArray[np.float64]:
        return self.matches(outcomes) @ self.orders_.to_numpy()

    def matches(self, outcomes: Outcomes) -> NDArray[np.bool_]:
        """Samples by orders: whether the sample's genes stand in that order."""
        places = np.argsort(list(permutations(range(len(self.genes_)))))  # of each gene, in each order
        return (outcomes[:, None, :] == self.compare(-places)).all(axis=2)

    def evidence(self, outcomes: Outcomes) -> NDArray[np.float64]:
        return (outcomes != 0).all(axis=1).astype(float)


class Tree(Rules):
    """A decision tree. Each row of `pairs_` belongs to the test of one `node`.

    `nodes_` has a row a node, numbered from the root, 0, with children after their parents. A sample goes to
    the child `yes` if more of the node's rules hold than fail, and to `no` if fewer do. It stops at a draw or
    a leaf (whose children are LEAF), and gets the class that this node `predicts`.
    """

    nodes_: pd.DataFrame

    def walk(self, outcomes: Outcomes) -> NDArray[np.bool_]:
        """Samples by nodes: whether the sample reaches the node."""
        reached = np.zeros((len(outcomes), len(self.nodes_)), bool)
        reached[:, 0] = True
        for node, (yes, no) in enumerate(zip(self.nodes_["yes"], self.nodes_["no"], strict=True)):
            if yes != LEAF:
                lead = outcomes[:, self.pairs_["node"].to_numpy() == node].sum(axis=1)
                reached[:, yes] = reached[:, node] & (lead > 0)
                reached[:, no] = reached[:, node] & (lead < 0)
        return reached

    def support(self, outcomes: Outcomes) -> NDArray[np.float64]:
        last = (self.walk(outcomes) * np.arange(len(self.nodes_))).max(axis=1)
        return (self.nodes_["predicts"].to_numpy()[last, None] == self.classes_).astype(float)

    def evidence(self, outcomes: Outcomes) -> NDArray[np.float64]:
        asked = self.walk(outcomes)[:, self.pairs_["node"].to_numpy()]
        return (asked & (outcomes != 0)).sum(axis=1) / asked.sum(axis=1).clip(1)
