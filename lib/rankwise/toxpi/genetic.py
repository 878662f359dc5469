"""The fitness of a ranking and the hill-climbing genetic algorithm (Fleming et al. 2024, section 2.4).

Kernels take the slices as `columns` (slices by samples) and the references' `rows` grouped by level: level l
has rows[starts[l]:starts[l + 1]] and owns the ranks edges[l] + 1 to edges[l + 1].
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rankwise.kernels import kernel
from rankwise.runs import progress
from rankwise.toxpi.ranking import Floats, Ints, level_of_rank

COMPARISONS_A_CALL = 500_000_000  # a kernel returns after about this many, so that Ctrl-C is heard


def rank_fitness(ranks: Floats, levels: Ints, sizes: Ints) -> Floats:
    """Each reference's part of the fitness: levels missed, times ranks to the nearest rank of its level."""
    last = np.cumsum(sizes)[levels]
    distance = np.maximum(ranks - last, last - sizes[levels] + 1 - ranks)
    return np.abs(level_of_rank(ranks, sizes) - levels) * np.maximum(distance, 0)


def climb(
    x: Floats, rows: Ints, levels: Ints, sizes: Ints, start: Floats, patience: int, ties: str, seed: int
) -> Floats:
    """Run one search. Returns a row for the start and for each child kept: step, fitness, weights."""
    order, starts, edges = _group(levels, sizes)
    search = (np.ascontiguousarray(x.T), rows[order], starts, edges, ties == "first")
    weights, scores = start.copy(), np.empty((2, len(x)))
    stream = np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]
    batch = max(1, COMPARISONS_A_CALL // (len(x) * (len(rows) + 4)))
    path = [(0, _evaluate(*search, weights, scores[0]), *weights)]

    def batches() -> Iterator[None]:
        step = 0
        while path[-1][1] > 0 and step < path[-1][0] + patience:
            stop = min(step + batch, path[-1][0] + patience)
            step, fitness = _breed(*search, weights, scores, path[-1][1], stream, step, stop)
            if fitness < path[-1][1]:
                path.append((step, fitness, *weights))
            yield

    for _ in progress(batches(), "Genetic algorithm") if batch < 20 * patience else batches():
        pass
    return np.array(path)


def climb_each(
    x: Floats, rows: Ints, levels: Ints, sizes: Ints, start: Floats, patience: int, seeds: NDArray[np.uint64]
) -> tuple[Floats, Floats]:
    """Search once for each row of `rows`. Returns the weights, and the fitness before and after."""
    order, starts, edges = _group(levels, sizes)
    weights, fitness = start.copy(), np.empty((len(rows), 2))
    grouped = np.ascontiguousarray(rows[:, order])
    _climb_each(np.ascontiguousarray(x.T), grouped, starts, edges, False, weights, patience, seeds, fitness)
    return weights, fitness


def _group(levels: Ints, sizes: Ints) -> tuple[Ints, Ints, Ints]:
    starts = np.bincount(levels + 1, minlength=len(sizes) + 1).cumsum()
    return levels.argsort(kind="stable"), starts, np.concatenate(([0], sizes.cumsum()))


@kernel
def _uniform(seed: np.uint64, position: int) -> float:
    """One number of the SplitMix64 stream. It has no state, so a search can pause at any step."""
    z = seed + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((z ^ (z >> np.uint64(31))) >> np.uint64(11)) / 9007199254740992.0


@kernel
def _rank(scores: Floats, row: int, first: bool) -> float:
    """One sample's rank, by counting."""
    own = scores[row]
    above = level = 0
    for i in range(len(scores)):
        above += scores[i] > own
        level += scores[i] == own
    if first and level > 1:
        for i in range(row):
            above += scores[i] == own
        return above + 1.0
    return above + (level + 1) / 2


@kernel
def _penalty(rank: float, level: int, edges: Ints) -> float:
    """One reference's part of the fitness: positive if it ranks above its level, negative if below."""
    found = 0
    while rank > edges[found + 1]:
        found += 1
    return (level - found) * (edges[level] + 1 - rank if found < level else rank - edges[level + 1])


@kernel
def _least_fitness(scores: Floats, rows: Ints, starts: Ints, edges: Ints) -> tuple[float, int]:
    """Lower bounds on the fitness and on the number of misplaced references, from a histogram of scores."""
    top = len(scores) // 4 + 1
    below = np.zeros(top + 2, np.uint32)
    for i in range(len(scores)):
        below[np.uint32(scores[i] * top + 1)] += 1
    for bucket in range(1, top + 2):
        below[bucket] += below[bucket - 1]
    total, misplaced = 0.0, 0
    for level in range(len(edges) - 1):
        for k in range(starts[level], starts[level + 1]):
            bucket = int(scores[rows[k]] * top + 1)
            best = len(scores) + 1.0 - below[bucket]
            worst = len(scores) - (below[bucket - 1] if bucket > 0 else 0.0)
            if best > edges[level + 1] or worst <= edges[level]:
                total += abs(_penalty(best if best > edges[level + 1] else worst, level, edges))
                misplaced += 1
    return total, misplaced


@kernel
def _fitness(scores: Floats, rows: Ints, starts: Ints, edges: Ints, first: bool, limit: float) -> float:
    """The fitness, or some value of at least `limit`. Reorders `rows` within their levels.

    It walks inward from each level's highest and lowest reference, and stops at the first that is in place.
    """
    total = 0.0
    for side in range(1, 2 * len(edges) - 3):  # nothing is above the first level or below the last
        level, sign = side // 2, 1 - 2 * (side % 2)
        for k in range(starts[level], starts[level + 1]):
            best = k
            for m in range(k + 1, starts[level + 1]):
                lead = sign * (scores[rows[m]] - scores[rows[best]])
                if lead > 0 or (lead == 0 and sign * (rows[best] - rows[m]) > 0):
                    best = m
            rows[k], rows[best] = rows[best], rows[k]
            penalty = sign * _penalty(_rank(scores, rows[k], first), level, edges)
            if penalty <= 0:
                break
            total += penalty
            if total >= limit:
                return total
    return total


@kernel
def _evaluate(
    columns: Floats, rows: Ints, starts: Ints, edges: Ints, first: bool, weights: Floats, scores: Floats
) -> float:
    """Fill in the scores of some weights, and return their fitness."""
    for i in range(len(scores)):
        scores[i] = 0.0
    for j in range(len(weights)):
        weight, column = weights[j], columns[j]
        for i in range(len(scores)):
            scores[i] += weight * column[i]
    return _fitness(scores, rows, starts, edges, first, math.inf)


@kernel
def _breed(
    columns: Floats,
    rows: Ints,
    starts: Ints,
    edges: Ints,
    first: bool,
    weights: Floats,
    scores: Floats,
    fitness: float,
    seed: np.uint64,
    step: int,
    stop: int,
) -> tuple[int, float]:
    """Try children until one is fitter or the step is `stop`. `weights` and `scores[0]` follow the parent."""
    p, parent, child = len(weights), scores[0], scores[1]
    # Counting costs a pass for each misplaced reference; past a few, one histogram rejects children sooner.
    screen = len(parent) > 1000 and _least_fitness(parent, rows, starts, edges)[1] > 12
    while step < stop:
        step += 1
        a = int(_uniform(seed, 3 * step) * p)
        b = (a + 1 + int(_uniform(seed, 3 * step + 1) * (p - 1))) % p
        old_a, old_b = weights[a], weights[b]
        if a == b or old_a + old_b == 0:
            continue
        # Of two Gamma(1) draws, the first's share of their sum is uniform.
        new_a = (old_a + old_b) * _uniform(seed, 3 * step + 2)
        shift, gaining, losing = new_a - old_a, columns[a], columns[b]
        for i in range(len(child)):
            child[i] = parent[i] + shift * (gaining[i] - losing[i])
        if screen and _least_fitness(child, rows, starts, edges)[0] >= fitness:
            continue
        if _fitness(child, rows, starts, edges, first, fitness) < fitness:
            weights[a], weights[b] = new_a, old_a + old_b - new_a
            # Scored afresh, so that rounding in the update never decides a tie or piles up.
            exact = _evaluate(columns, rows, starts, edges, first, weights, child)
            if exact < fitness:
                for i in range(len(child)):
                    parent[i] = child[i]
                return step, exact
            weights[a], weights[b] = old_a, old_b
    return step, fitness


@kernel
def _climb_each(
    columns: Floats,
    rows: Ints,
    starts: Ints,
    edges: Ints,
    first: bool,
    weights: Floats,
    patience: int,
    seeds: NDArray[np.uint64],
    fitness: Floats,
) -> None:
    scores = np.empty((2, columns.shape[1]))
    for t in range(len(rows)):
        now = _evaluate(columns, rows[t], starts, edges, first, weights[t], scores[0])
        fitness[t, 0] = now
        step, before = np.int64(0), math.inf
        while 0 < now < before:
            before = now
            step, now = _breed(
                columns,
                rows[t],
                starts,
                edges,
                first,
                weights[t],
                scores,
                now,
                seeds[t],
                step,
                step + patience,
            )
        fitness[t, 1] = now
