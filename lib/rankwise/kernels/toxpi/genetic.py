"""The hill-climbing genetic algorithm and its fitness (Fleming et al. 2024, section 2.4 and equation 1).

    fitness = sum over references of |true level - level of its rank| * |nearest rank of its level - its rank|

Kernels take the slices as `columns` (slices by samples) and the references' `rows` grouped by level: level l
has rows[starts[l]:starts[l + 1]], and owns the ranks edges[l] + 1 to edges[l + 1]. With `first`, tied samples
are ranked in their order, as in the paper; otherwise they share their average rank.
"""

import math
from collections.abc import Callable, Iterable
from itertools import count

import numpy as np

from rankwise.kernels import Floats, Ints, kernel

References = tuple[Ints, Ints, Ints, bool]  # rows, starts, edges, first

TIE = 1e-12  # scores this close are equal, as in toxpi.ranking
MANY_SAMPLES = 5000
COMPARISONS_A_CALL = 2_000_000_000  # the search pauses after about this many, so that Ctrl-C is heard


def evolve(
    x: Floats,
    rows: Ints,
    levels: Ints,
    sizes: Ints,
    start: Floats,
    patience: int,
    rng: np.random.Generator,
    first: bool = False,
    progress: Callable[[Iterable[int]], Iterable[int]] = iter,
) -> Floats:
    """Run one search. Returns a row for the start and for each child kept: step, fitness, weights."""
    columns, references = np.ascontiguousarray(x.T), _grouped(rows, levels, sizes, first)
    batch = 1 + COMPARISONS_A_CALL // (len(x) * (len(rows) + 4))
    path = np.concatenate(([0.0, math.inf], start))[None]
    for step in progress(count(0, batch)):
        path = _climb(columns, references, path, patience, rng, step, step + batch)
        last_gain, fitness = path[-1, :2]
        if fitness == 0 or last_gain + patience <= step + batch:
            break
    return path


def fitness_of(
    x: Floats, rows: Ints, levels: Ints, sizes: Ints, weights: Floats, first: bool = False
) -> Floats:
    """The fitness of each row of `weights`, on the same row of `rows`, or all on one set of references."""
    each = np.broadcast_to(rows, (len(weights), len(levels)))
    references = _grouped(each, levels, sizes, first)
    return _fitness_each(np.ascontiguousarray(x.T), references, np.array(weights, order="C"))


def _grouped(rows: Ints, levels: Ints, sizes: Ints, first: bool) -> References:
    starts = np.bincount(levels + 1, minlength=len(sizes) + 1).cumsum()
    edges = np.concatenate(([0], sizes.cumsum()))
    return rows.take(levels.argsort(kind="stable"), axis=-1), starts, edges, first


@kernel
def _climb(
    columns: Floats,
    references: References,
    path: Floats,
    patience: int,
    rng: np.random.Generator,
    step: int,
    pause: int,
) -> Floats:
    """The paper's loop (Figure 4), from the last row of `path` and at most until the step `pause`."""
    weights, failures = path[-1, 2:], step - path[-1, 0]
    scores, child = _scores(columns, weights), np.empty(columns.shape[1])
    fitness = path[-1, 1] = _fitness(scores, references, math.inf)
    while fitness > 0 and failures < patience and step < pause:
        step += 1
        a, b, shift = _breed(weights, rng)
        gaining, losing = columns[a], columns[b]
        for i in range(len(child)):
            child[i] = scores[i] + shift * (gaining[i] - losing[i])
        child_fitness = _fitness(child, references, fitness)
        if child_fitness < fitness:
            path = _extended(path, step, child_fitness)
            weights = path[-1, 2:]
            weights[a] += shift
            weights[b] -= shift
            scores, fitness, failures = _scores(columns, weights), child_fitness, 0
        else:
            failures += 1
    return path


@kernel
def _breed(weights: Floats, rng: np.random.Generator) -> tuple[int, int, float]:
    """Pick two slices and split their total anew. Returns them, and the weight that the first gains."""
    p = len(weights)
    a = int(rng.random() * p)
    b = (a + 1 + int(rng.random() * (p - 1))) % p
    split = rng.random()  # the paper's ratio of two Gamma(1) draws is uniform
    return a, b, split * weights[b] - (1 - split) * weights[a]


