"""What a classifier is given: expression values, and each sample's class, person and cohort."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri
from sklearn.metrics import euclidean_distances
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from rankwise.checks import listing, repeats
from rankwise.pairs.genes import CENTRED, as_numbers, centred_by_gene, match_genes
from rankwise.pairs.ranks import best_genes_by_fold, within_sample_ranks

MAX_SAMPLES = 20_000  # the gene filter and the search for near copies compare every two samples
NEAR, NEIGHBOUR, FEWEST_GENES, GENES_COMPARED = 1 / 6, 10, 13, 500  # see near_copies


@dataclass(frozen=True)
class Training:
    """A checked study. A fold is the same study with other `weights`, so no fold copies the values.

    A sample's ranks depend on no other sample, so sharing them between folds leaks nothing.
    """

    values: NDArray  # samples by genes
    samples: list  # their names, or their positions in an array
    names: pd.Index  # the same for the genes
    classes: NDArray  # in sorted order
    codes: NDArray  # each sample's place in `classes`
    people: NDArray  # the number of each sample's group, with near copies joined
    cohorts: NDArray
    weights: NDArray  # nothing is learnt from a sample of weight 0
    notes: list[str]
    ranks: Any = None  # within each sample; see `ranked`
    target: Any = None  # unlabelled samples by the same genes; see `for_target`

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any, cohorts: Any, gaps_allowed: bool) -> Self:
        values, (samples, names) = numbers(X, gaps_allowed, fewest_genes=2), axes(X)
        refuse_repeats(names)
        labels, size, notes = aligned(X, y, "y"), len(values), []
        if size > MAX_SAMPLES:
            raise ValueError(f"X has {size:,} samples (rows), and the limit is {MAX_SAMPLES:,}.")
        if len({isinstance(label, str) for label in labels}) > 1:
            raise ValueError(f"y mixes text and numbers: {listing(pd.unique(labels))}. Use y.astype(str).")
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"y has one class only, {listing(classes)}, and a classifier needs two.")
        people = np.arange(size) if groups is None else pd.factorize(aligned(X, groups, "groups"))[0]
        cohorts = np.zeros(size) if cohorts is None else aligned(X, cohorts, "cohorts")
        same_person, copies = people[:, None] == people, near_copies(values, codes)
        if n_copies := np.any(copies & ~same_person, axis=0).sum():
            n_people, people = connected_components(same_person | copies)
            notes.append(
                f"{n_copies:,} samples are near copies of others, as technical replicates are. "
                f"Copies stay in one fold, so the {size:,} samples count as {n_people:,} individuals."
            )
        return cls(
            values, list(samples), names.astype(object), classes, codes, people, cohorts, np.ones(size), notes
        )

    @property
    def rows(self) -> NDArray[np.bool_]:
        """Marks the samples to learn from."""
        return self.weights > 0

    @property
    def labels(self) -> NDArray:
        """Each sample's class."""
        return self.classes[self.codes]

    @property
    def largest_class(self) -> Any:
        return self.classes[np.bincount(self.codes, self.weights).argmax()]

    def without(self, held_out: NDArray[np.bool_]) -> Self:
        return replace(self, weights=self.weights * ~held_out)

    def ranked(self) -> Self:
        return replace(self, ranks=within_sample_ranks(self.values)) if self.ranks is None else self

    def with_genes(self, genes: Any) -> Self:
        """The study as if it had only the genes at these positions."""
        target = None if self.target is None else self.target[:, genes]
        return replace(self, values=self.values[:, genes], names=self.names[genes], ranks=None, target=target)

    def best_genes(self, count: int | None, folds: Any = ()) -> list[NDArray[np.intp]]:
        """The genes that pass the filter, and then those that pass it without each of the `folds`."""
        ranks = self.values if self.ranks is None else self.ranks  # with no filter, only the gaps matter
        return best_genes_by_fold(ranks, self.codes, count, folds, self.weights)

    def for_target(self, target: Any) -> Self:
        """The study with a target (see `RuleClassifier.fit`), and only the genes that the target measures."""
        if target is None:
            return self
        target, notes = target.to_frame().T if isinstance(target, pd.Series) else target, list(self.notes)
        values = numbers(target, gaps_allowed=True, name="The target")
        # Columns 0, 1, 2... are those of an array, unless the target has another number of them.
        if isinstance(target, pd.DataFrame) and not self.names.equals(pd.RangeIndex(values.shape[1])):
            matched, found = match_genes(self.names.tolist(), pd.DataFrame(values, *target.axes))
            values, notes = matched.to_numpy(), notes + found
        elif values.shape[1] != len(self.names):
            raise ValueError(
                f"The target has {values.shape[1]:,} genes (columns) and X has {len(self.names):,}. "
                "To match genes by name, pass both as DataFrames."
            )
        # A sample's least value is often a count of 0, and a gene that is never above it could only tie.
        detected = values > np.fmin.reduce(values, axis=1, keepdims=True)
        values = values[detected.any(axis=1)]
        genes = np.flatnonzero(detected.any(axis=0) & (2 * np.isfinite(values).sum(axis=0) >= len(values)))
        if len(genes) < 2:
            raise ValueError(
                f"The target measures {len(genes)} of the genes of X, and a rule needs two. It must be "
                f"samples by genes, with gene names like {listing(self.names[:2])}."
            )
        notes.append(
            f"The rules are made for the platform of {len(values):,} unlabelled target samples. "
            f"They measure {len(genes):,} of the {len(self.names):,} genes."
        )
        if centred_by_gene(values[:, genes]):
            notes.append(f"In the target: {CENTRED}")
        return replace(self, target=values, notes=notes).with_genes(genes)


