"""The hill-climbing genetic algorithm and its fitness (Fleming et al. 2024, section 2.4 and equation 1).

    fitness = sum over references of |true level - level of its rank| * |nearest rank of its level - its rank|

Kernels take the references' `rows` in the order of their `levels`, as `group` gives them. Level l owns the
ranks edges[l] + 1 to edges[l + 1]. With `first`, tied samples are ranked in their order, as in the paper;
otherwise they share their average rank.
"""

from collections.abc import Callable, Iterable
from itertools import count

import numpy as np

from rankwise.kernels import Floats, Ints, kernel

References = tuple[Ints, Ints, Ints, bool]  # rows, levels, edges, first

TIE = 1e-12  # scores this close are equal, as in toxpi.ranking
MANY_SAMPLES = 5000  # with more, and a fitness that is larger still, `_lower_bound` saves time
COMPARISONS_PER_CALL = 2_000_000_000  # the search pauses after about this many, so that Ctrl-C is heard


def group(rows: Ints, levels: Ints, sizes: Ints, first: bool = False) -> References:
    """Group the references' `rows` by their `levels`, which count from 0 and hold `sizes` samples each."""
    return rows[levels.argsort()], np.sort(levels), np.append(0, sizes.cumsum()), first


@kernel
def fitness_of(scores: Floats, references: References) -> float:
    """Equation 1."""
    rows, levels, edges, first = references
    total = 0.0
    for k, row in enumerate(rows):
        total += abs(_penalty(_rank(scores, row, first), levels[k], edges))
    return total


@kernel
def _penalty(rank: float, level: int, edges: Ints) -> float:
    """One reference's term of equation 1: positive if it ranks above its level, and negative if below."""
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


def evolve(
    x: Floats,
    references: References,
    start: Floats,
    patience: int,
    rng: np.random.Generator,
    progress: Callable[[Iterable[int]], Iterable[int]] = iter,
) -> Floats:
    """The paper's loop (Figure 4). Returns the step, fitness and weights of the start and each kept child."""
    columns = np.ascontiguousarray(x.T)
    batch = 1 + COMPARISONS_PER_CALL // (len(x) * (len(references[0]) + 4))
    step, fitness, weights = 0, fitness_of(x @ start, references), start.copy()
    path = [(step, fitness, *weights)]
    for _ in progress(count()):
        tries = min(batch, path[-1][0] + patience - step)
        if fitness == 0 or tries == 0:
            break
        tried, fitness = _breed_until_fitter(columns, references, weights, fitness, tries, rng)
        step += tried
        if fitness < path[-1][1]:
            path.append((step, fitness, *weights))
    return np.array(path)


@kernel
def _breed_until_fitter(
    columns: Floats,
    references: References,
    weights: Floats,
    fitness: float,
    tries: int,
    rng: np.random.Generator,
) -> tuple[int, float]:
    """Replace `weights` with their first fitter child, if any. Returns the children tried and the fitness."""
    scores, p = weights @ columns, len(weights)
    child = np.empty_like(scores)
    for tried in range(1, tries + 1):
        a = int(rng.random() * p)
        b = (a + 1 + int(rng.random() * (p - 1))) % p
        split = rng.random()  # the paper's ratio of two Gamma(1) draws is uniform
        shift = split * weights[b] - (1 - split) * weights[a]
        gaining, losing = columns[a], columns[b]
        for i in range(len(child)):
            child[i] = scores[i] + shift * (gaining[i] - losing[i])
        if MANY_SAMPLES < len(scores) < fitness and _lower_bound(child, references) >= fitness:
            continue
        child_fitness = _fitness_up_to(fitness, child, references)
        if child_fitness < fitness:
            weights[a] += shift
            weights[b] -= shift
            return tried, child_fitness
    return tries, fitness


@kernel
def _fitness_up_to(limit: float, scores: Floats, references: References) -> float:
    """A shortcut to equation 1, which gives up as soon as the sum reaches `limit`.

    Only misplaced references count, so few need ranking. It walks inward from each level's highest reference
    and from its lowest, and stops at the first that is in place. This reorders `rows`.
    """
    rows, levels, edges, first = references
    total = 0.0
    for cut in range(1, len(edges) - 1):
        for level, outward in (cut - 1, -1), (cut, 1):  # the levels above and below this cut
            start, end = np.searchsorted(levels, level), np.searchsorted(levels, level + 1)
            for k in range(start, end):
                outermost = k
                for m in range(k + 1, end):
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
def _lower_bound(scores: Floats, references: References) -> float:
    """Equation 1 with each reference at the most favourable rank that a histogram of the scores allows.

    Counting takes a pass for each misplaced reference. Where the fitness is large, this one pass is quicker.
    """
    rows, levels, edges, _ = references
    n, bins = len(scores), len(scores) // 4
    counts = np.zeros(bins + 3, np.uint32)
    for score in scores:
        counts[np.uint32(score * bins + 2)] += 1
    under, total = counts.cumsum(), 0.0  # under[b] counts the scores in the bins before b
    for k, score in enumerate(scores[rows]):
        worst = n - under[int((score - TIE) * bins + 1)]
        best = n + 1 - under[int((score + TIE) * bins + 2)]
        total += max(_penalty(worst, levels[k], edges), -_penalty(best, levels[k], edges), 0.0)
    return total