@kernel
def _extended(path: Floats, step: int, fitness: float) -> Floats:
    """The path with one more row, which starts with its parent's weights."""
    longer = np.empty((len(path) + 1, path.shape[1]))
    for row in range(len(longer)):
        for j in range(path.shape[1]):
            longer[row, j] = path[min(row, len(path) - 1), j]
    longer[-1, 0], longer[-1, 1] = step, fitness
    return longer


@kernel
def _scores(columns: Floats, weights: Floats) -> Floats:
    scores = np.zeros(columns.shape[1])
    for j in range(len(weights)):
        weight, column = weights[j], columns[j]
        for i in range(len(scores)):
            scores[i] += weight * column[i]
    return scores


@kernel
def _fitness_each(columns: Floats, references: References, weights: Floats) -> Floats:
    rows, starts, edges, first = references
    fitness = np.empty(len(weights))
    for at in range(len(weights)):
        fitness[at] = _fitness(_scores(columns, weights[at]), (rows[at], starts, edges, first), math.inf)
    return fitness


@kernel
def _fitness(scores: Floats, references: References, limit: float) -> float:
    """Equation 1; or some value of at least `limit`, as soon as it is clear that a child has lost.

    Only misplaced references count, so it sorts nothing and ranks few. It walks inward from each level's
    highest and lowest reference, and stops at the first that is in place. This reorders `rows`.
    """
    rows, starts, edges, first = references
    many_misplaced = MANY_SAMPLES < len(scores) < limit < math.inf
    if many_misplaced and _has_lost(scores, references, limit):
        return limit
    total = 0.0
    for side in range(1, 2 * len(edges) - 3):  # nothing is above the first level or below the last
        level = side // 2
        outward = -1 if side % 2 else 1
        for k in range(starts[level], starts[level + 1]):
            outermost = k
            for m in range(k + 1, starts[level + 1]):
                lead = outward * (scores[rows[m]] - scores[rows[outermost]])
                if lead > TIE or (lead >= -TIE and outward * (rows[outermost] - rows[m]) > 0):
                    outermost = m
            rows[k], rows[outermost] = rows[outermost], rows[k]
            penalty = outward * _penalty(_rank(scores, rows[k], first), level, edges)
            if penalty <= 0:
                break
            total += penalty
            if total >= limit:
                return total
    return total


@kernel
def _penalty(rank: float, level: int, edges: Ints) -> float:
    """One reference's term of equation 1: positive if it ranks above its level, negative if below."""
    found = 0
    while rank > edges[found + 1]:
        found += 1
    return (level - found) * (edges[level] + 1 - rank if found < level else rank - edges[level + 1])


@kernel
def _rank(scores: Floats, row: int, first: bool) -> float:
    """One sample's rank, by counting."""
    high, low = scores[row] + TIE, scores[row] - TIE
    above = not_below = 0
    for i in range(len(scores)):
        above += scores[i] > high
        not_below += scores[i] >= low
    if first and not_below > above + 1:
        for i in range(row):
            above += (scores[i] >= low) & (scores[i] <= high)
        return above + 1.0
    return (above + not_below + 1) / 2


@kernel
def _has_lost(scores: Floats, references: References, limit: float) -> bool:
    """Whether the fitness reaches `limit` with each reference at the kindest rank that a histogram allows.

    Counting takes a pass for each misplaced reference. Where the fitness is large, this one pass is quicker.
    """
    rows, starts, edges, _ = references
    n, bins = len(scores), len(scores) // 4
    under = np.zeros(bins + 3, np.uint32)  # under[b] will count the scores in the bins before b
    for i in range(n):
        under[np.uint32(scores[i] * bins + 2)] += 1
    for b in range(1, len(under)):
        under[b] += under[b - 1]
    total = 0.0
    for level in range(len(edges) - 1):
        for row in rows[starts[level] : starts[level + 1]]:
            worst = n - under[int((scores[row] - TIE) * bins + 1)]
            best = n + 1 - under[int((scores[row] + TIE) * bins + 2)]
            total += max(_penalty(worst, level, edges), -_penalty(best, level, edges), 0.0)
    return total >= limit
