"""EvoTSP: lists of weighted pair rules, bred for accuracy and smallness (EvoTSP paper, section 4).

    fitness = accuracy - pair_price * pairs - gene_price * distinct genes

An individual is an array with one row per rule. `fitness` is this formula, and `evolve` is the loop
of the paper's Figure 2.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from rankwise.kernels import kernel

HIGHER, LOWER, VOTES, WEIGHT = range(4)  # the columns of a rule
ADD, REMOVE, REPLACE, EXCHANGE, REWEIGH, SWITCH = range(6)  # the mutations
VOTED, LEAD, WINNER = range(3)  # for each sample: whether it got a vote, the most support, and for what
FIRST_RULES, MAX_RULES = 5, 40
UNIT = 256  # a weight of 1. Weights are powers of two from 1 / UNIT to UNIT, so votes add up exactly.
WITH_A_MATE = 0.9  # the share of crossovers that are not with the best individual
DIPOLE_TRIES = 200  # on constant data no pair separates two samples
LOCAL_EVERY, NEIGHBOURS = 100, 1000  # one child in so many gets local search, which tries so many genes
VECTOR = 16  # samples that a loop takes at a time
PRECISION = 1e12  # fitness is rounded, so that an error of rounding is no gain

# These functions allocate nothing, so numba's private `_nrt=False` can stop it from counting references to
# their arrays. With that counting, a fit of alon takes 71 ms instead of 27 ms.
operator = kernel(_nrt=False, forceinline=True, no_cfunc_wrapper=True, fastmath={"reassoc"})
helper = partial(operator, no_cpython_wrapper=True)  # Python cannot call these, which shortens compiling


class Problem(NamedTuple):
    """The training samples, sorted by class and padded to whole vectors with samples of weight 0."""

    values: NDArray  # genes by samples
    codes: NDArray
    weights: NDArray  # which add up to 1
    support: NDArray[np.int32]  # room for the votes, by class and sample
    marks: NDArray[np.int32]  # room for three more rows: see VOTED
    credit: NDArray  # room for two rows of samples' weights
    cumulative: NDArray  # of the weights, without the padding
    class_starts: NDArray  # the weight before each class, and then 1
    pair_price: float
    gene_price: float


class Population(NamedTuple):
    rules: NDArray  # individuals by MAX_RULES by the four columns
    n_rules: NDArray
    fitness: NDArray  # NaN for an individual that has changed since it was evaluated


def make_problem(
    values: NDArray,
    genes: NDArray,
    codes: NDArray,
    weights: NDArray,
    pair_price: float = 0,
    gene_price: float = 0,
) -> Problem:
    """The problem of some genes, which its rules number from 0, and of the samples that have a weight."""
    counted = np.flatnonzero(weights)
    # An order that follows from the samples, so that shuffling them changes nothing.
    looks = np.argsort(values[np.ix_(counted, genes[:32])], axis=1, kind="stable")
    order = counted[np.lexsort((*looks.T, codes[counted]))]
    padding = (0, -len(order) % VECTOR)
    samples, shares = np.pad(order, padding, "edge"), weights[order] / weights.sum()
    cumulative = np.append(0, shares.cumsum())
    by_gene = values.T if len(genes) == values.shape[1] else values.T[genes]
    return Problem(
        values=np.ascontiguousarray(by_gene.take(samples, axis=1), np.float64),
        codes=codes[samples].astype(np.int32),
        weights=np.pad(shares, padding),
        support=np.empty((codes.max() + 1, len(samples)), np.int32),
        marks=np.empty((3, len(samples)), np.int32),
        credit=np.empty((2, len(samples))),
        cumulative=cumulative[1:],
        class_starts=cumulative[np.searchsorted(codes[order], np.arange(codes.max() + 2))],
        pair_price=float(pair_price),
        gene_price=float(gene_price),
    )


@operator
def fitness(problem: Problem, rules: NDArray) -> float:
    """Section 4.2."""
    price = problem.pair_price * len(rules) + problem.gene_price * _n_genes(rules)
    return np.rint((accuracy(problem, rules) - price) * PRECISION) / PRECISION


@operator
def accuracy(problem: Problem, rules: NDArray) -> float:
    """A rule gives its weight to its class when it holds, takes it away when it fails, and else abstains."""
    support, voted = problem.support, problem.marks[VOTED]
    for code in range(len(support)):
        for sample in range(len(voted)):
            support[code, sample] = voted[sample] = 0
    for rule in rules:
        higher, lower = problem.values[rule[HIGHER]], problem.values[rule[LOWER]]
        tally, weight = support[rule[VOTES]], rule[WEIGHT]
        for sample in range(len(voted)):
            against = -weight if higher[sample] < lower[sample] else 0
            vote = weight if higher[sample] > lower[sample] else against
            tally[sample] += vote
            voted[sample] |= vote
    return _credit(problem, problem.credit[0])


@helper
def _credit(problem: Problem, credit: NDArray) -> float:
    """The weight of each sample that got a vote and whose class leads. The first of equal classes leads."""
    voted, lead, winner = problem.marks[VOTED], problem.marks[LEAD], problem.marks[WINNER]
    for sample in range(len(credit)):
        lead[sample], winner[sample] = problem.support[0, sample], 0
    for code in range(1, len(problem.support)):
        for sample in range(len(credit)):
            votes, most, leader = problem.support[code, sample], lead[sample], winner[sample]
            lead[sample], winner[sample] = max(votes, most), code if votes > most else leader
    total = 0.0
    for sample in range(len(credit)):
        right = (winner[sample] == problem.codes[sample]) & (voted[sample] != 0)
        credit[sample] = earned = problem.weights[sample] * right
        total += earned
    return total


@kernel
def evolve(
    problem: Problem,
    population: Population,
    history: NDArray,
    generations: slice,
    crossover: float,
    mutation: float,
    patience: int,
    local_every: int | None,
    rng: Generator,
) -> tuple[Population, int]:
    """Breed these generations, unless the search ends first. Return the newest one and its number.

    A row of `history` gets the best and mean fitness, and the best individual's numbers of pairs and genes.
    """
    for generation in range(generations.start, generations.stop):
        best, row = population.fitness.argmax(), history[generation]
        rules = population.rules[best, : population.n_rules[best]]
        row[0], row[1], row[2], row[3] = (
            population.fitness[best],
            population.fitness.mean(),
            len(rules),
            _n_genes(rules),
        )
        earlier = generation - patience
        if generation == len(history) - 1 or (earlier >= 0 and row[0] <= history[earlier, 0]):
            return population, generation
        children = _empty(len(population.fitness))
        select(population, best, children, rng)
        cross(children, crossover, rng)
        mutate(problem, children, mutation, rng)
        if local_every is not None:  # with None, numba does not even compile local search
            for child in range(1, len(children.fitness), local_every):
                _improve(problem, children, child, rng)
        evaluate(problem, children)
        population = children
    return population, generations.stop


@kernel
def first_generation(problem: Problem, size: int, rng: Generator) -> Population:
    """Section 4.1: each individual gets one to five dipole rules."""
    population = _empty(size)
    for one in range(size):
        population.n_rules[one], population.fitness[one] = 1 + _below(rng, FIRST_RULES), np.nan
        for rule in population.rules[one, : population.n_rules[one]]:
            _dipole(problem, rule, rng)
    evaluate(problem, population)
    return population


@operator
def select(parents: Population, best: int, children: Population, rng: Generator) -> None:
    """Section 4.4: child 0 is the best parent, which no operator changes, and the rest are drawn by rank.

    The fitter of two is the r-th worst of N with the chance 2(r - 1) / N(N - 1), which is linear ranking.
    """
    size = len(parents.fitness)
    for child in range(size):
        one = _below(rng, size)
        other = _another(rng, size, one)
        fitter = one if parents.fitness[one] >= parents.fitness[other] else other
        parent = fitter if child else best
        children.n_rules[child], children.fitness[child] = parents.n_rules[parent], parents.fitness[parent]
        for at in range(parents.n_rules[parent]):
            for column in range(4):
                children.rules[child, at, column] = parents.rules[parent, at, column]


@operator
def cross(children: Population, chance: float, rng: Generator) -> None:
    """Section 4.3: a child swaps a rule with the next child that is to do so, or takes one of the best."""
    waiting = 0
    for child in range(1, len(children.fitness)):
        if rng.random() >= chance:
            continue
        if rng.random() >= WITH_A_MATE:
            exchange_rule(children, child, 0, rng)
        elif waiting:
            exchange_rule(children, child, waiting, rng)
            waiting = 0
        else:
            waiting = child


@operator
def exchange_rule(children: Population, child: int, mate: int, rng: Generator) -> None:
    """Swap a random rule of each. The best individual, number 0, gives and does not take."""
    rule = children.rules[child, _below(rng, children.n_rules[child])]
    other = children.rules[mate, _below(rng, children.n_rules[mate])]
    for column in range(4):
        mine, theirs = rule[column], other[column]
        if mine != theirs:
            rule[column], children.fitness[child] = theirs, np.nan
            if mate != 0:
                other[column], children.fitness[mate] = mine, np.nan


@operator
def mutate(problem: Problem, children: Population, chance: float, rng: Generator) -> None:
    """Section 4.3: the six mutations are equally likely."""
    for child in range(1, len(children.fitness)):
        if rng.random() < chance:
            mutate_child(problem, children, child, _below(rng, 6), rng)


@operator
def mutate_child(problem: Problem, children: Population, child: int, mutation: int, rng: Generator) -> None:
    rules, n_rules = children.rules[child], children.n_rules[child]
    rule = rules[_below(rng, n_rules)]
    if mutation == ADD and n_rules < MAX_RULES:
        _dipole(problem, rules[n_rules], rng)
        children.n_rules[child] += 1
    elif mutation == REMOVE and n_rules > 1:
        for column in range(4):
            rule[column] = rules[n_rules - 1, column]
        children.n_rules[child] -= 1
    elif mutation == REPLACE:
        _dipole(problem, rule, rng)
    elif mutation == EXCHANGE:
        side = _below(rng, 2)
        rule[side] = _another(rng, len(problem.values), rule[1 - side])
    elif mutation == REWEIGH:
        rule[WEIGHT] = min(rule[WEIGHT] * 2, UNIT**2) if rng.random() < 0.5 else max(rule[WEIGHT] // 2, 1)
    elif mutation == SWITCH:
        rule[HIGHER], rule[LOWER] = rule[LOWER], rule[HIGHER]
    children.fitness[child] = np.nan


@helper
def _dipole(problem: Problem, rule: NDArray, rng: Generator) -> None:
    """Section 4.1: draw two samples of different classes, then genes until a pair tells them apart."""
    values, one = problem.values, _sample_at(problem, rng.random())
    code = problem.codes[one]
    start, share = problem.class_starts[code], problem.class_starts[code + 1] - problem.class_starts[code]
    mass = rng.random() * (1 - share)
    other = _sample_at(problem, mass if mass < start else mass + share)
    for _ in range(DIPOLE_TRIES):
        a = _below(rng, len(values))
        b = _another(rng, len(values), a)
        if values[b, one] > values[a, one]:
            a, b = b, a
        if values[a, one] > values[b, one] and values[a, other] < values[b, other]:
            break
    rule[HIGHER], rule[LOWER], rule[VOTES], rule[WEIGHT] = a, b, code, UNIT


@operator
def evaluate(problem: Problem, population: Population) -> None:
    for one in range(len(population.fitness)):
        if np.isnan(population.fitness[one]):
            population.fitness[one] = fitness(problem, population.rules[one, : population.n_rules[one]])


@helper
def _improve(problem: Problem, children: Population, child: int, rng: Generator) -> None:
    """Local search, beyond the paper: replace a rule, add two or do neither, and then tune every gene.

    One new rule cannot outvote an old one of its weight, so single mutations seldom grow a model.
    """
    rules, n_rules = children.rules[child], children.n_rules[child]
    chosen, n_new = _below(rng, n_rules), _below(rng, 3)
    weight, first = rules[chosen, WEIGHT], n_rules if n_new == 2 else chosen
    for at in range(first, min(first + n_new, MAX_RULES)):
        _dipole(problem, rules[at], rng)
        rules[at, WEIGHT], n_rules = weight, max(n_rules, at + 1)
    children.n_rules[child], children.fitness[child] = n_rules, np.nan
    for at in range(n_rules - 1, -1, -1):
        for side in range(2):
            _tune(problem, rules[:n_rules], rules[at], 1 - side, rng)


@helper
def _tune(problem: Problem, rules: NDArray, rule: NDArray, side: int, rng: Generator) -> None:
    """Put the best of a run of genes on one side of a rule, unless fitness falls."""
    values, tally = problem.values, problem.support[rule[VOTES]]
    gain, loss = problem.credit[0], problem.credit[1]
    before, old, partner = fitness(problem, rules), rule[side], rule[1 - side]
    # Each sample's credit if the rule were to hold there, and if it were to fail.
    for sample in range(len(tally)):
        tally[sample] += 2 * rule[WEIGHT] * (values[rule[HIGHER], sample] < values[rule[LOWER], sample])
    _credit(problem, gain)
    for sample in range(len(tally)):
        tally[sample] -= 2 * rule[WEIGHT]
    _credit(problem, loss)
    first, most = _below(rng, len(values)), -np.inf
    for step in range(min(NEIGHBOURS, len(values))):
        gene, gained = (first + step) % len(values), 0.0
        higher, lower = (values[gene], values[partner]) if side == HIGHER else (values[partner], values[gene])
        for sample in range(len(tally)):
            gained += (gain[sample] - loss[sample]) * (higher[sample] > lower[sample])
        if gained > most and gene != partner:
            rule[side], most = gene, gained
    if fitness(problem, rules) < before:
        rule[side] = old


@helper
def _n_genes(rules: NDArray) -> int:
    distinct = 0
    for at in range(len(rules)):
        for side in range(2):
            gene, new = rules[at, side], True
            for earlier in range(at):
                new &= (gene != rules[earlier, HIGHER]) & (gene != rules[earlier, LOWER])
            distinct += new
    return distinct


@kernel
def _empty(size: int) -> Population:
    return Population(np.empty((size, MAX_RULES, 4), np.int32), np.empty(size, np.int64), np.empty(size))


@helper
def _sample_at(problem: Problem, mass: float) -> int:
    """The sample at this point of the cumulative weight."""
    before = 0
    for sample in range(len(problem.cumulative) - 1):
        before += problem.cumulative[sample] <= mass
    return before


@helper
def _below(rng: Generator, limit: int) -> int:
    return int(rng.random() * limit)  # in numba, rng.integers takes many times as long


@helper
def _another(rng: Generator, limit: int, taken: int) -> int:
    other = _below(rng, limit - 1)
    return other + (other >= taken)
