"""EvoTSP: weighted pair rules found by evolution."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight

from rankwise.checks import check_number, listing
from rankwise.pairs import evolution
from rankwise.pairs.base import PairClassifier, inner_folds
from rankwise.pairs.evolution import COUNT, MAX_CLASSES, MAX_RULES, Problem
from rankwise.pairs.ranks import best_genes, spans, within_sample_ranks
from rankwise.runs import progress

ALPHAS = (0.02, 0.005, 0.00125)  # what "auto" tries; the first of equals wins
MAX_POPULATION, MAX_GENERATIONS = 10_000, 1_000_000


class EvoTSP(PairClassifier):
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
        alpha: float | str = 0.005,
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
        groups: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn rules from expression values and their classes, which are matched by position."""
        values, codes, people = self._training_data(X, y, groups)
        # Only the filter needs ranks; a rule compares the values themselves.
        self._learn(
            values if self.candidates is None else within_sample_ranks(values), codes, people, sample_weight
        )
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
        if len(self.classes_) > MAX_CLASSES:
            raise ValueError(f"y has {len(self.classes_)} classes; the limit is {MAX_CLASSES}. Merge some.")

    def _learn(
        self, ranks: NDArray, codes: NDArray, people: NDArray, sample_weight: ArrayLike | None = None
    ) -> None:
        weights = self._weights(codes, sample_weight)
        seed = check_random_state(self.random_state).randint(2**63, dtype=np.uint64)
        training = Training(ranks, codes, self.classes_ == self.fallback_, self.candidates, seed)
        self.alpha_ = (
            self._best_alpha(training, weights, people) if self.alpha == "auto" else float(self.alpha)
        )
        best, history = self._evolve(training.problem(weights, *self._prices(self.alpha_)))
        rules = best[: best[COUNT]]
        higher, lower, votes, weight = rules[np.argsort(-rules[:, evolution.WEIGHT], kind="stable")].T
        self._keep_pairs(higher, lower, weight / weight.min(), votes)
        self.history_ = pd.DataFrame(history, columns=["best", "mean", "pairs", "genes"])
        self.history_.index.name = "generation"
        self.fitness_ = float(history[-1, 0])

    def _prices(self, alpha: float) -> tuple[float, float]:
        return alpha * self.pair_cost, alpha * self.gene_cost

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
        if len(weighted := self.classes_[np.bincount(codes, weights) > 0]) < 2:
            raise ValueError(f"Two classes must have weights above zero; got {listing(weighted) or 'none'}.")
        return weights

    def _best_alpha(self, training: "Training", weights: NDArray, people: NDArray) -> float:
        """The one of ALPHAS with the best weighted accuracy in inner folds; the paper's if there are none."""
        right, counted = np.zeros(len(ALPHAS)), np.flatnonzero(weights)
        for held in progress(inner_folds(training.codes[counted], groups=people[counted]), "Choosing alpha"):
            kept = weights.copy()
            kept[counted[held]] = 0
            problem = training.problem(kept, 0.0, 0.0)
            held_out = problem._replace(weights=training.arranged(weights - kept))
            for at, alpha in enumerate(ALPHAS):
                pair_price, gene_price = self._prices(alpha)
                best, _ = self._evolve(problem._replace(pair_price=pair_price, gene_price=gene_price))
                right[at] += evolution.accuracy(held_out, best) * problem.class_ends[-1]
        return ALPHAS[right.round(9).argmax()] if right.any() else 0.005

    def _evolve(self, problem: Problem) -> tuple[NDArray, NDArray]:
        """The best individual, and the history."""
        populations = np.zeros((2, self.population, MAX_RULES + 1, 4), np.int32)
        scores, history = np.empty((2, self.population)), np.empty((self.max_generations + 1, 4))
        problem = problem._replace(random=problem.random.copy())  # Every run starts from the seed.
        evolution.populate(problem, populations[0], scores[0])
        patience = int(min(self.patience, len(history)))
        settings = (patience, float(self.crossover), float(self.mutation), 100 if self.local_search else None)
        work = max(self.population, 100) * problem.tally.size * (20 if self.local_search else 1)
        for span in spans(len(history), 200_000_000 // work, "Evolving"):
            last, stalled = evolution.evolve(
                problem, populations, scores, history, span.start, span.stop, *settings
            )
            if stalled:
                break
        return populations[1 - last % 2, 0], history[: last + 1]


class Training:
    """Training data in the layout of the kernels, from which problems with any weights can be posed."""

    def __init__(
        self, values: NDArray, codes: NDArray, is_fallback: NDArray, candidates: int | None, seed: Any
    ):
        self.values, self.codes, self.candidates, self.seed = values, codes, candidates, seed
        self.priority = np.where(is_fallback, len(is_fallback), np.arange(len(is_fallback))[::-1])
        self.priority = np.argsort(np.argsort(self.priority)).astype(np.int32)
        # An order that follows from the samples, so that shuffling them changes nothing.
        self.order = np.lexsort((*np.argsort(values[:, :32], axis=1, kind="stable").T, codes))
        self.by_gene = np.zeros((values.shape[1] + 2, len(self.arranged(codes))), values.dtype)
        for start in range(0, values.shape[1], 512):
            block = values[:, start : start + 512][self.order].T
            self.by_gene[start : start + len(block), : len(codes)] = block
        self.by_gene[-2:] = [[-np.inf], [np.inf]]
        self.has_gaps = bool(np.isnan(values.min()))

    def arranged(self, by_sample: NDArray) -> NDArray:
        """In the kernels' order of samples, padded with zeros to whole vectors."""
        return np.pad(by_sample[self.order], (0, -len(by_sample) % 32))

    def problem(self, weights: NDArray, pair_price: float, gene_price: float) -> Problem:
        genes = best_genes(self.values, self.codes, self.candidates, weights)
        codes, weights = self.arranged(self.codes).astype(np.int32), self.arranged(weights)
        cumulative = np.append(0, weights.cumsum())
        class_ends = cumulative[np.append(0, np.bincount(self.codes).cumsum())]
        tally = np.tile(self.priority[codes], (len(self.priority) + 1, 1))
        return Problem(
            *(self.by_gene, genes, codes, weights, cumulative[1 : len(self.codes) + 1], class_ends),
            *(self.priority, self.has_gaps, float(pair_price), float(gene_price)),
            *(np.array([self.seed], np.uint64), tally, np.zeros((2, len(codes)))),
        )
