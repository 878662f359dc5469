"""The best pairs that share no gene, from the exact search in `kernels.pairs.tsp`."""

from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from rankwise.kernels.pairs.tsp import best_partners, lay_out, pair_deltas
from rankwise.runs import progress

COMPARISONS_PER_CALL = 2_000_000_000
SEEDS = 64  # genes that rise most, and as many that fall most, which are searched first


class Pairs(NamedTuple):
    """Rules "higher > ratio × lower", best first, and the class, 0 or 1, that each `votes` for."""

    higher: NDArray[np.intp]
    lower: NDArray[np.intp]
    votes: NDArray[np.intp]
    delta: NDArray[np.float64]
    ratio: NDArray[np.float64]


def top_pairs(ranks: NDArray, in_class: NDArray, k: int, n_jobs: int | None = 1) -> Pairs:
    """The best pair, then the best that shares no gene with it, and so on to k pairs or the last genes."""
    n_samples, n_genes = ranks.shape
    layout = lay_out(ranks, in_class)
    # A chosen pair spoils at most two of any 2k - 1 disjoint pairs, or two of a gene's 2k - 1 best partners.
    spare, floor = 2 * k - 1, 0.0
    n_seeds = max(SEEDS, spare)
    if n_genes > 4 * n_seeds:
        by_shift = np.argsort(layout.shifts)
        seeds = np.concatenate([by_shift[:n_seeds], by_shift[-n_seeds:]])
        floor = top_pairs(ranks.take(seeds, axis=1), in_class, spare).delta[-1]

    deltas, partners = np.full((n_genes, spare), -1.0), np.zeros((n_genes, spare), np.int32)
    step = max(1, COMPARISONS_PER_CALL // (n_genes * max(n_samples, 128)))
    blocks = [slice(start, min(start + step, n_genes)) for start in range(0, n_genes, step)]
    calls = (delayed(best_partners)(layout, floor, block, deltas, partners) for block in blocks)
    if len(blocks) == 1:  # threads and a progress bar would cost more than a small search
        best_partners(layout, floor, blocks[0], deltas, partners)
    else:
        threads = Parallel(n_jobs, require="sharedmem", return_as="generator")
        list(progress(threads(calls), "Searching pairs", len(blocks)))

    up, place = np.nonzero(deltas >= 0)
    down, delta = partners[up, place], deltas[up, place]
    ranking = np.lexsort((down, up, -np.abs(layout.shifts[up] - layout.shifts[down]), -delta))
    rules = []
    for at in disjoint(up, down, ranking, k):
        a, b = int(up[at]), int(down[at])
        straight, flipped = pair_deltas(layout.inside.ranks, layout.outside.ranks, a, b)
        rules.append((a, b, 1, straight, 1.0) if straight >= flipped else (b, a, 0, flipped, 1.0))
    return Pairs(*map(np.array, zip(*rules, strict=True)))


def disjoint(one: NDArray, other: NDArray, ranking: NDArray, k: int) -> list[int]:
    """The first k pairs in the `ranking` that share no gene with an earlier choice."""
    chosen: list[int] = []
    used = np.zeros(max(one.max(), other.max()) + 1, bool)
    while len(ranking) and len(chosen) < k:
        chosen.append(ranking[0])
        used[[one[ranking[0]], other[ranking[0]]]] = True
        ranking = ranking[~(used[one[ranking]] | used[other[ranking]])]
    return chosen
