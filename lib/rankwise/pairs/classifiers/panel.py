"""PairPanel: a score card of a few rules "A above B", with probabilities."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.utils.validation import check_is_fitted

from rankwise.checks import check_number
from rankwise.kernels.pairs.panel.class_profiles import describe, score_table, scores
from rankwise.kernels.pairs.panel.platform_shift import move
from rankwise.kernels.pairs.panel.score_card import learn_cards
from rankwise.pairs.classifiers.base import Candidates, RuleClassifier
from rankwise.pairs.folds import inner_folds
from rankwise.pairs.genes import CENTRED, Symbols, centred_by_gene
from rankwise.pairs.inputs import Training
from rankwise.pairs.ranks import within_sample_ranks
from rankwise.pairs.rules.votes import ScoreCard
from rankwise.runs import progress
from rankwise.threads import one_blas_thread

MAX_PANEL_GENES, MAX_CLASSES = 40, 100  # the time of a fit grows steeply with each
UNCHECKED_TRUST = 0.1  # the factor on the log odds when a class has too few people for inner folds


@dataclass(repr=False, eq=False)
class PairPanel(ScoreCard, RuleClassifier, built_in=True):
    """A score card of a few rules "A above B", with probabilities. We recommend it for new work.

    A rule that holds earns 1 to 5 points, and a tie or a gap earns half of them. A class's score is
    slope × (points - threshold), and the probabilities are the softmax of the scores. Two classes share one
    card, whose points count toward the second, while the first scores 0. With more classes, each has a card,
    and the cards are fitted together. `RuleClassifier` explains what all classifiers share.

    Parameters
    ----------
    max_genes : int
        The most genes on a card, from 2 to 40. They are chosen two at a time. A single card has at most as
        many rules, and each of several cards has at most twice as many.
    candidates : int, list or None
        The number of genes to search, or a list of them. None searches all.
    missing : "refuse" or "abstain"
        Whether NaN is an error or a gap.
    calibrate : bool
        Whether three inner folds temper the slopes. This changes no predicted class. Without it, a fit is
        quicker, but far too sure of itself on a hard study.
    random_state : int or None
        The seed of the noisy copies on which the rules are chosen.

    Attributes
    ----------
    pairs_ : DataFrame
        The rules. Their `weight` is their points.
    cards_ : DataFrame
        Each card's `threshold` and `slope`.
    notes_ : list of str
        What was assumed about the target, centred genes, near copies, or a class with very few people.

    Methods
    -------
    fit(X, y, groups=None, cohorts=None, target=None)
        `groups` names each sample's person. The probabilities are only as sure as the number of people
        allows, and no predicted class changes. With `cohorts`, classes are compared within each cohort,
        whatever their shares there, and the rules are chosen to hold in all cohorts. `target` holds
        unlabelled samples from the platform on which the card will be used (see `RuleClassifier.fit`).
    score_card(symbols=None), rules(symbols=None), decision()
        The rules as a table, the rules in words, and how points become a class.
    points(X), predict_proba(X)
        Each sample's points on each card, and its probabilities if all classes were equally common.

    Notes
    -----
    A card is chosen in five steps, all inside `fit`.

    1. Ranks within a sample become quantile scores. Each gene's score is modelled as its cohort's level plus
       its class's effect. A moderated statistic keeps the genes that differ most in each pair of classes
       (160 genes for two classes). Their effects are shrunk, most of all in a small class.
    2. If there is a target, a mixture model guesses the classes of its samples. The levels and effects move
       to the target's, and its samples join the training samples.
    3. The samples are copied with Gaussian noise, 512 times per class (fewer above 12 classes). A shrunken
       linear discriminant labels the copies. Then each copy's genes are shifted at random, as another
       platform might shift them.
    4. Each card takes one pair of genes at a time: the pair that is best at what a ridge logistic model of
       all the cards still gets wrong.
    5. Every upper gene of a card is paired with every lower one. The first pairs and the strongest others
       stay, and their weights are rounded to points.

    Step 1 judges genes singly, so it misses a pair whose genes carry no signal alone. `TSP` finds those.

    A card that was made for a target is still fixed, and judges one sample at a time. About 20 target samples
    with every class among them do much better than one, and a target of one class does about as well as none.
    At most 500 are used. A target has no classes to check against, so probabilities may be too sure on its
    platform. If your test samples were also the target, say so when you report the accuracy.

    Examples
    --------
    >>> from rankwise import datasets
    >>> study = datasets.load_study("ALL")
    >>> panel = PairPanel(max_genes=4).fit(study.expression, study.classes)
    >>> len(panel.genes_), panel.predict_proba(study.expression).shape
    (4, (79, 2))
    """

    max_genes: int = 10
    candidates: Candidates = None
    missing: str = "refuse"
    calibrate: bool = True
    random_state: int | None = 0

    many_classes = True

    def _fit(self, X: Any, data: Training, target: Any) -> Self:
        if centred_by_gene(data.values):
            data.notes.append(CENTRED)
        return super()._fit(X, data, target)

    def _check_search(self, data: Training) -> None:
        check_number("max_genes", self.max_genes, 2, MAX_PANEL_GENES)
        if len(data.classes) > MAX_CLASSES:
            raise ValueError(f"There are over {MAX_CLASSES} classes. Are they names or measurements?")

    @one_blas_thread()
    def _learn(self, data: Training) -> None:
        rng = np.random.default_rng(self.random_state)
        self._learn_cards(data, rng)
        if self.calibrate:
            self.cards_["slope"] *= self._trust(replace(data, target=None), rng)

    def _learn_cards(self, data: Training, rng: np.random.Generator) -> Self:
        """The steps of the method, which are the files of `kernels.pairs.panel`."""
        rows, (genes,) = np.flatnonzero(data.rows), data.best_genes(self._count)
        cohorts = pd.factorize(data.cohorts)[0][rows]
        # The highest genes are the best measured, but platforms saturate there, each in its own way.
        one_platform = data.target is None and np.ptp(cohorts) == 0
        table = score_table(len(data.names), stretch_top=one_platform and len(self.classes_) == 2)
        profiles = describe(data.ranks, table, rows, data.codes[rows], cohorts, genes)
        if data.target is not None:
            profiles = move(profiles, scores(within_sample_ranks(data.target)[:, profiles.genes], table), rng)
        higher, lower, points, threshold, slope = learn_cards(profiles, self.max_genes, rng)

        owners = np.arange(len(self.classes_))[-len(points) :]
        card, place = np.nonzero(-np.sort(-points))  # each card's rules, from the most points down
        used = card, np.argsort(-points, kind="stable")[card, place]
        self._keep_pairs(data, higher[used], lower[used], points[used], owners[card])
        self.cards_ = pd.DataFrame(
            {"threshold": threshold, "slope": slope}, pd.Index(self.classes_[owners], name="class")
        )
        return self

    def _trust(self, data: Training, rng: np.random.Generator) -> float:
        """The factor on the scores that best fits people whom the rules have not seen."""
        if not (folds := inner_folds(data, 3)):
            self.notes_.append("A class has too few people to check the probabilities, so they stay modest.")
            return UNCHECKED_TRUST
        held_out = np.zeros((len(data.codes), len(self.classes_)))
        for held in progress(folds, "Trying the rules"):
            model = copy(self)._learn_cards(data.without(held), rng)
            held_out[held] = model.tally(model.compare(data.values[np.ix_(held, model._positions)]))[0]
        # Platt's targets: a class of n people can vouch for a probability of (n + 1) / (n + 2) at most.
        codes, people = data.codes[data.rows], data.people[data.rows]
        n_people = np.bincount(np.unique([codes, people], axis=1)[0])
        error = 1 / (n_people[codes, None] + 2)
        wanted = np.where(np.eye(len(n_people))[codes], 1 - error, error / (len(n_people) - 1))
        wanted /= np.bincount(codes)[codes, None]

        def loss(trust: float) -> float:
            return -np.sum(wanted * log_softmax(trust * held_out[data.rows], axis=1))

        return minimize_scalar(loss, bounds=(0.01, 2), options={"xatol": 1e-3}).x

    def score_card(self, symbols: Symbols = None) -> pd.DataFrame:
        """One row per rule, with all that is needed to apply it.

        The columns are the `rule` in words, its `points`, the class `toward` which they count, its genes
        `higher` and `lower`, its card's `threshold` and `slope`, and `against`, the other of two classes.
        """
        labels = self._labels(symbols)
        card = self.pairs_.rename(columns={"weight": "points", "votes": "toward"}).astype({"points": int})
        card["rule"] = card["higher"].map(labels) + " above " + card["lower"].map(labels)
        card = card[["rule", "points", "toward", "higher", "lower"]].join(self.cards_, on="toward")
        return card.assign(against=self.classes_[0] if len(self.cards_) == 1 else "")

    def rules(self, symbols: Symbols = None) -> list[str]:
        """One sentence for each rule."""
        return [
            f"{rule}: {points} {'point' if points == 1 else 'points'} toward {toward}."
            for rule, points, toward, *_ in self.score_card(symbols).to_numpy()
        ]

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
