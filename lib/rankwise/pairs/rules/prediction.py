"""Rules applied to new samples, which may lack genes or come from another platform."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.checks import casefold, listing
from rankwise.pairs.genes import CENTRED, Symbols, centred_by_gene, find_genes, gene_label, match_genes
from rankwise.pairs.rules.performance import NO_CALL, performance
from rankwise.pairs.rules.profile import CLEAR_ORDER, UNLIKE
from rankwise.pairs.rules.saved import read_rules
from rankwise.pairs.rules.votes import Outcomes, Rules, ScoreCard

RETRAIN = "train the rules again with some of these samples as the `target`, which needs no classes"


@dataclass(frozen=True)
class Prediction:
    """The calls for some samples.

    Attributes
    ----------
    table : DataFrame
        One row per sample, with the columns that docs/saved-rules.md lists.
    confidence : DataFrame
        Each sample's probability of each class, or its lead in votes. It is NaN where there is no call.
    seen : Series
        "training" or "target" for a sample that the rules have seen, "" if not, and "?" if that is unclear.
    absent : list
        The rules' genes for which no sample has a value.
    notes, warnings : list of str
        What was assumed, and what casts doubt on the calls.
    """

    table: pd.DataFrame
    confidence: pd.DataFrame
    seen: pd.Series
    absent: list
    notes: list[str]
    warnings: list[str]

    def performance(
        self, classes: pd.Series, groups: pd.Series | None = None, **settings: Any
    ) -> pd.DataFrame:
        """Validate the calls of the `test_samples`. `settings` are positive, prevalence and seed."""
        classes = pd.Series(classes, getattr(classes, "axes", self.table.axes)[0])
        truth = self.test_samples(classes)
        people = None if groups is None else pd.Series(groups, classes.index)[truth.index]
        predicted, confidence = self.table["predicted"].loc[truth.index], self.confidence.loc[truth.index]
        return performance(truth, predicted, confidence, people, **settings)

    def test_samples(self, classes: pd.Series) -> pd.Series:
        """The classes, spelt as the rules spell them, of the samples that can test the rules.

        Training samples never can. Target samples, whose classes the rules did not see, count only if
        there are no others.
        """
        if len(strangers := classes.index.difference(self.table.index)):
            raise ValueError(f"The classes name samples that were not predicted: {listing(strangers)}.")
        names = self.confidence.columns
        spelling = {casefold(name): name for name in names} | {name: name for name in names}
        truth = classes.map(lambda name: spelling.get(name, spelling.get(casefold(name)))).dropna()
        if truth.empty:
            raise ValueError(
                f"The calls cannot be checked. The rules tell {listing(names)} apart, but the samples have "
                f"the classes {listing(classes.unique())}."
            )
        seen = self.seen.loc[truth.index]
        if seen.eq("training").all():
            raise ValueError("The rules were learnt from these samples, so they are no test of the rules.")
        unseen = truth[seen.isin(["", "?"])]
        return unseen if len(unseen) else truth[seen == "target"]


def predict_samples(rules: Any, X: pd.DataFrame | pd.Series, symbols: Symbols = None) -> Prediction:
    """Classify new samples, and give no call where the rules cannot be trusted.

    Unlike a classifier's `predict`, this finds genes by symbol, allows some to be absent, and checks that
    the samples resemble the training samples. docs/saved-rules.md says when there is no call.

    Parameters
    ----------
    rules : str, Path or classifier
        A file that `load_rules` can read, or a fitted classifier.
    X : DataFrame, Series or array
        A table either way round, or one sample. An array needs the training columns in their order.
        A higher value must mean more of a gene, so read Ct values with `read_samples(..., unit="ct")`.
    symbols : dict or Series, optional
        The gene symbols, or other names, of X's probes.

    Returns
    -------
    Prediction
        Its `table` has the calls, `absent` the genes that no sample has, `notes` what was assumed, and
        `warnings` what casts doubt on the calls. Its method `performance(classes, groups=None,
        positive=None, prevalence=None)` validates the calls, without the samples that the rules have seen.

    Examples
    --------
    >>> from rankwise.pairs import TSP
    >>> X = pd.DataFrame({"a": [1, 1, 3, 3], "b": [2, 2, 2, 2]})
    >>> model = TSP().fit(X, ["well", "well", "ill", "ill"])
    >>> predict_samples(model, pd.DataFrame({"A": [9, None], "B": [5, 5]})).table["predicted"].tolist()
    ['ill', 'no call']
    """
    rules = read_rules(rules) if isinstance(rules, str | os.PathLike) else rules
    if not hasattr(rules, "genes_"):
        raise ValueError(f"The rules must be a file or a fitted classifier, not {rules!r}.")
    X, profile = _samples_as_rows(rules, X, symbols).rename_axis(index="sample"), rules.profile_
    values, notes = match_genes(rules.genes_, X, rules.symbols_, symbols)
    if "ratio" in rules.comparisons() and values.lt(0).any(axis=None):
        raise ValueError("Rules on ratios need amounts, so they cannot take Ct values or negative values.")
    reference = match_genes(profile.genes, X, profile.symbol_of | rules.symbols_, symbols)[0]
    # A 0 is padding in a gene that training always detected, if all samples have it or the gene was too high.
    zero = values == 0
    believable = np.where(zero.all(), 0, profile.undetected_share(reference)[:, None])
    values = values.mask(zero & (profile.lowest > believable))
    outcomes = _outcomes(rules, values.to_numpy(), X.to_numpy(float))
    calls = rules.judge(outcomes)
    refused, warnings = _check_resemblance(rules, reference, X)
    called, seen = calls.called & ~refused, pd.Series(profile.seen(reference), X.index)

    confidence = pd.DataFrame(calls.confidence, X.index, rules.classes_)
    confidence.loc[~called] = np.nan
    table = pd.DataFrame({"predicted": np.where(called, calls.predicted.astype(object), NO_CALL)}, X.index)
    if isinstance(rules, ScoreCard):
        table[[f"P({name})" for name in rules.classes_]] = confidence.to_numpy()
        table[[f"points({name})" for name in rules.cards_.index]] = rules.earned(outcomes)
    table["evidence"], table["gaps"] = calls.evidence, values.isna().sum(axis=1)
    if not called.all():
        reasons = ["", "unlike the training samples", "too few rules could vote"]
        table["reason"] = np.select([called, refused, calls.evidence < 1], reasons, "a drawn vote")

    absent = values.columns[values.isna().all()].tolist()
    if absent:
        names = listing([gene_label(gene, rules.symbols_) for gene in absent], 50)
        notes.append(f"These genes are absent, or 0 in every sample, so their rules abstain: {names}.")
    if not calls.called.all():
        remedy = f" To get calls, {RETRAIN}. They will then use only genes that these samples have."
        undecided = listing(X.index[~calls.called])
        warnings.append(
            f"Too few rules could vote, or their votes were drawn. There is no call for {undecided}."
        )
        warnings[-1] += remedy if absent else ""
    return Prediction(table, confidence, seen, absent, notes, warnings)


def _samples_as_rows(rules: Any, X: Any, symbols: Symbols) -> pd.DataFrame:
    table = X.to_frame().T if isinstance(X, pd.Series) else pd.DataFrame(X)
    if rules._columns is None or not isinstance(X, pd.DataFrame | pd.Series):
        if table.shape[1] != rules.n_features_in_:
            raise ValueError(
                f"Without names, genes are found by position, so the samples need the "
                f"{rules.n_features_in_:,} columns of the training data, not {table.shape[1]:,}."
            )
        return table.iloc[:, rules._positions].set_axis(rules.genes_, axis=1)
    down, across = (
        sum(map(bool, find_genes(rules.genes_, names, rules.symbols_, symbols))) for names in table.axes
    )
    if not across and not down:
        wanted = listing(gene_label(gene, rules.symbols_) for gene in rules.genes_)
        raise ValueError(
            f"The samples have none of the rules' genes, {wanted}. Theirs have names such as "
            f"{listing(table.columns, 2)}. If the probes differ, both sides need gene symbols. If the genes "
            f"differ, {RETRAIN}."
        )
    return table.T if down > across else table


def _outcomes(rules: Rules, values: NDArray, every_gene: NDArray) -> Outcomes:
    """The rules' outcomes, without the ties that say nothing about the order of two genes."""
    higher, lower = rules.sides(values)
    undetected = (higher == 0) | (higher == np.fmin.reduce(every_gene, axis=1)[:, None])
    # Two probes of one gene become a single value on a platform that has neither.
    pairs = rules.comparisons()
    one_gene = (pairs["higher"].map(rules.symbols_) == pairs["lower"].map(rules.symbols_)).to_numpy()
    return np.where((higher == lower) & (undetected | one_gene), 0, rules.compare(values))


