"""Rules applied to new samples, which may lack genes or come from another platform."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rankwise.checks import casefold, listing, repeats
from rankwise.pairs.genes import (
    CENTRED,
    Symbols,
    as_numbers,
    centred_by_gene,
    find_genes,
    gene_label,
    match_genes,
)
from rankwise.pairs.rules.performance import NO_CALL, performance
from rankwise.pairs.rules.profile import CLEAR_ORDER, Profile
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
        self, classes: ArrayLike, groups: ArrayLike | None = None, **settings: Any
    ) -> pd.DataFrame:
        """Validate the calls of the `test_samples`. `settings` are positive, prevalence and seed.

        A list of `groups` is in the order of the `classes`.
        """
        if repeated := repeats(self.seen.index):
            raise ValueError(
                f"Several samples are called {repeated}. Give each its own name to check the calls."
            )
        truth = self.test_samples(classes)
        tested, given = truth.index, classes if isinstance(classes, pd.Series) else self.seen
        people = None if groups is None else pd.Series(groups, given.index).loc[tested]
        return performance(
            truth, self.table.loc[tested, "predicted"], self.confidence.loc[tested], people, **settings
        )

    def test_samples(self, classes: ArrayLike) -> pd.Series:
        """The classes, spelt as the rules spell them, of the samples that can test the rules.

        A Series is matched to the samples by its index. Training samples never count. Target samples, whose
        classes the rules did not see, count only if there are no others.
        """
        if isinstance(classes, pd.Series):
            if strangers := listing(classes.index.difference(self.seen.index)):
                raise ValueError(f"The classes name samples that were not predicted: {strangers}.")
            classes = classes.astype(object)  # or else the gaps of a subset would turn the class 1 into 1.0
        given, names = pd.Series(classes, self.seen.index, object).dropna(), self.confidence.columns
        spelling = {casefold(name): name for name in names}
        truth = given.where(given.isin(names), given.map(casefold).map(spelling)).dropna()
        if truth.empty:
            raise ValueError(
                f"The calls cannot be checked. The rules tell {listing(names)} apart, but the samples have "
                f"the classes {listing(given.unique())}."
            )
        for roles in ["", "?"], ["target"]:
            if len(tested := truth[self.seen.isin(roles)]):
                return tested
        raise ValueError("The rules were learnt from these samples, so they are no test of the rules.")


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
    reference = match_genes(profile.genes, X, rules.symbols_, symbols)[0].to_numpy()
    # A 0 is padding in a gene that training always detected, if all samples have it or the gene was too high.
    zero = values == 0
    believable = np.where(zero.all(), 0, profile.undetected_share(reference)[:, None])
    values = values.mask(zero & (profile.lowest > believable))
    outcomes = _outcomes(rules, values.to_numpy(), X.to_numpy(float))
    predicted, confidence, evidence, decided = rules.judge(outcomes)
    unlike, warnings = _check_resemblance(profile, reference, X)
    called = decided & ~unlike

    confidence = pd.DataFrame(confidence, X.index, rules.classes_)
    confidence[~called] = np.nan
    table = pd.DataFrame({"predicted": np.where(called, predicted.astype(object), NO_CALL)}, X.index)
    if isinstance(rules, ScoreCard):
        table[confidence.columns.map("P({})".format)] = confidence
        table[rules.cards_.index.map("points({})".format)] = rules.earned(outcomes)
    table["evidence"], table["gaps"] = evidence, values.isna().sum(axis=1)
    if not called.all():
        reasons = ["", "unlike the training samples", "too few rules could vote"]
        table["reason"] = np.select([called, unlike, evidence < 1], reasons, "a drawn vote")

    absent, remedy = values.columns[values.isna().all()].tolist(), ""
    if absent:
        names = listing((gene_label(gene, rules.symbols_) for gene in absent), 50)
        notes.append(f"These genes are absent, or 0 in every sample, so their rules abstain: {names}.")
        remedy = f" To get calls, {RETRAIN}. They will then use only genes that these samples have."
    if undecided := listing(X.index[~decided]):
        warnings.append(
            f"Too few rules could vote, or their votes were drawn. There is no call for {undecided}.{remedy}"
        )
    return Prediction(table, confidence, pd.Series(profile.seen(reference), X.index), absent, notes, warnings)


def _samples_as_rows(rules: Any, X: Any, symbols: Symbols) -> pd.DataFrame:
    table = X.to_frame().T if isinstance(X, pd.Series) else pd.DataFrame(X)
    table = pd.DataFrame(as_numbers(table), *table.axes, copy=False)
    if rules._columns is None or not isinstance(X, pd.DataFrame | pd.Series):
        return pd.DataFrame(rules.by_position(table.to_numpy()), table.index, rules.genes_)
    down, across = (
        sum(map(bool, find_genes(rules.genes_, names, rules.symbols_, symbols))) for names in table.axes
    )
    if not across and not down:
        raise ValueError(
            f"The samples have none of the rules' genes, {listing(rules.genes_)}. Theirs have names such as "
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


def _check_resemblance(profile: Profile, reference: NDArray, X: pd.DataFrame) -> tuple[NDArray, list[str]]:
    """Which samples must get no call, and any warning. `reference` has the profile's genes."""
    resemblance, unlike = profile.resemblance(reference)
    # Where the test cannot run, centred genes can still be noticed. They are wrong if training had none.
    if resemblance.isna().all() and centred_by_gene(X):
        return np.full(len(X), profile.correlation >= 2 * CLEAR_ORDER), [CENTRED]
    found = (resemblance[unlike] if unlike.any() else resemblance).median()
    measured = (
        f"The order of their genes has a correlation of {found:.2f} with the usual order in training, "
        f"where nearly all training samples have {profile.correlation:.2f} or more."
    )
    warnings = []
    if unlike.any():
        warnings.append(
            f"These are unlike the training samples, and get no call: {listing(X.index[unlike])}. {measured} "
            "Check that the genes were not centred or scaled, and that each value is under its own name. Ct "
            "values give a correlation far below 0, and need their `unit`."
        )
    elif found < profile.correlation - 0.15 and "target" not in profile.fingerprints:
        warnings.append(
            f"The samples seem to come from another platform, which can shift the calls. {measured} For "
            f"better calls, {RETRAIN}."
        )
    return unlike, warnings
