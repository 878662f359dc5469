"""PairPanel: a score card of a few rules "A above B", with probabilities."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.utils.validation import check_is_fitted

from rankwise.checks import check_number
from rankwise.pairs.base import PairClassifier, inner_folds
from rankwise.pairs.copies import Card, learn_card
from rankwise.pairs.genes import CENTRED, Symbols, centred_by_gene, gene_label, match_genes
from rankwise.pairs.ranks import best_genes, within_sample_ranks
from rankwise.pairs.votes import ScoreCard
from rankwise.runs import progress

MAX_PANEL_GENES, MAX_CLASSES = 40, 100


class PairPanel(ScoreCard, PairClassifier):
    """A score card: each rule that holds earns whole points, and a tie or a gap earns half of them.

    Two classes share one card, whose points count toward the second. With more, each class has a card
    against the rest. Classes count equally, so probabilities are those for equally common classes.

    Settings, besides `candidates` and `missing`:
        max_genes: the most genes on a card. They are chosen two at a time.
        calibrate: temper the probabilities by inner cross-validation. It changes no predicted class, and
            without it a fit is quicker but far too sure of itself on a hard study.
        random_state: seeds the noisy copies on which the rules are chosen.

    After fit, `pairs_.weight` holds the points, and `cards_` has a row a card: a class's log odds are
    `slope` times (points earned - `threshold`).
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

    def _check_search(self, n_samples: int, n_candidates: int) -> None:
        check_number("max_genes", self.max_genes, 2, MAX_PANEL_GENES)
        if len(self.classes_) > MAX_CLASSES:
            raise ValueError(
                f"y has {len(self.classes_):,} classes and the limit is {MAX_CLASSES}. "
                "Check that y holds classes, not names or measurements."
            )

    def fit(self, X: Any, y: ArrayLike, groups: Any = None, cohorts: Any = None, target: Any = None) -> Self:
        """Learn a card."""
        values, codes, people = self._training_data(X, y, groups)
        self.notes_ = [CENTRED] if centred_by_gene(values) else []
        ranks = within_sample_ranks(values)
        if target is not None:
            ranks[:, match_genes(X.columns, target)[0].isna().all().to_numpy()] = np.nan
        self._learn(ranks, codes, people)
        return self

    def fit_ranked(self, ranks: Any, y: ArrayLike, groups: Any = None, cohorts: Any = None) -> Self:
        """As `fit`, on rows of `within_sample_ranks(X)`."""
        self.notes_ = []
        return super().fit_ranked(ranks, y, groups)

    def _learn(self, ranks: NDArray[np.float32], codes: NDArray[np.intp], people: NDArray) -> None:
        rng = np.random.default_rng(self.random_state)
        cards = self._cards(ranks, codes, np.ones(len(codes), bool), rng)
        trust = self._trust(ranks, codes, people, rng) if self.calibrate else 1.0
        votes = np.repeat(_card_codes(codes), [len(card.points) for card in cards])
        higher, lower, points = (np.concatenate([card[part] for card in cards]) for part in range(3))
        self._keep_pairs(higher, lower, points, votes)
        self.cards_ = pd.DataFrame(
            [(card.threshold, trust * card.slope) for card in cards],
            pd.Index(self.classes_[_card_codes(codes)], name="class"),
            ["threshold", "slope"],
        )

    def _cards(self, ranks: NDArray, codes: NDArray, used: NDArray, rng: np.random.Generator) -> list[Card]:
        genes = best_genes(ranks, codes, self.candidates, used.astype(float))
        cards = []
        for code in progress(_card_codes(codes), "Choosing rules"):
            rest, own = np.flatnonzero(used & (codes != code)), np.flatnonzero(used & (codes == code))
            cards.append(learn_card(ranks, rest, own, genes, self.max_genes, rng))
        return cards

    def held_out_log_odds(
        self, ranks: NDArray, codes: NDArray, folds: list[NDArray[np.bool_]], rng: np.random.Generator
    ) -> NDArray[np.float64]:
        """Samples by classes, from cards that were learnt without the sample's fold. Nothing is checked."""
        held_out = np.empty((len(codes), len(_card_codes(codes))))
        for test in progress(folds, "Trying the rules"):
            cards, unseen = self._cards(ranks, codes, ~test, rng), ranks[test]
            held_out[test] = np.column_stack([card.log_odds(unseen) for card in cards])
        return _by_class(held_out)

    def _trust(self, ranks: NDArray, codes: NDArray, people: NDArray, rng: np.random.Generator) -> float:
        """The factor on the log odds that best fits samples which the rules have not seen."""
        folds, sizes = inner_folds(codes, 3, people), np.bincount(codes)
        if not folds:
            return 0.1  # a class of one sample cannot be checked
        held_out = self.held_out_log_odds(ranks, codes, folds, rng)
        # Platt's targets: a class of n samples can vouch for no more than (n + 1) / (n + 2).
        doubt = 1 / (sizes[codes, None] + 2)
        target = np.where(codes[:, None] == np.arange(len(sizes)), 1 - doubt, doubt / (len(sizes) - 1))
        target /= sizes[codes, None]

        def loss(trust: float) -> float:
            return -np.sum(target * log_softmax(trust * held_out, axis=1))

        return float(minimize_scalar(loss, bounds=(0.01, 2), options={"xatol": 1e-3}).x)

    def score_card(self, symbols: Symbols = None) -> pd.DataFrame:
        """A row a rule, with all that is needed to apply it.

        The columns are the `rule` in words, its `points`, the class `toward` which they count, its genes
        `higher` and `lower`, its card's `threshold` and `slope`, and of two classes the other, `against`.
        """
        check_is_fitted(self, "pairs_")
        if symbols is None:
            symbols = getattr(self, "symbols_", None)
        rules, cards = self.pairs_, self.cards_.loc[self.pairs_["votes"]]
        sides = zip(rules["higher"], rules["lower"], strict=True)
        words = [f"{gene_label(high, symbols)} above {gene_label(low, symbols)}" for high, low in sides]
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


def _card_codes(codes: NDArray) -> list[int]:
    """The classes that have a card."""
    return [1] if codes.max() == 1 else list(range(codes.max() + 1))


def _by_class(log_odds: NDArray) -> NDArray:
    """A column a class. With one card, the first class is the level from which the second is measured."""
    return np.column_stack([np.zeros(len(log_odds)), log_odds]) if log_odds.shape[1] == 1 else log_odds
