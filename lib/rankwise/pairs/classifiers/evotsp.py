"""EvoTSP: weighted pair rules found by evolution."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array, check_random_state
from sklearn.utils.class_weight import compute_sample_weight

from rankwise.checks import check_number, listing
from rankwise.kernels.pairs import evotsp as evolution
from rankwise.pairs.classifiers.base import Candidates, VoteClassifier
from rankwise.pairs.inputs import Training, aligned
from rankwise.pairs.ranks import spans
from rankwise.pairs.rules.votes import Vote

PAPERS_ALPHA = 0.005
ALPHAS = pd.Index([0.02, PAPERS_ALPHA, 0.00125], name="alpha")  # what "auto" tries; the first of equals wins
MAX_POPULATION, MAX_GENERATIONS = 10_000, 1_000_000  # the population and the history are kept in memory
CHILDREN_PER_CALL = 5_000


@dataclass(repr=False, eq=False)
class EvoTSP(VoteClassifier, built_in=True):
    """EvoTSP (Czajkowski and Kretowski 2014): a weighted vote of pairs that is found by evolution.

    fitness = training accuracy - alpha × (pair_cost × pairs + gene_cost × distinct genes)

    A training sample that gets no vote counts as wrong, so the rules do not rest on ties. With more than two
    classes, a rule adds its weight to its class when it holds, and takes it away when it fails. The defaults
    are the paper's. `RuleClassifier` explains what all classifiers share.

    Parameters
    ----------
    alpha : float or "auto"
        The penalty on size. "auto" tries 0.02, 0.005 and 0.00125 in five inner folds, in 15 more searches.
    population : int
        The number of individuals.
    patience, max_generations : int
        The search stops after so many generations without a gain, or after so many in all.
    crossover, mutation : float
        Each individual's chance of them in a generation.
    pair_cost, gene_cost : float
        See the formula above.
    local_search : bool
        Not in the paper. In each generation, one child in a hundred may have a rule replaced or two added.
        Then each of its genes is set to the best of 1,000 others.
    class_weight : "balanced", dict or None
        Not in the paper. Together with the `sample_weight` of `fit`, it weighs the accuracy, the drawing of
        dipoles and the gene filter.
    candidates : int, list or None
        The number of genes to search, or a list of them. The paper searches all.
    missing : "refuse" or "abstain"
        Whether NaN is an error or a gap.
    random_state : int or None
        The seed of the search.

    Attributes
    ----------
    pairs_, fitness_, alpha_
        The best individual's rules, its fitness, and the alpha in use.
    history_ : DataFrame
        One row per generation: the `best` and `mean` fitness, and the best individual's `pairs` and `genes`.

    Methods
    -------
    fitness(individual, X, y)
        The fitness of rules that you give.

    Examples
    --------
    >>> X = pd.DataFrame({"A": [9, 8, 1, 2], "B": [5, 5, 5, 5], "C": [7, 3, 7, 3]})
    >>> EvoTSP(random_state=0).fit(X, ["tumour", "tumour", "normal", "normal"]).fitness_
    0.98
    """

    alpha: Any = PAPERS_ALPHA
    population: int = 100
    patience: int = 1000
    max_generations: int = 10_000
    crossover: float = 0.5
    mutation: float = 0.5
    pair_cost: float = 2
    gene_cost: float = 1
    local_search: bool = False
    class_weight: dict | str | None = None
    candidates: Candidates = None
    missing: str = "refuse"
    random_state: Any = None

    many_classes = True
    needs_ranks = False  # only the filter needs them, since a rule can compare the values themselves

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        cohorts: Any = None,
        target: Any = None,
    ) -> Self:
        """As `RuleClassifier.fit`, with a weight for each sample if they should not count equally."""
        data = Training.of(X, y, groups, cohorts, self.missing == "abstain")
        if sample_weight is not None:
            data = replace(data, weights=aligned(X, sample_weight, "sample_weight").astype(float))
        return self._fit(X, data, target)

    def fitness(self, individual: Any, X: ArrayLike, y: ArrayLike) -> float:
        """Score an individual of your own, as the search would. The model need not be fitted.

        Parameters
        ----------
        individual : list or DataFrame
            Rules of the form (higher gene, lower gene, the class that it votes for, weight), or a `pairs_`.
            Genes are column names, or positions for an array.
        X, y
            The training samples and their classes.

        Examples
        --------
        >>> X = pd.DataFrame({"A": [9, 8, 1, 7], "B": [5, 5, 5, 5]})
        >>> EvoTSP(alpha=0.01).fitness([("A", "B", "ill", 1)], X, ["ill", "ill", "well", "well"])
        0.71
        """
        data, vote = Training.of(X, y, None, None, self.missing == "abstain"), Vote()
        rules = pd.DataFrame(individual, columns=["higher", "lower", "votes", "weight"])
        genes = {*rules["higher"], *rules["lower"]}
        if unknown := genes.difference(data.names) | set(rules["votes"]).difference(data.classes):
            raise ValueError(f"The individual names genes or classes that the data lack: {listing(unknown)}.")
        vote.pairs_, vote.genes_ = rules.assign(otherwise=None), list(data.names)
        vote.classes_, vote.fallback_ = data.classes, data.largest_class
        calls = vote.judge(vote.compare(data.values))
        right = (calls.predicted == data.labels) & (calls.evidence > 0)
        alpha = self.alpha_ if self.alpha == "auto" else self.alpha
        price = alpha * (self.pair_cost * len(rules) + self.gene_cost * len(genes))
        return round(float(np.average(right, weights=self._weights(data)) - price), 12)

    def _check_search(self, data: Training) -> None:
        if self.alpha != "auto":
            check_number("alpha", self.alpha, 0, 1, whole=False)
        check_number("population", self.population, 2, MAX_POPULATION)
        check_number("patience", self.patience, 1)
        check_number("max_generations", self.max_generations, 0, MAX_GENERATIONS)
        for name, high in (("crossover", 1), ("mutation", 1), ("pair_cost", np.inf), ("gene_cost", np.inf)):
            check_number(name, getattr(self, name), 0, high, whole=False)
        if self.local_search not in (True, False):
            raise ValueError(f"local_search must be True or False; got {self.local_search!r}.")

    def _learn(self, data: Training) -> None:
        self._seed = check_random_state(self.random_state).randint(2**63, dtype=np.uint64)
        # The kernel gives a draw to the first class in it, so the fallback goes first.
        order = np.argsort(data.classes != self.fallback_, kind="stable")
        data = replace(
            data, classes=data.classes[order], codes=order.argsort()[data.codes], weights=self._weights(data)
        )
        self._tune(data, None if self.alpha == "auto" else float(self.alpha), ALPHAS, untested=PAPERS_ALPHA)

    def _weights(self, data: Training) -> NDArray:
        """Each sample's weight times that of its class."""
        if self.class_weight == "balanced":
            weights = data.weights / np.bincount(data.codes, data.weights).clip(1e-300)[data.codes]
        else:
            weights = data.weights * compute_sample_weight(self.class_weight, data.labels)
        check_array([weights], ensure_non_negative=True, input_name="class_weight or sample_weight")
        if len(weighted := np.unique(data.labels[weights > 0])) < 2:
            raise ValueError(f"Two classes must have weights above zero; got {listing(weighted) or 'none'}.")
        return weights

    def _search(self, data: Training, genes: NDArray, alpha: float) -> None:
        prices = alpha * self.pair_cost, alpha * self.gene_cost
        values = data.values.T if len(genes) == len(data.names) else data.values.T[genes]  # spares a copy
        problem = evolution.make_problem(values, data.codes, data.weights, *prices)
        rng, history = np.random.default_rng(self._seed), np.empty((self.max_generations + 1, 4))
        settings = float(self.crossover), float(self.mutation), min(self.patience, len(history))
        local_every = evolution.LOCAL_EVERY if self.local_search else None
        population = evolution.first_generation(problem, self.population, rng)
        for span in spans(len(history), CHILDREN_PER_CALL // self.population, "Evolving"):
            population, last = evolution.evolve(
                problem, population, history, span, *settings, local_every, rng
            )
            if last < span.stop:
                break
        rules, n_rules, fitness = population[population["fitness"].argmax()].item()
        higher, lower, votes, weight = rules[np.argsort(-rules[:n_rules, evolution.WEIGHT], kind="stable")].T
        self._keep_pairs(data, genes[higher], genes[lower], weight / weight.min(), votes)
        self.alpha_, self.fitness_ = alpha, fitness
        columns = ["best", "mean", "pairs", "genes"]
        self.history_ = pd.DataFrame(history[: last + 1], columns=columns).rename_axis("generation")