def _check_resemblance(rules: Rules, reference: pd.DataFrame, X: pd.DataFrame) -> tuple[NDArray, list[str]]:
    """Which samples must get no call, and any warning. `reference` has the profile's genes."""
    profile = rules.profile_
    resemblance, refused = profile.resemblance(reference)
    # Where the test cannot run, centred genes can still be noticed. They are wrong if training had none.
    if resemblance.isna().all() and centred_by_gene(X):
        return np.full(len(X), profile.correlation >= 2 * CLEAR_ORDER), [CENTRED]
    found = resemblance[refused].median() if refused.any() else resemblance.median()
    measured = (
        f"The order of their genes has a correlation of {found:.2f} with the usual order in training, "
        f"where nearly all training samples have {profile.correlation:.2f} or more."
    )
    if refused.any():
        remedy = (
            "The order is reversed, as it is in Ct values. Set `unit` to say what the values are."
            if found < -2 * UNLIKE
            else "Check that the genes were not centred or scaled, and that each value is under its own name."
        )
        names = listing(X.index[refused])
        return refused, [
            f"These are unlike the training samples, and get no call: {names}. {measured} {remedy}"
        ]
    if found < profile.correlation - 0.15 and "target" not in profile.fingerprints:
        return refused, [
            f"The samples seem to come from another platform, which can shift the calls. {measured} For "
            f"better calls, {RETRAIN}."
        ]
    return refused, []
