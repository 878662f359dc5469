"""EvoTSP: weighted pair rules found by evolution."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array, check_random_state
from sklearn.utils.class_weight import compute_class_weight

from rankwise.checks import check_number, listing
from rankwise.kernels.pairs import evotsp as evolution
from rankwise.pairs.classifiers.base import Candidates, VoteClassifier
from rankwise.pairs.folds import inner_folds
from rankwise.pairs.inputs import Training, aligned
from rankwise.pairs.ranks import spans
from rankwise.pairs.rules.votes import Vote
from rankwise.runs import progress

PAPERS_ALPHA = 0.005
ALPHAS = (0.02, PAPERS_ALPHA, 0.00125)  # what "auto" tries; the first of equals wins
MAX_POPULATION, MAX_GENERATIONS = 10_000, 1_000_000  # the population and the history are kept in memory
CHILDREN_PER_CALL = 5_000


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

    many_classes = True
    needs_ranks = False  # only the filter needs them, since a rule can compare the values themselves

    def __init__(
        self,
        alpha: Any = PAPERS_ALPHA,
        population: int = 100,
        patience: int = 1000,
        max_generations: int = 10_000,
        crossover: float = 0.5,
        mutation: float = 0.5,
        pair_cost: float = 2,
        gene_cost: float = 1,
        local_search: bool = False,
        class_weight: dict | str | None = None,
        candidates: Candidates = None,
        missing: str = "refuse",
        random_state: Any = None,
    ):
        self.alpha = alpha
        self.population = population
        self.patience = patience
        self.max_generations = max_generations
        self.crossover = crossover
        self.mutation = mutation
        self.pair_cost = pair_cost
        self.gene_cost = gene_cost
        self.local_search = local_search
        self.class_weight = class_weight
        self.candidates = candidates
        self.missing = missing
        self.random_state = random_state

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
            weights = aligned(
                X if isinstance(X, pd.DataFrame) else data.values, sample_weight, "sample_weight"
            )
            data = replace(
                data,
                weights=check_array(
                    weights,
                    ensure_2d=False,
                    ensure_non_negative=True,
                    input_name="sample_weight",
                    dtype=float,
                ),
            )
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
        rules = pd.DataFrame(individual, columns=["higher", "lower", "votes", "weight"]).assign(
            otherwise=None
        )
        genes = {*rules["higher"], *rules["lower"]}
        if unknown := (genes - {*data.names}) | ({*rules["votes"]} - {*data.classes}):
            raise ValueError(f"The individual names genes or classes that the data lack: {listing(unknown)}.")
        vote.pairs_, vote.genes_, vote.classes_, vote.fallback_ = (
            rules,
            list(data.names),
            data.classes,
            data.largest_class,
        )
        calls = vote.judge(vote.compare(data.values))
        accuracy = np.average(
            (calls.predicted == data.labels) & (calls.evidence > 0), weights=self._weights(data)
        )
        alpha = self.alpha_ if self.alpha == "auto" else self.alpha
        return round(
            float(accuracy - alpha * (self.pair_cost * len(rules) + self.gene_cost * len(genes))), 12
        )

    def _check_search(self, data: Training, n_candidates: int) -> None:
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
        seed = check_random_state(self.random_state).randint(2**63, dtype=np.uint64)
        data, alpha = replace(data, weights=self._weights(data)), self.alpha
        if alpha == "auto":
            hits = np.zeros(len(ALPHAS))
            for held in progress(inner_folds(data), "Choosing alpha"):
                hits += [self._evolve(data.without(held), tried, seed)._hits(data, held) for tried in ALPHAS]
            alpha = ALPHAS[hits.round(9).argmax()] if hits.any() else PAPERS_ALPHA
        self._evolve(data, float(alpha), seed)

    def _weights(self, data: Training) -> NDArray:
        """Each sample's weight times that of its class."""
        totals, weights = np.bincount(data.codes, data.weights), data.weights
        if self.class_weight == "balanced":
            weights = weights / np.where(totals, totals, 1)[data.codes]
        else:
            by_class = compute_class_weight(self.class_weight, classes=data.classes, y=data.classes)
            for weight in by_class:
                check_number("class_weight", weight, 0, whole=False)
            weights = weights * by_class[data.codes]
        if len(weighted := np.unique(data.labels[weights > 0])) < 2:
            raise ValueError(f"Two classes must have weights above zero; got {listing(weighted) or 'none'}.")
        return weights

    def _evolve(self, data: Training, alpha: float, seed: Any) -> Self:
        """Run one search, and keep its best individual."""
        # The kernel gives a draw to the first class in it, so the fallback goes first.
        by_priority = np.argsort(self.classes_ != self.fallback_, kind="stable")
        codes = np.argsort(by_priority)[data.codes]
        (genes,) = replace(data, codes=codes).best_genes(self._count)
        prices = alpha * self.pair_cost, alpha * self.gene_cost
        problem = evolution.make_problem(data.values, genes, codes, data.weights, *prices)
        rng, history = np.random.default_rng(seed), np.empty((self.max_generations + 1, 4))
        settings = float(self.crossover), float(self.mutation), min(self.patience, len(history))
        local_every = evolution.LOCAL_EVERY if self.local_search else None
        population = evolution.first_generation(problem, self.population, rng)
        for span in spans(len(history), CHILDREN_PER_CALL // self.population, "Evolving"):
            population, last = evolution.evolve(
                problem, population, history, span, *settings, local_every, rng
            )
            if last < span.stop:
                break
        best = population.fitness.argmax()
        rules = population.rules[best, : population.n_rules[best]]
        higher, lower, votes, weight = rules[np.argsort(-rules[:, evolution.WEIGHT], kind="stable")].T
        self._keep_pairs(data, genes[higher], genes[lower], weight / weight.min(), by_priority[votes])
        self.alpha_, self.fitness_ = alpha, float(history[last, 0])
        columns = ["best", "mean", "pairs", "genes"]
        self.history_ = pd.DataFrame(history[: last + 1], columns=columns).rename_axis("generation")
        return self
