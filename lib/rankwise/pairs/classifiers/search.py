"""The best pairs that share no gene, from the exact search in `kernels.pairs.tsp`."""

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from rankwise.kernels.pairs.tsp import best_partners, lay_out
from rankwise.pairs.ranks import spans

COMPARISONS_PER_CALL = 2_000_000_000
SEEDS = 64  # genes that rise most, and as many that fall most, which are searched first
Pairs = dict[str, NDArray]  # the columns `higher`, `lower`, `votes` (class 0 or 1), `delta` and any `ratio`


def top_pairs(ranks: NDArray, in_class: NDArray, k: int, n_jobs: int | None = 1) -> Pairs:
    """The best pair, then the best that shares no gene with it, and so on to k pairs or the last genes."""
    n_samples, n_genes = ranks.shape
    layout = lay_out(ranks, in_class)
    # A chosen pair spoils at most two of any 2k - 1 disjoint pairs, or two of a gene's 2k - 1 best partners.
    spare, floor = 2 * k - 1, 0.0
    n_seeds = max(SEEDS, spare)
    if n_genes > 4 * n_seeds:
        seeds = np.argsort(layout.shifts)[np.arange(-n_seeds, n_seeds)]
        floor = top_pairs(ranks.take(seeds, axis=1), in_class, spare)["delta"][-1]

    step = COMPARISONS_PER_CALL // (n_genes * max(n_samples, 128))
    threads = Parallel(n_jobs if step < n_genes else 1, prefer="threads")
    blocks = spans(n_genes, step, "Searching pairs")
    found = np.concatenate(threads(delayed(best_partners)(layout, block, spare, floor) for block in blocks))
    delta, _, up, down, votes = np.abs(found.T)
    higher, lower = np.where(votes, [up, down], [down, up]).astype(int)
    pairs = {"higher": higher, "lower": lower, "votes": votes.astype(int), "delta": delta}
    return disjoint(pairs, np.lexsort(-found.T[::-1]), k)


def disjoint(pairs: Pairs, ranking: NDArray, k: int) -> Pairs:
    """The first k pairs in the `ranking` that share no gene with an earlier choice."""
    chosen, used = [], set[int]()
    for at in ranking:
        genes = {pairs["higher"][at], pairs["lower"][at]}
        if not genes & used:
            chosen.append(at)
            used |= genes
        if len(chosen) == k:
            break
    return {name: column[chosen] for name, column in pairs.items()}
