"""EvoTSP's evolutionary loop and operators (Czajkowski and Kretowski 2014, section 4).

An individual is an array with a row a rule. Its last row is no rule: it holds the number of rules.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankwise.kernels import kernel

HIGHER, LOWER, VOTES, WEIGHT = range(4)
COUNT = (-1, 0)
MAX_RULES = 40
UNIT = 256  # a weight of 1. Weights are powers of two from 1 / UNIT to UNIT, so votes add up exactly.
MAX_CLASSES = 256  # a tally is a multiple of this, plus its class's priority in a draw
MUTATIONS = (
    "add a pair",
    "remove a pair",
    "replace a pair",
    "exchange a gene",
    "change a weight",
    "switch sign",
)
ADD, REMOVE, REPLACE, EXCHANGE, REWEIGH, SWITCH = range(6)
DIPOLE_TRIES = 200  # on constant data no pair separates two samples
NEIGHBOURS = 1000  # genes that one step of local search tries

# Nothing here allocates. Without reference counts, passing a Problem between kernels is free.
operator = kernel(_nrt=False, no_cfunc_wrapper=True, fastmath={"reassoc"})


class Problem(NamedTuple):
    """The training data, sorted by class and padded with samples of weight 0, and room to work."""

    values: NDArray  # genes by samples, then a gene below all others and a gene above them
    genes: NDArray[np.intp]  # the candidates
    codes: NDArray[np.int32]
    weights: NDArray[np.float64]
    cumulative: NDArray[np.float64]  # weights, summed
    class_ends: NDArray[np.float64]  # 0, then `cumulative` at each class's last sample
    priority: NDArray[np.int32]  # by class; the highest wins a draw
    has_gaps: bool
    pair_price: float
    gene_price: float
    random: NDArray[np.uint64]  # the generator's state
    tally: NDArray[np.int32]  # classes by samples, then the winning tally and each sample's own priority
    credit: NDArray[np.float64]  # row 0: each sample's weight if `accuracy` found it right; row 1: spare


@operator
def _uniform(problem: Problem) -> float:
    """The next number of SplitMix64 (Steele, Lea and Flood 2014)."""
    problem.random[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = problem.random[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@operator
def _below(problem: Problem, limit: int) -> int:
    return int(_uniform(problem) * limit)


@operator
def _other_gene(problem: Problem, gene: int) -> int:
    other = gene
    while other == gene:
        other = problem.genes[_below(problem, len(problem.genes))]
    return other


@operator
def _sample_at(problem: Problem, mass: float) -> int:
    """The first sample whose cumulative weight passes `mass`."""
    first, length = 0, len(problem.cumulative)
    while length > 1:
        first += length // 2 * (problem.cumulative[first + length // 2 - 1] <= mass)
        length -= length // 2
    return first


@operator
def _dipole(problem: Problem, rule: NDArray) -> None:
    """Draw two samples of different classes, then random genes until a pair tells them apart."""
    total, values = problem.class_ends[-1], problem.values
    one = _sample_at(problem, _uniform(problem) * total)
    start, end = problem.class_ends[problem.codes[one]], problem.class_ends[problem.codes[one] + 1]
    mass = _uniform(problem) * (total - (end - start))
    other = _sample_at(problem, mass if mass < start else mass + (end - start))
    a = b = problem.genes[0]
    for _ in range(DIPOLE_TRIES):
        a = problem.genes[_below(problem, len(problem.genes))]
        b = _other_gene(problem, a)
        if values[b, one] > values[a, one]:
            a, b = b, a
        if values[a, one] > values[b, one] and values[a, other] <= values[b, other]:
            break
    rule[HIGHER], rule[LOWER], rule[VOTES], rule[WEIGHT] = a, b, problem.codes[one], UNIT


@operator
def _copy_rule(source: NDArray, target: NDArray) -> None:
    for field in range(4):
        target[field] = source[field]


@operator
def _copy(source: NDArray, target: NDArray) -> None:
    for at in range(-1, source[COUNT]):
        _copy_rule(source[at], target[at])


@operator
def _same(rule: NDArray, other: NDArray) -> bool:
    differences = 0
    for field in range(4):
        differences |= rule[field] ^ other[field]
    return differences == 0


@operator
def accuracy(problem: Problem, individual: NDArray) -> float:
    """The weighted share of samples that the vote gets right. One on which every rule abstains is wrong.

    A rule gives its weight to its class when it holds and takes it away when it does not.
    """
    values, tally, n_samples = problem.values, problem.tally, len(problem.weights)
    n_classes, nothing = len(problem.priority), np.int32(0)
    for code in range(n_classes):
        for sample in range(n_samples):
            tally[code, sample] = problem.priority[code]
    for at in range(individual[COUNT]):
        higher, lower = values[individual[at, HIGHER]], values[individual[at, LOWER]]
        own, vote = tally[individual[at, VOTES]], np.int32(individual[at, WEIGHT] * MAX_CLASSES)
        for sample in range(n_samples):
            against = np.int32(-vote) if higher[sample] <= lower[sample] else nothing
            own[sample] += vote if higher[sample] > lower[sample] else against
    winner, truth, credit, right = tally[0], tally[n_classes], problem.credit[0], 0.0
    for code in range(1, n_classes):
        for sample in range(n_samples):
            winner[sample] = max(winner[sample], tally[code, sample])
    for sample in range(n_samples):
        credit[sample] = problem.weights[sample] * ((winner[sample] & (MAX_CLASSES - 1)) == truth[sample])
    if problem.has_gaps:
        for sample in range(n_samples):
            winner[sample] = 0
        for at in range(individual[COUNT]):
            higher, lower = values[individual[at, HIGHER]], values[individual[at, LOWER]]
            for sample in range(n_samples):
                winner[sample] |= (higher[sample] > lower[sample]) | (higher[sample] <= lower[sample])
        for sample in range(n_samples):
            credit[sample] *= winner[sample]
    for sample in range(n_samples):
        right += credit[sample]
    return right / problem.class_ends[-1]


@operator
def _distinct_genes(individual: NDArray) -> int:
    distinct = 0
    for at in range(individual[COUNT]):
        for side in range(2):
            gene, new = individual[at, side], True
            for earlier in range(at):
                new &= (gene != individual[earlier, HIGHER]) & (gene != individual[earlier, LOWER])
            distinct += new
    return distinct


@operator
def fitness(problem: Problem, individual: NDArray) -> float:
    price = problem.pair_price * individual[COUNT] + problem.gene_price * _distinct_genes(individual)
    return accuracy(problem, individual) - price


@operator
def mutate(problem: Problem, individual: NDArray, variant: int) -> bool:
    """Apply one of MUTATIONS to a random rule, and say whether there was room for it."""
    count = individual[COUNT]
    rule = individual[_below(problem, count)]
    if (variant == ADD and count == MAX_RULES) or (variant == REMOVE and count == 1):
        return False
    if variant in (ADD, REPLACE):
        _dipole(problem, individual[count] if variant == ADD else rule)
        individual[COUNT] += variant == ADD
    elif variant == REMOVE:
        _copy_rule(individual[count - 1], rule)
        individual[COUNT] -= 1
    elif variant == EXCHANGE:
        side = int(_uniform(problem) < 0.5)
        rule[side] = _other_gene(problem, np.int64(rule[1 - side]))
    elif variant == REWEIGH:
        rule[WEIGHT] = (
            min(rule[WEIGHT] * 2, UNIT**2) if _uniform(problem) < 0.5 else max(rule[WEIGHT] // 2, 1)
        )
    else:
        rule[HIGHER], rule[LOWER] = rule[LOWER], rule[HIGHER]
    return True


@operator
def cross(problem: Problem, individual: NDArray, mate: NDArray, both_ways: bool) -> bool:
    """Take a random rule of the mate for one's own, which the mate may take in turn. Say if they differed."""
    own = individual[_below(problem, individual[COUNT])]
    other = mate[_below(problem, mate[COUNT])]
    if _same(own, other):
        return False
    for field in range(4):
        own[field], other[field] = other[field], own[field] if both_ways else other[field]
    return True


