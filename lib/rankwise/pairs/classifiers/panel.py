"""PairPanel: a score card of a few rules "A above B", with probabilities."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.utils.validation import check_is_fitted

from rankwise.checks import check_number, listing
from rankwise.kernels.pairs.panel.class_profiles import describe, score_table, scores
from rankwise.kernels.pairs.panel.platform_shift import move
from rankwise.kernels.pairs.panel.score_card import Cards, learn_cards
from rankwise.pairs.classifiers.base import PairClassifier, inner_folds
from rankwise.pairs.genes import CENTRED, Symbols, centred_by_gene, match_genes
from rankwise.pairs.inputs import aligned, numbers
from rankwise.pairs.ranks import best_genes, within_sample_ranks
from rankwise.pairs.rules.votes import ScoreCard
from rankwise.runs import progress
from rankwise.threads import one_blas_thread

MAX_PANEL_GENES, MAX_CLASSES, MAX_COHORTS = 40, 100, 1000
UNCHECKED_TRUST = 0.1  # the factor on the log odds when a class has too few people for inner folds


class PairPanel(ScoreCard, PairClassifier):
    """A score card: each rule that holds earns whole points, and a tie or a gap earns half of them.

    Two classes share one card, whose points count toward the second. With more, each class has a card, and
    the cards are fitted together. Classes count equally, so probabilities are for equally common classes.

    Settings, besides `candidates` and `missing`:
        max_genes: the most genes on a card. They are chosen two at a time.
        calibrate: temper the probabilities by inner cross-validation. It changes no predicted class, and
            without it a fit is quicker but far too sure of itself on a hard study.
        random_state: seeds the noisy copies on which the rules are chosen.

    After fit, `pairs_.weight` holds the points, and `cards_` has a row a card: a class's score is `slope`
    times (points earned - `threshold`). `notes_` says what was assumed.
    """

    many_classes = True

    def __init__(
        self,
        max_genes: int = 10,
        candidates: int | None = None,
        missing: str = "refuse",
        calibrate: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.max_genes = max_genes
        self.candidates = candidates
        self.missing = missing
        self.calibrate = calibrate
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, cohorts: Any = None, target: Any = None) -> Self:
        """Learn the cards. Inner folds keep `groups` (people) whole, and rules must hold within `cohorts`.

        `target` holds unlabelled samples from the platform on which the rules will be used.
        """
        values, codes, people = self._training_data(X, y, groups)
        cohorts = _numbered(X if isinstance(X, pd.DataFrame) else values, cohorts)
        self.notes_ = [CENTRED] if centred_by_gene(values) else []
        genes = np.arange(values.shape[1])
        if target is not None:
            genes, target = self._shared_with(target)
            values, target = values[:, genes], within_sample_ranks(target)
        everyone = np.ones(len(codes), bool)
        return self._learn_card(within_sample_ranks(values), genes, everyone, codes, people, cohorts, target)

    def fit_ranked(
        self, ranks: Any, y: Any, groups: Any = None, cohorts: Any = None, rows: Any = None
    ) -> Self:
        """As `fit`, on `within_sample_ranks(X)`. With the mask `rows`, it learns from those, unchecked."""
        values, codes, people = self._training_data(ranks, y, groups, checked=rows is not None)
        cohorts = _numbered(ranks if isinstance(ranks, pd.DataFrame) else values, cohorts)
        self.notes_ = []
        if rows is None:
            values, rows = self._as_ranks(values), np.ones(len(codes), bool)
        return self._learn_card(values, np.arange(values.shape[1]), rows, codes, people, cohorts, None)

    def _check_search(self, n_samples: int, n_candidates: int) -> None:
        check_number("max_genes", self.max_genes, 2, MAX_PANEL_GENES)
        if len(self.classes_) > MAX_CLASSES:
            raise ValueError(
                f"y has {len(self.classes_):,} classes and the limit is {MAX_CLASSES}. "
                "Check that y holds classes, not names or measurements."
            )

    def _shared_with(self, target: Any) -> tuple[NDArray[np.intp], NDArray]:
        """The training columns that the target measures too, and its values of them."""
        if isinstance(target, pd.Series):
            target = target.to_frame().T
        try:
            values = numbers(target, gaps_allowed=True)
        except ValueError as error:
            raise ValueError(f"The target cannot be used: {error}".replace(": X ", ": it ")) from None
        if isinstance(target, pd.DataFrame) and self._columns is not None:
            matched, notes = match_genes(self._columns.tolist(), pd.DataFrame(values, columns=target.columns))
            values = matched.to_numpy()
            self.notes_ += notes
        elif values.shape[1] != self.n_features_in_:
            raise ValueError(
                f"The target has {values.shape[1]:,} genes (columns) and X has {self.n_features_in_:,}. "
                "To match genes by name, pass both as DataFrames."
            )
        # A sample's least value is often a count of 0, and a gene that is never above it could only tie.
        detected = values > np.fmin.reduce(values, axis=1, keepdims=True)
        samples = detected.any(axis=1)
        genes = np.flatnonzero(
            detected.any(axis=0) & (2 * np.isfinite(values[samples]).sum(axis=0) >= samples.sum())
        )
        if len(genes) < 2:
            raise ValueError(
                f"The target measures {len(genes)} of the genes of X, such as {listing(self._names([0]))}, "
                "and a rule needs two. It must be samples by genes, with the same kind of gene names as X."
            )
        values = values[np.ix_(samples, genes)]
        self.notes_.append(
            f"The card is made for the platform of {len(values):,} unlabelled target samples. "
            f"They measure {len(genes):,} of the {self.n_features_in_:,} genes."
        )
        if centred_by_gene(values):
            self.notes_.append(f"In the target: {CENTRED}")
        return genes, values

    @one_blas_thread()
    def _learn_card(
        self,
        ranks: NDArray,
        genes: NDArray,
        rows: NDArray,
        codes: NDArray,
        people: NDArray,
        cohorts: NDArray,
        target: NDArray | None,
    ) -> Self:
        """Learn from the masked `rows` of `ranks`, whose columns are the training columns `genes`."""
        rng = np.random.default_rng(self.random_state)
        cards = self._cards(ranks, rows, codes, cohorts, rng, target)
        trust = self._trust(ranks, rows, codes, people, cohorts, rng) if self.calibrate else 1.0
        owners = np.arange(len(self.classes_))[-len(cards.points) :]
        card, rule = np.nonzero(cards.points)
        order = np.lexsort((-cards.points[card, rule], card))
        card, rule = card[order], rule[order]
        self._keep_pairs(
            genes[cards.higher[card, rule]],
            genes[cards.lower[card, rule]],
            cards.points[card, rule],
            owners[card],
        )
        self.cards_ = pd.DataFrame(
            {"threshold": cards.threshold, "slope": trust * cards.slope},
            pd.Index(self.classes_[owners], name="class"),
        )
        return self

    def _cards(
        self,
        ranks: NDArray,
        rows: NDArray,
        codes: NDArray,
        cohorts: NDArray,
        rng: np.random.Generator,
        target: NDArray | None = None,
    ) -> Cards:
        """The three steps of the method, each a file of `kernels`."""
        genes = np.arange(ranks.shape[1])
        if self.candidates or self.missing == "abstain":
            genes = best_genes(ranks, codes, self.candidates, rows.astype(float))
        # The highest genes are the best measured, but platforms saturate there, each in its own way.
        one_platform = target is None and np.ptp(cohorts[rows]) == 0
        table = score_table(ranks.shape[1], stretch_top=one_platform and len(self.classes_) == 2)
        profiles = describe(ranks, table, np.flatnonzero(rows), codes[rows], cohorts[rows], genes)
        if target is not None:
            profiles = move(profiles, scores(target[:, profiles.genes], table), rng)
        return learn_cards(profiles, self.max_genes, rng)

    def _trust(
        self,
        ranks: NDArray,
        rows: NDArray,
        codes: NDArray,
        people: NDArray,
        cohorts: NDArray,
        rng: np.random.Generator,
    ) -> float:
        """The factor on the scores that best fits people whom the rules have not seen."""
        samples, own = np.flatnonzero(rows), codes[rows]
        folds = inner_folds(own, 3, people[rows])
        if not folds:
            self.notes_.append(
                "A class has too few people to check the probabilities, so they are kept modest."
            )
            return UNCHECKED_TRUST
        held_out = np.zeros((len(samples), len(self.classes_)))
        for test in progress(folds, "Trying the rules"):
            training = rows.copy()
            training[samples[test]] = False
            cards = self._cards(ranks, training, codes, cohorts, rng)
            held_out[test, -len(cards.points) :] = cards.scores(ranks[samples[test]]).T
        # Platt's targets: a class of n people can vouch for no more than (n + 1) / (n + 2).
        n_people = np.array([len(set(people[rows & (codes == code)])) for code in range(len(self.classes_))])
        doubt = 1 / (n_people[own, None] + 2)
        wanted = np.where(own[:, None] == np.arange(len(n_people)), 1 - doubt, doubt / (len(n_people) - 1))
        wanted /= np.bincount(own)[own, None]

        def loss(trust: float) -> float:
            return -np.sum(wanted * log_softmax(trust * held_out, axis=1))

        return float(minimize_scalar(loss, bounds=(0.01, 2), options={"xatol": 1e-3}).x)

    def score_card(self, symbols: Symbols = None) -> pd.DataFrame:
        """A row a rule, with all that is needed to apply it.

        The columns are the `rule` in words, its `points`, the class `toward` which they count, its genes
        `higher` and `lower`, its card's `threshold` and `slope`, and of two classes the other, `against`.
        """
        check_is_fitted(self, "pairs_")
        rules, cards = self.pairs_, self.cards_.loc[self.pairs_["votes"]]
        sides = zip(rules["higher"], rules["lower"], strict=True)
        words = [f"{self._label(high, symbols)} above {self._label(low, symbols)}" for high, low in sides]
        return pd.DataFrame(
            {
                "rule": words,
                "points": rules["weight"].astype(int),
                "toward": rules["votes"],
                "higher": rules["higher"],
                "lower": rules["lower"],
                "threshold": cards["threshold"].to_numpy(),
                "slope": cards["slope"].to_numpy(),
                "against": self.classes_[0] if len(self.cards_) == 1 else "",
            }
        )

    def rules(self, symbols: Symbols = None) -> list[str]:
        """The rules in words, a sentence each."""
        card = self.score_card(symbols)[["rule", "points", "toward"]].itertuples(index=False)
        return [f"{rule}: {points} point{'s' * (points > 1)} toward {to}." for rule, points, to in card]

    def decision(self) -> str:
        """How points become a class, in words."""
        check_is_fitted(self, "cards_")
        if len(self.cards_) == 1:
            return (
                f"More than {self.cards_['threshold'].iloc[0]:.2f} of the {self.pairs_['weight'].sum():.0f} "
                f"points means {self.classes_[1]}; fewer means {self.classes_[0]}."
            )
        terms = (
            f"{name}: {slope:.3g} × (points − {cut:.2f})" for name, cut, slope in self.cards_.itertuples()
        )
        return f"The class with the highest score wins. {'; '.join(terms)}."


def _numbered(X: Any, cohorts: Any) -> NDArray[np.intp]:
    if cohorts is None:
        return np.zeros(len(X), np.intp)
    codes, names = pd.factorize(aligned(X, cohorts, "cohorts"))
    if len(names) > MAX_COHORTS:
        raise ValueError(
            f"There are {len(names):,} cohorts and the limit is {MAX_COHORTS:,}. Pass people as groups."
        )
    return codes
