"""Ranks within a sample, and the Wilcoxon gene filter that works on them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rankwise.kernels.pairs.wilcoxon import average_ranks, net_wins
from rankwise.runs import progress

VALUES_IN_CACHE = 50_000  # the kernels get blocks of about this size


def spans(total: int, size: int, label: str) -> Iterable[slice]:
    """Cut a loop into pieces, between which the progress bar moves and Ctrl-C is heard."""
    size = max(size, 1)
    pieces = [slice(start, min(start + size, total)) for start in range(0, total, size)]
    return progress(pieces, label) if len(pieces) > 1 else pieces


def within_sample_ranks(values: ArrayLike) -> NDArray[np.float32]:
    """Rank the genes of each sample, from 1 for the lowest.

    Parameters
    ----------
    values : DataFrame or array
        Samples by genes.

    Returns
    -------
    array
        The ranks, in the same shape. Ties share their average rank. A gap stays NaN, and the other ranks of
        its sample are stretched to the scale of a complete sample.

    Examples
    --------
    >>> within_sample_ranks([[7.5, 0, 0, 2.1]]).tolist()
    [[4.0, 1.5, 1.5, 3.0]]
    """
    values = np.asarray(values)
    ranks = np.full(values.shape, np.nan, np.float32)
    for rows in spans(len(values), max(8, VALUES_IN_CACHE // values.shape[1]), "Ranking genes"):
        block = np.minimum(values[rows], np.finfo(float).max, dtype=float, order="C")
        block[np.isnan(block)] = np.inf  # NaN would slow NumPy's sort
        average_ranks(block, np.argsort(block).view(np.uint64), ranks[rows])
    return ranks


def wilcoxon(ranks: NDArray, in_class: NDArray, weights: NDArray, folds: Sequence[NDArray] = ()) -> NDArray:
    """Each gene's Wilcoxon statistic: how often it is higher in the class than outside, less how often lower.

    A gap neither wins nor loses, and a sample of weight 0 is left out. The first row is for all samples.
    `folds` are masks that divide the samples, and one more row leaves out each of them.
    """
    sides = np.flatnonzero(weights * in_class), np.flatnonzero(weights * ~in_class)
    fold_of, n_folds = np.argmax(folds or [weights], axis=0), len(folds) or 1
    wins = [
        net_wins(ranks[:, genes].copy(), *sides, weights, fold_of, n_folds)
        for genes in spans(ranks.shape[1], max(64, VALUES_IN_CACHE // len(ranks)), "Filtering genes")
    ]
    kept = 1 - np.eye(1 + len(folds), n_folds, k=-1)  # which folds count in each row
    return np.einsum("ra,rb,abg->rg", kept, kept, np.dstack(wins))


def measured_genes(values: NDArray, codes: NDArray, rows: Any = True) -> NDArray[np.intp]:
    """Positions of the genes that have a value in at least half of the `rows` of every class."""
    if not np.isnan(values.min()):
        return np.arange(values.shape[1])
    members = (codes == np.unique(codes)[:, None]) & rows
    usable = np.all([2 * np.isnan(values[part]).sum(axis=0) <= part.sum() for part in members], axis=0)
    if usable.sum() < 2:
        raise ValueError(
            f"Only {usable.sum()} of {len(usable):,} genes have a value in at least half of the training "
            "samples of every class, and a rule needs two. Remove the samples that are mostly empty."
        )
    return np.flatnonzero(usable)


def best_genes(ranks: NDArray, codes: NDArray, count: int | None) -> NDArray[np.intp]:
    """The gene filter: find the genes that differ most between the classes, by Wilcoxon's statistic.

    With more than two classes, each class in turn names its next best gene against the rest. Of equal
    genes, the first wins. A gene that is missing in more than half of any class is left out.

    Parameters
    ----------
    ranks : array
        The result of `within_sample_ranks`.
    codes : array
        Each sample's class, numbered from 0.
    count : int or None
        How many genes to keep. None keeps them all.

    Returns
    -------
    array
        The positions of the genes, in ascending order.

    Examples
    --------
    >>> ranks = within_sample_ranks([[1, 5, 9], [2, 5, 8], [9, 5, 1], [8, 5, 2]])
    >>> best_genes(ranks, np.array([0, 0, 1, 1]), 2)
    array([0, 2])
    """
    ranks = np.ascontiguousarray(ranks, np.float32)
    return best_genes_by_fold(ranks, codes, count, [], np.ones(len(codes)))[0]


def best_genes_by_fold(
    ranks: NDArray, codes: NDArray, count: int | None, folds: list[NDArray], weights: NDArray
) -> list[NDArray[np.intp]]:
    """`best_genes` of all samples, and then without each of the `folds`, from one pass over the ranks."""
    rows = weights > 0
    measured = [measured_genes(ranks, codes, part) for part in (rows, *(rows & ~held for held in folds))]
    if count is None or count >= ranks.shape[1]:
        return measured
    classes = np.unique(codes[rows])
    classes = classes[:1] if len(classes) == 2 else classes
    strengths = np.abs([wilcoxon(ranks, codes == code, weights, folds) for code in classes])
    chosen = []
    for at, genes in enumerate(measured):
        leaders = np.argsort(-strengths[:, at, genes], kind="stable")[:, :count]  # one row per class
        chosen.append(np.sort(genes[pd.unique(leaders.T.ravel())[:count]]))
    return chosen