def near_copies(expression: ArrayLike, classes: ArrayLike) -> NDArray[np.bool_]:
    """Find the samples that are nearly the same, as technical replicates are.

    A copy in the training fold gives away the class of its twin in the test fold, so every cross-validation
    keeps copies together. Up to 500 evenly spaced genes are turned into normal scores within each sample.
    Two samples are near copies if their squared distance is under a sixth of the squared distance from
    either to its tenth nearest neighbour (a nearer one, if its class has ten samples or fewer). So a
    tight class or a large batch is not taken for copies. With G genes the sixth is multiplied by
    1 - (13 / G)², because few genes often fall in the same order by chance. So copies are often missed under
    20 genes, and never found under 14. Name them as `groups` then.

    Parameters
    ----------
    expression : DataFrame or array
        Samples by genes.
    classes : sequence
        The class of each row.

    Returns
    -------
    array of bool
        Samples by samples: whether the two are near copies. The diagonal means nothing.

    Examples
    --------
    >>> animals = np.random.default_rng(0).normal(size=(12, 100))
    >>> twice = animals.repeat(2, axis=0)
    >>> np.flatnonzero(near_copies(twice, ["ill"] * 12 + ["well"] * 12)[4])
    array([4, 5])
    """
    values, codes = np.asarray(expression), pd.factorize(np.asarray(classes))[0]
    ranks = within_sample_ranks(values[:, :: ceil(values.shape[1] / GENES_COMPARED)])
    distances = euclidean_distances(np.nan_to_num(ndtri(ranks / (ranks.shape[1] + 1))), squared=True)
    neighbour = np.minimum(np.bincount(codes)[codes] - 1, NEIGHBOUR)
    share = NEAR * (1 - (FEWEST_GENES / ranks.shape[1]) ** 2)
    limits = share * np.sort(distances)[range(len(codes)), neighbour]
    return distances < np.minimum.outer(limits, limits)


def axes(X: Any) -> list[pd.Index]:
    """The names of the samples and of the genes. In an array, they are the positions."""
    return X.axes if isinstance(X, pd.DataFrame) else list(map(pd.RangeIndex, np.asarray(X).shape))


def aligned(X: Any, labels: Any, name: str) -> NDArray:
    """One label for each row of X. A Series is matched to a DataFrame by index, and all else by position."""
    values, (samples, genes) = column_or_1d(labels, warn=True), axes(X)
    if len(values) != len(samples):
        hint = " X must be samples by genes: pass X.T." if len(values) == len(genes) else ""
        raise ValueError(
            f"X has {len(samples):,} samples (rows) but {name} has {len(values):,} values.{hint}"
        )
    if isinstance(X, pd.DataFrame) and isinstance(labels, pd.Series | pd.DataFrame):
        values = values[_places(samples, labels.index, name)]
    if unlabelled := listing(samples[pd.isna(values)]):
        raise ValueError(f"{name} is NaN for samples {unlabelled}. Fill it in or remove them.")
    return values


def _places(samples: pd.Index, labelled: pd.Index, name: str) -> Any:
    """The place of each sample among the labelled ones."""
    places, known = pd.RangeIndex(len(samples)), samples.isin(labelled)
    # pandas numbers rows that have no names, so an index of 0, 1, 2... may or may not mean the samples.
    numbered = samples.equals(places) or labelled.equals(places)
    if samples.equals(labelled) or not known.any() or (numbered and not known.all()):
        return places
    if known.all() and samples.is_unique and not numbered:
        return labelled.get_indexer(samples)
    problem = "is in another order than X's" if known.all() else f"lacks X's {listing(samples[~known])}"
    raise ValueError(
        f"The index of {name} {problem}, so it is unclear which value goes with which sample. Pass "
        f"{name}.loc[X.index] to match them by index, or {name}.to_numpy() to match them by position."
    )


def numbers(X: Any, gaps_allowed: bool, fewest_genes: int = 1, name: str = "X") -> NDArray:
    """X as an array of floats, or an error that says which value is not one."""
    # scikit-learn's own check of a wide DataFrame takes longer than a fit.
    values = as_numbers(X, name) if isinstance(X, pd.DataFrame) else X
    values = check_array(
        values, dtype=[np.float64, np.float32], ensure_all_finite=False, ensure_min_features=fewest_genes
    )
    bad = np.isinf(values) if gaps_allowed else ~np.isfinite(values)
    if not bad.any():
        return values
    (row, column), (samples, genes) = np.argwhere(bad)[0], axes(X)
    where = f"at sample '{samples[row]}', gene '{genes[column]}' ({bad.sum():,} in all)"
    raise ValueError(
        f'{name} has a missing value (NaN) {where}. Pass missing="abstain", so that a gap casts no vote.'
        if np.isnan(values[row, column])
        else f"{name} has an infinite value {where}. Is it the logarithm of 0? Ranks need no logarithm."
    )


def refuse_repeats(genes: pd.Index) -> None:
    if not genes.is_unique:
        raise ValueError(
            f"X repeats the gene names {repeats(genes)}, so a rule could not "
            "say which column it means. Keep one column per name, or use probe names."
        )