@operator
def _polish(problem: Problem, individual: NDArray, rule: NDArray, side: int) -> None:
    """Put the best of a run of candidates in place of one gene of a rule, unless fitness falls."""
    values, gain, before = problem.values, problem.credit[1], fitness(problem, individual)
    old, partner = rule[side], values[rule[1 - side]]
    # What each sample gains if the rule holds there, found by forcing the rule to fail and then to hold.
    for holds in range(2):
        rule[side] = len(values) - 2 + (holds ^ side)
        accuracy(problem, individual)
        for sample in range(len(gain)):
            gain[sample] = problem.credit[0, sample] - (gain[sample] if holds else 0)
    first, best = _below(problem, len(problem.genes)), -np.inf
    for step in range(min(NEIGHBOURS, len(problem.genes))):
        gene, gained = problem.genes[(first + step) % len(problem.genes)], 0.0
        higher, lower = (partner, values[gene]) if side else (values[gene], partner)
        for sample in range(len(gain)):
            gained += gain[sample] * (higher[sample] > lower[sample])
        if gained > best and gene != rule[1 - side]:
            rule[side], best = gene, gained
    if fitness(problem, individual) < before:
        rule[side] = old


@operator
def improve(problem: Problem, individual: NDArray) -> None:
    """Local search: replace a rule, add two or do neither, and then tune every gene, the newest first.

    One new rule cannot outvote an old one of its weight, so single mutations seldom grow a model.
    """
    kick, count = int(_uniform(problem) * 3), individual[COUNT]
    chosen = _below(problem, count)
    weight = individual[chosen, WEIGHT]
    first, stop = (chosen, chosen + kick) if kick < 2 else (count, min(count + 2, MAX_RULES))
    for at in range(first, stop):
        _dipole(problem, individual[at])
        individual[at, WEIGHT] = weight
    individual[COUNT] = max(count, stop)
    for place in range(2 * individual[COUNT] - 1, -1, -1):
        _polish(problem, individual, individual[place // 2], place % 2)


@operator
def populate(problem: Problem, population: NDArray, scores: NDArray) -> None:
    """Give each individual one to five dipole rules."""
    for at in range(len(population)):
        individual = population[at]
        individual[COUNT] = 1 + int(_uniform(problem) * 5)
        for rule in range(individual[COUNT]):
            _dipole(problem, individual[rule])
        scores[at] = fitness(problem, individual)


@operator
def select(problem: Problem, scores: NDArray) -> int:
    """Linear ranking without a sort: the fitter of two is the r-th worst of N with chance 2(r-1)/N(N-1)."""
    one, other = _below(problem, len(scores)), _below(problem, len(scores) - 1)
    other += other >= one
    return one if scores[one] >= scores[other] else other


@operator
def evolve(
    problem: Problem,
    populations: NDArray,
    scores: NDArray,
    history: NDArray,
    start: int,
    stop: int,
    patience: int,
    crossover: float,
    mutation: float,
    local_every: int | None,
) -> tuple[int, bool]:
    """Record and breed generations from `start`. Return the last recorded, and if patience ran out.

    Generation g is populations[g % 2]; once it is recorded, its best individual leads the other population.
    A row of `history` gets the best and mean fitness, and the best individual's numbers of pairs and genes.
    One child in `local_every` gets local search; with None that is not even compiled.
    """
    for generation in range(start, stop):
        parents, parent_scores = populations[generation % 2], scores[generation % 2]
        children, child_scores = populations[1 - generation % 2], scores[1 - generation % 2]
        elite, total = 0, 0.0
        for at in range(len(parents)):
            elite = at if parent_scores[at] > parent_scores[elite] else elite
            total += parent_scores[at]
        best, record = parents[elite], history[generation]
        record[0], record[1] = parent_scores[elite], total / len(parents)
        record[2], record[3] = best[COUNT], _distinct_genes(best)
        _copy(best, children[0])
        child_scores[0] = record[0]
        if generation >= patience and record[0] <= history[generation - patience, 0]:
            return generation, True

        waiting = 0  # a child that is to exchange a rule with the next such child
        for at in range(1, len(children)):
            parent = select(problem, parent_scores)
            _copy(parents[parent], children[at])
            child_scores[at] = parent_scores[parent]  # kept until a change makes it NaN
            if _uniform(problem) < crossover:
                exchange = _uniform(problem) < 0.9
                if exchange and not waiting:
                    waiting = at
                    continue
                if cross(problem, children[at], children[waiting] if exchange else best, exchange):
                    child_scores[at] = child_scores[waiting if exchange else at] = np.nan
                waiting = 0 if exchange else waiting
        for at in range(1, len(children)):
            if _uniform(problem) < mutation and mutate(problem, children[at], int(_uniform(problem) * 6)):
                child_scores[at] = np.nan
            if np.isnan(child_scores[at]):
                child_scores[at] = fitness(problem, children[at])
        if local_every is not None:
            for at in range(1, len(children), local_every):
                improve(problem, children[at])
                child_scores[at] = fitness(problem, children[at])
    return stop - 1, False
