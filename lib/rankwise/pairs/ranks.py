"""Ranks within a sample, and the Wilcoxon gene filter that works on them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rankwise.kernels import kernel
from rankwise.runs import progress

GENES_IN_CACHE = 256
GAP = np.finfo(np.float64).max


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
    for rows in spans(len(values), max(8, 50_000 // values.shape[1]), "Ranking genes"):
        block = np.fmin(values[rows], GAP, dtype=np.float64, order="C")  # NaN would slow NumPy's sort.
        if not _average_ranks(block, _nearly_argsort(block), ranks[rows]):
            _average_ranks(block, np.argsort(block, axis=1), ranks[rows])
    return ranks


def _nearly_argsort(values: NDArray[np.float64]) -> NDArray[np.int64]:
    """Twice as fast as argsort: each position rides in the last bits of its value through a plain sort.

    Values that differ only in those bits may come out in the wrong order.
    """
    last_bits = (1 << values.shape[1].bit_length()) - 1
    keys = values.view(np.int64) & ~last_bits
    keys |= np.arange(values.shape[1])
    keys.view(np.float64).sort(axis=1)
    keys &= last_bits
    return keys


@kernel
def _average_ranks(values: NDArray, order: NDArray, ranks: NDArray) -> bool:
    """Fill `ranks`, and say whether `order` did sort the values."""
    n_genes, misplaced = values.shape[1], 0
    ascending, first_tied = np.empty(n_genes), np.empty(n_genes, np.int64)
    for sample in range(len(values)):
        first, previous, measured = 0, np.nan, 0
        for place in range(n_genes):
            value = values[sample, np.uint64(order[sample, place])]
            misplaced += value < previous
            measured += value < GAP
            first = max(first, place * (value != previous))
            ascending[place], first_tied[place], previous = value, first, value
        stretch, last, previous = (n_genes + 1) / (measured + 1) / 2, n_genes, np.nan
        for place in range(n_genes - 1, -1, -1):
            last = min(last, place + n_genes * (ascending[place] == previous))
            previous = ascending[place]
            rank = (first_tied[place] + last + 2) * stretch
            ranks[sample, np.uint64(order[sample, place])] = rank if place < measured else np.nan
    return misplaced == 0


def wilcoxon(ranks: NDArray, in_class: NDArray, weights: NDArray | None = None) -> NDArray[np.float64]:
    """Each gene's Wilcoxon statistic, from -1 (always lower in the class than outside it) to 1.

    This is 2 AUC - 1. A gap wins and loses no comparison, and a sample of weight 0 is left out.
    """
    ranks = np.ascontiguousarray(ranks, np.float32)
    weights = np.ones(len(ranks)) if weights is None else np.asarray(weights, np.float64)
    inside, outside = np.flatnonzero(in_class & (weights > 0)), np.flatnonzero(~in_class & (weights > 0))
    wins = np.zeros(ranks.shape[1])
    for genes in spans(len(wins), 2_000_000_000 // (len(inside) * len(outside)), "Filtering genes"):
        _net_wins(ranks, inside, outside, weights, genes.start, genes.stop, wins)
    return wins / (weights[inside].sum() * weights[outside].sum())


@kernel
def _net_wins(
    ranks: NDArray, inside: NDArray, outside: NDArray, weights: NDArray, start: int, stop: int, wins: NDArray
) -> None:
    """Comparing every two samples vectorises across genes, which beats sorting each gene."""
    net = np.empty(GENES_IN_CACHE, np.float32)
    others = np.empty((len(outside), GENES_IN_CACHE), np.float32)
    for first in range(start, stop, GENES_IN_CACHE):
        width = min(GENES_IN_CACHE, stop - first)
        for other in range(len(outside)):
            row = ranks[outside[other], first:]
            for gene in range(width):
                others[other, gene] = row[gene]
        for sample in inside:
            row = ranks[sample, first:]
            net[:] = 0
            for other in range(len(outside)):
                weight, nothing = np.float32(weights[outside[other]]), np.float32(0)
                for gene in range(width):
                    loss = -weight if row[gene] < others[other, gene] else nothing
                    net[gene] += weight if row[gene] > others[other, gene] else loss
            total = wins[first:]
            for gene in range(width):
                total[gene] += weights[sample] * net[gene]


def measured_genes(values: NDArray, codes: NDArray, weights: NDArray | None = None) -> NDArray[np.intp]:
    """Positions of the genes that have a value in at least half of the samples of every class."""
    if not np.isnan(values.min()):
        return np.arange(values.shape[1])
    gaps, usable = np.isnan(values), np.ones(values.shape[1], bool)
    for code in np.unique(codes):
        members = (codes == code) if weights is None else (codes == code) & (weights > 0)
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
    genes = measured_genes(ranks, codes, weights)
    if count is None or count >= len(genes):
        return genes
    classes = np.unique(codes if weights is None else codes[weights > 0])
    leaders = []
    for code in classes[:1] if len(classes) == 2 else classes:
        strength = np.abs(wilcoxon(ranks, codes == code, weights))[genes]
        contenders = np.flatnonzero(strength >= np.partition(strength, -count)[-count])
        leaders.append(contenders[np.argsort(-strength[contenders], kind="stable")[:count]])
    in_turn = dict.fromkeys(np.column_stack(leaders).ravel().tolist())
    return genes[sorted(list(in_turn)[:count])]
