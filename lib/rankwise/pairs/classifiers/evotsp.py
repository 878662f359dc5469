"""EvoTSP: weighted pair rules found by evolution."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight

from rankwise.checks import check_number, listing
from rankwise.kernels.pairs import evotsp as evolution
from rankwise.pairs.classifiers.base import PairClassifier, TiesAbstain, inner_folds
from rankwise.pairs.inputs import aligned
from rankwise.pairs.ranks import best_genes, spans, within_sample_ranks
from rankwise.runs import progress

PAPERS_ALPHA = 0.005
ALPHAS = (0.02, PAPERS_ALPHA, 0.00125)  # what "auto" tries; the first of equals wins
MAX_POPULATION, MAX_GENERATIONS = 10_000, 1_000_000
CHILDREN_A_CALL = 5_000


class EvoTSP(TiesAbstain, PairClassifier):
    """Evolutionary top-scoring pairs (Czajkowski and Kretowski 2014). The defaults are the paper's.

    Fitness is training accuracy - alpha * (pair_cost * pairs + gene_cost * distinct genes). The search stops
    after `patience` generations without a gain, or at `max_generations`. `crossover` and `mutation` are each
    individual's chances of them. `fitness_` is the result and `history_` has a row a generation.

    Beyond the paper: any number of classes; `class_weight` ("balanced" or a dict) and sample weights, which
    weigh the accuracy; `local_search`, which tunes single genes of one child in a hundred; and
    alpha="auto", chosen by inner cross-validation and kept in `alpha_`.
    `RuleClassifier` explains `candidates` and `missing`.
    """

    many_classes = True

    def __init__(
        self,
        alpha: float | str = PAPERS_ALPHA,
        population: int = 100,
        patience: int = 1000,
        max_generations: int = 10_000,
        crossover: float = 0.5,
        mutation: float = 0.5,
        pair_cost: float = 2,
        gene_cost: float = 1,
        local_search: bool = False,
        class_weight: dict | str | None = None,
        candidates: int | None = None,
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

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """As `RuleClassifier.fit`, with a weight for each sample if they should not count equally."""
        values, codes, people = self._training_data(X, y, groups)
        if isinstance(sample_weight, pd.Series):
            sample_weight = aligned(X, sample_weight, "sample_weight")
        if self.candidates is not None:  # only the filter needs ranks; a rule compares the values themselves
            values = within_sample_ranks(values)
        self._learn(values, codes, people, sample_weight)
        return self

    def _check_search(self, n_samples: int, n_candidates: int) -> None:
        if self.alpha != "auto":
            check_number('alpha, unless "auto",', self.alpha, 0, 1, whole=False)
        check_number("population", self.population, 2, MAX_POPULATION)
        check_number("patience", self.patience, 1)
        check_number("max_generations", self.max_generations, 0, MAX_GENERATIONS)
        for name, high in (("crossover", 1), ("mutation", 1), ("pair_cost", np.inf), ("gene_cost", np.inf)):
            check_number(name, getattr(self, name), 0, high, whole=False)
        if self.local_search not in (True, False):
            raise ValueError(f"local_search must be True or False; got {self.local_search!r}.")

    def _learn(
        self, ranks: NDArray, codes: NDArray, people: NDArray, sample_weight: ArrayLike | None = None
    ) -> None:
        weights = self._weights(codes, sample_weight)
        seed = check_random_state(self.random_state).randint(2**63, dtype=np.uint64)
        # The kernel gives a draw to the first class in it, so the fallback goes first.
        by_priority = np.argsort(self.classes_ != self.fallback_, kind="stable")
        codes = np.argsort(by_priority)[codes]
        alpha = self._best_alpha(ranks, codes, people, weights, seed) if self.alpha == "auto" else self.alpha
        self.alpha_ = float(alpha)
        genes = best_genes(ranks, codes, self.candidates, weights)
        rules, history = self._evolve(evolution.pose(ranks, genes, codes, weights), self.alpha_, seed)
        higher, lower, votes, weight = rules[np.argsort(-rules[:, evolution.WEIGHT], kind="stable")].T
        self._keep_pairs(genes[higher], genes[lower], weight / weight.min(), by_priority[votes])
        self.history_ = pd.DataFrame(history, columns=["best", "mean", "pairs", "genes"])
        self.history_.index.name = "generation"
        self.fitness_ = float(history[-1, 0])

    def _weights(self, codes: NDArray, sample_weight: ArrayLike | None) -> NDArray[np.float64]:
        """Each sample's weight times its class's. Also gives draws to the class with most sample weight."""
        weights = np.ones(len(codes)) if sample_weight is None else np.asarray(sample_weight, float)
        if weights.shape != codes.shape or not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError(
                f"sample_weight must be {len(codes)} finite numbers, none negative, one a sample."
            )
        totals = np.bincount(codes, weights)
        self.fallback_ = self.classes_[totals.argmax()]
        if self.class_weight == "balanced":
            weights = weights / np.where(totals, totals, 1)[codes]
        elif isinstance(self.class_weight, dict):
            for label, weight in self.class_weight.items():
                check_number(f"class_weight[{label!r}]", weight, 0, whole=False)
            by_class = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
            weights = weights * by_class[codes]
        elif self.class_weight is not None:
            raise ValueError(f'class_weight must be None, "balanced" or a dict; got {self.class_weight!r}.')
        weighted = self.classes_[np.bincount(codes, weights) > 0]
        if len(weighted) < 2:
            raise ValueError(f"Two classes must have weights above zero; got {listing(weighted) or 'none'}.")
        return weights

    def _best_alpha(
        self, ranks: NDArray, codes: NDArray, people: NDArray, weights: NDArray, seed: Any
    ) -> float:
        """The one of ALPHAS with the best weighted accuracy in inner folds; the paper's if there are none."""
        right, counted = np.zeros(len(ALPHAS)), np.flatnonzero(weights)
        for held in progress(inner_folds(codes[counted], groups=people[counted]), "Choosing alpha"):
            kept = weights.copy()
            kept[counted[held]] = 0
            genes = best_genes(ranks, codes, self.candidates, kept)
            training, test = (evolution.pose(ranks, genes, codes, part) for part in (kept, weights - kept))
            for at, alpha in enumerate(ALPHAS):
                rules, _ = self._evolve(training, alpha, seed)
                right[at] += evolution.accuracy(test, rules) * (weights - kept).sum()
        return ALPHAS[right.round(9).argmax()] if right.any() else PAPERS_ALPHA

    def _evolve(self, problem: evolution.Problem, alpha: float, seed: Any) -> tuple[NDArray, NDArray]:
        """The best individual's rules, and the history."""
        problem = problem._replace(pair_price=alpha * self.pair_cost, gene_price=alpha * self.gene_cost)
        rng, history = np.random.default_rng(seed), np.empty((self.max_generations + 1, 4))
        patience = int(min(self.patience, len(history)))
        settings = evolution.Settings(float(self.crossover), float(self.mutation), patience)
        local_every = evolution.LOCAL_EVERY if self.local_search else None
        population = evolution.first_generation(problem, self.population, rng)
        for span in spans(len(history), CHILDREN_A_CALL // self.population, "Evolving"):
            population, last = evolution.evolve(
                problem, population, history, span, settings, local_every, rng
            )
            if last < span.stop:
                break
        best = population.fitness.argmax()
        return population.rules[best, : population.n_rules[best]], history[: last + 1]
