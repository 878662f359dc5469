"""Ranks within a sample, and the Wilcoxon gene filter that works on them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rankwise.kernels.pairs.ranks import average_ranks, net_wins
from rankwise.runs import progress

VALUES_IN_CACHE = 50_000  # the kernels get blocks of about this size
LARGEST = np.finfo(np.float64).max


def spans(total: int, size: int, label: str) -> Iterable[slice]:
    """Cut a loop into pieces, between which the progress bar moves and Ctrl-C is heard."""
    size = max(size, 1)
    pieces = [slice(start, min(start + size, total)) for start in range(0, total, size)]
    return progress(pieces, label) if len(pieces) > 1 else pieces


def within_sample_ranks(values: ArrayLike) -> NDArray[np.float32]:
    """Rank the genes (columns) of each sample (row) from 1, the lowest. Ties share their average rank.

    A gap stays NaN, and the other ranks of its sample are stretched to the scale of a complete sample.
    """
    values = np.asarray(values)
    ranks = np.empty(values.shape, np.float32)
    for rows in spans(len(values), max(8, VALUES_IN_CACHE // values.shape[1]), "Ranking genes"):
        block = np.minimum(values[rows], LARGEST, dtype=np.float64, order="C")
        block[np.isnan(block)] = np.inf  # NaN would slow NumPy's sort
        average_ranks(block, np.argsort(block, axis=1).view(np.uint64), ranks[rows])
    return ranks


def wilcoxon(ranks: NDArray, in_class: NDArray, weights: NDArray, folds: Sequence[NDArray] = ()) -> NDArray:
    """Each gene's Wilcoxon statistic, from -1 (always lower in the class than outside it) to 1.

    This is 2 AUC - 1. A gap wins and loses no comparison, and a sample of weight 0 is left out. The first row
    is of all samples. `folds` are masks that share the samples out, and a row follows without each of them.
    """
    ranks, weights = np.ascontiguousarray(ranks, np.float32), np.asarray(weights, np.float64)
    fold_of = np.argmax(folds, axis=0) if folds else np.zeros(len(ranks), np.intp)
    inside, outside, n_folds = in_class & (weights > 0), ~in_class & (weights > 0), max(len(folds), 1)
    kept = 1 - np.eye(1 + len(folds), n_folds, k=-1)  # which folds count in each row
    pairs_kept, wins = (kept[:, :, None] * kept[:, None]).reshape(len(kept), -1), []
    for genes in spans(ranks.shape[1], max(64, VALUES_IN_CACHE // len(ranks)), "Filtering genes"):
        sides = [(ranks[side, genes], weights[side], fold_of[side]) for side in (inside, outside)]
        wins.append(pairs_kept @ net_wins(*sides, n_folds).reshape(n_folds**2, -1))
    sizes = [(kept[:, fold_of[side]] * weights[side]).sum(axis=1) for side in (inside, outside)]
    return np.hstack(wins) / (sizes[0] * sizes[1])[:, None]


def measured_genes(values: NDArray, codes: NDArray, weights: Any = 1) -> NDArray[np.intp]:
    """Positions of the genes that have a value in at least half of the samples of every class."""
    if not np.isnan(values.min()):
        return np.arange(values.shape[1])
    gaps, usable = np.isnan(values), np.ones(values.shape[1], bool)
    for code in np.unique(codes):
        members = (codes == code) & (weights > 0)
        usable &= 2 * gaps[members].sum(axis=0) <= members.sum()
    if usable.sum() < 2:
        raise ValueError(
            f"Only {usable.sum()} of {len(usable):,} genes have a value in at least half of the training "
            "samples of every class, and a rule needs two. Remove the samples that are mostly empty."
        )
    return np.flatnonzero(usable)


def best_genes(
    ranks: NDArray, codes: NDArray, count: int | None, weights: NDArray | None = None
) -> NDArray[np.intp]:
    """Ascending positions of the `count` best measured genes by Wilcoxon; None keeps all that are measured.

    `codes` numbers the classes from 0. With more than two, each class in turn names its next best gene
    against the rest. Equal genes go by position.
    """
    return best_genes_by_fold(ranks, codes, count, [], weights)[0]


def best_genes_by_fold(
    ranks: NDArray, codes: NDArray, count: int | None, folds: list[NDArray], weights: NDArray | None = None
) -> list[NDArray[np.intp]]:
    """`best_genes` of all samples, and then without each of the `folds`, from one pass over the ranks."""
    weights = np.ones(len(codes)) if weights is None else weights
    measured = [
        measured_genes(ranks, codes, part) for part in (weights, *(weights * ~held for held in folds))
    ]
    if count is None or count >= ranks.shape[1]:
        return measured
    classes = np.unique(codes[weights > 0])
    classes = classes[:1] if len(classes) == 2 else classes
    strengths = np.abs([wilcoxon(ranks, codes == code, weights, folds) for code in classes])
    return [genes[_strongest(strengths[:, at, genes], count)] for at, genes in enumerate(measured)]


def _strongest(strengths: NDArray, count: int) -> list[int]:
    leaders, count = [], min(count, strengths.shape[1])
    for strength in strengths:
        contenders = np.flatnonzero(strength >= np.partition(strength, -count)[-count])
        leaders.append(contenders[np.argsort(-strength[contenders], kind="stable")[:count]])
    in_turn = dict.fromkeys(np.column_stack(leaders).ravel().tolist())
    return sorted(list(in_turn)[:count])
