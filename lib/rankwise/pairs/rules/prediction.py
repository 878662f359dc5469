"""Rules applied to new samples, which may lack genes or come from another platform."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.checks import casefold, find_name, listing
from rankwise.pairs.genes import (
    CENTRED,
    Symbols,
    centred_by_gene,
    find_genes,
    gene_label,
    match_genes,
    symbol_keys,
)
from rankwise.pairs.performance import NO_CALL, performance
from rankwise.pairs.rules.saved import read_rules
from rankwise.pairs.rules.votes import Outcomes, Rules, ScoreCard

LEAST_EVIDENCE = 0.5  # the share of the rules, by weight, that must vote
# A rule is constant if it has one outcome in 90 % of the samples. Fewer than ten samples cannot show that.
CONSTANT, MOST_CONSTANT_RULES, FEWEST_SAMPLES = 0.9, 0.5, 10


@dataclass(frozen=True)
class Prediction:
    """`table` has a row a sample, and `confidence` a column a class. `warnings` doubt the calls."""

    table: pd.DataFrame
    confidence: pd.DataFrame
    absent: list
    notes: list[str]
    warnings: list[str]

    def performance(
        self, classes: pd.Series, groups: pd.Series | None = None, **settings: Any
    ) -> pd.DataFrame:
        """External validation on the samples that `classes` names. See `performance` for the settings."""
        if not isinstance(classes, pd.Series):
            classes = pd.Series(classes, self.table.index)
        if len(strangers := classes.index.difference(self.table.index)):
            raise ValueError(f"The classes name samples that were not predicted: {listing(strangers)}.")
        truth = self.known_classes(classes)
        if groups is not None:
            groups = groups if isinstance(groups, pd.Series) else pd.Series(groups, classes.index)
            groups = groups.reindex(truth.index)
        predicted, confidence = self.table["predicted"].loc[truth.index], self.confidence.loc[truth.index]
        return performance(truth, predicted, confidence, groups, **settings)

    def known_classes(self, classes: pd.Series) -> pd.Series:
        """The classes in the rules' spelling, without the samples of any other class or of none."""
        names = self.confidence.columns
        spelling = {
            name: find_name(name, names, "class")
            for name in set(classes)
            if casefold(name) in map(casefold, names)
        }
        if not spelling:
            raise ValueError(
                f"The rules tell {listing(names)} apart, but the samples have the classes "
                f"{listing(classes.unique())}. Spell the classes as the rules do."
            )
        return classes[classes.isin(spelling)].map(spelling)


def predict_samples(rules: Any, X: pd.DataFrame | pd.Series, symbols: Symbols = None) -> Prediction:
    """Apply a rules file or a fitted classifier to a table, either way round, or to the Series of one sample.

    `symbols` maps X's probes to gene symbols. Each sample is judged on its own values alone.
    """
    rules = read_rules(rules) if isinstance(rules, str | os.PathLike) else rules
    if not hasattr(rules, "genes_"):
        raise ValueError(f"rules must be a rules file or a fitted classifier; got {rules!r}.")
    own_symbols = getattr(rules, "symbols_", {})
    X = _samples_as_rows(rules, X, symbols)
    values, notes = match_genes(rules.genes_, X, own_symbols, symbols)
    outcomes = _outcomes(rules, values.to_numpy(), X.to_numpy(float))
    support, evidence = rules.support(outcomes), rules.evidence(outcomes)

    drawn = (support == support.max(axis=1, keepdims=True)).sum(axis=1) > 1
    called = (evidence >= LEAST_EVIDENCE) & ~(drawn & (evidence < 1))
    samples = X.index.rename("sample")
    confidence = pd.DataFrame(rules.confidence(support), samples, rules.classes_)
    confidence.loc[~called] = np.nan
    table = pd.DataFrame(
        {"predicted": np.where(called, rules.winners(support).astype(object), NO_CALL)}, samples
    )
    if isinstance(rules, ScoreCard):
        table[[f"P({name})" for name in rules.classes_]] = confidence.to_numpy()
        table[[f"points({name})" for name in rules.cards_.index]] = rules.earned(outcomes)
    table["evidence"] = evidence
    table["gaps"] = values.isna().sum(axis=1).to_numpy()

    absent = values.columns[values.isna().all()].tolist()
    if absent:
        names = listing([gene_label(gene, own_symbols) for gene in absent], 50)
        notes.append(f"No sample has a value for {names}, so the rules that need them abstain.")
    if not called.all():
        notes.append(f"Too few rules could vote, so there is no call, for {listing(samples[~called])}.")
    warnings = _constant_rules(outcomes[called])
    if centred_by_gene(X):
        warnings.append(CENTRED)
    return Prediction(table, confidence, absent, notes, warnings)


def _samples_as_rows(rules: Any, X: Any, symbols: Symbols) -> pd.DataFrame:
    table = X.to_frame().T if isinstance(X, pd.Series) else pd.DataFrame(X)
    if rules._columns is None or not isinstance(X, pd.DataFrame | pd.Series):
        if table.shape[1] != rules.n_features_in_:
            raise ValueError(
                f"Without names, genes are found by position, so the samples need the "
                f"{rules.n_features_in_:,} columns of the training data; got {table.shape[1]:,}."
            )
        return table.iloc[:, rules._positions].set_axis(rules.genes_, axis=1)

    own_symbols = getattr(rules, "symbols_", {})
    across, down = (
        sum(map(bool, find_genes(rules.genes_, names, own_symbols, symbols)))
        for names in (table.columns, table.index)
    )
    if not across and not down:
        wanted = listing(gene_label(gene, own_symbols) for gene in rules.genes_)
        raise ValueError(
            f"The samples have none of the rules' genes, {wanted}; theirs are named like "
            f"{listing(table.columns, 2)}. To match other probes, both sides need gene symbols."
        )
    return table.T if down > across else table


def _outcomes(rules: Rules, values: NDArray, every_gene: NDArray) -> Outcomes:
    """The rules' outcomes, without the ties that say nothing of two genes' order."""
    higher, lower = rules.sides(values)
    undetected = (higher == 0) | (higher == np.fmin.reduce(every_gene, axis=1)[:, None])
    # Two probes of one gene become a single value on a platform that has neither.
    keys, pairs = symbol_keys(getattr(rules, "symbols_", {})), rules.comparisons()
    one_gene = (pairs["higher"].map(keys) == pairs["lower"].map(keys)).to_numpy()
    return np.where((higher == lower) & (undetected | one_gene), 0, rules.compare(values))


def _constant_rules(outcomes: Outcomes) -> list[str]:
    """A warning if most rules give nearly every sample the same answer."""
    if len(outcomes) < FEWEST_SAMPLES:
        return []
    holds, fails = (outcomes > 0).sum(axis=0), (outcomes < 0).sum(axis=0)
    constant = (np.maximum(holds, fails) >= CONSTANT * (holds + fails))[holds + fails > 0]
    if constant.mean() < MOST_CONSTANT_RULES:
        return []
    return [
        f"Warning: {constant.sum()} of {len(constant)} rules are nearly constant in these samples. Unless "
        "they are nearly all of one class, the platform has shifted the genes, and the calls cannot be "
        "trusted. Train again with these samples as the target."
    ]
