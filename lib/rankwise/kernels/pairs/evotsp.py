"""EvoTSP: lists of weighted pair rules, bred for accuracy and smallness (EvoTSP paper, section 4).

    fitness = accuracy - pair_price * pairs - gene_price * distinct genes

An individual is a record with one row per rule, and a population is an array of them. `fitness` is this
formula, and `evolve` is the loop of the paper's Figure 2.
"""

from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from rankwise.kernels import kernel

HIGHER, LOWER, VOTES, WEIGHT = range(4)  # the columns of a rule
ADD, REMOVE, REPLACE, EXCHANGE, REWEIGH, SWITCH = range(6)  # the mutations
FIRST_RULES, MAX_RULES = 5, 40
UNIT = 256  # a weight of 1. Weights are powers of two from 1 / UNIT to UNIT, so votes add up exactly.
WITH_A_MATE = 0.9  # the share of crossovers that are not with the best individual
DIPOLE_TRIES = 200  # on constant data no pair separates two samples
LOCAL_EVERY, NEIGHBOURS = 100, 1000  # one child in so many gets local search, which tries so many genes
VECTOR = 16  # samples that a loop takes at a time
PRECISION = 1e12  # fitness is rounded, so that an error of rounding is no gain
# The fitness is NaN if the individual has changed since it was evaluated.
INDIVIDUAL = np.dtype([("rules", np.int32, (MAX_RULES, 4)), ("n_rules", np.int64), ("fitness", float)])
Population: TypeAlias = Any  # an array of INDIVIDUAL, whose fields numba shows as attributes

# These functions allocate nothing, so numba's private `_nrt=False` can stop it from counting references to
# their arrays. With that counting, a fit of alon takes 71 ms instead of 27 ms.
operator = kernel(_nrt=False, forceinline=True, no_cfunc_wrapper=True, fastmath={"reassoc"})
helper = partial(operator, no_cpython_wrapper=True)  # Python cannot call these, which shortens compiling


class Problem(NamedTuple):
    """The training samples, sorted by class and padded to whole vectors with samples of weight 0."""

    values: NDArray  # genes by samples
    codes: NDArray
    weights: NDArray  # which add up to 1
    cumulative: NDArray  # the weight before each sample but the first, without the padding
    class_starts: NDArray  # the weight before each class, and then 1
    pair_price: float
    gene_price: float
    # Room to work in, with a column for each sample.
    support: NDArray[np.int32]  # the votes for each class
    voted: NDArray[np.int32]  # 0 if no rule has voted
    lead: NDArray[np.int32]  # the most support for any class
    credit: NDArray  # two rows of samples' weights


def make_problem(
    values: NDArray, codes: NDArray, weights: NDArray, pair_price: float, gene_price: float
) -> Problem:
    """The problem of the samples that have a weight. `values` are genes by samples."""
    counted = np.flatnonzero(weights)
    # An order that follows from the samples, so that shuffling them changes nothing.
    looks = np.argsort(values[:32, counted], axis=0, kind="stable")
    order = counted[np.lexsort((*looks, codes[counted]))]
    padding = (0, -len(order) % VECTOR)
    samples, shares = np.pad(order, padding, "edge"), weights[order] / weights.sum()
    cumulative = np.append(0, shares.cumsum())
    return Problem(
        values=np.ascontiguousarray(values.take(samples, axis=1), float),
        codes=codes[samples].astype(np.int32),
        weights=np.pad(shares, padding),
        cumulative=cumulative[1:-1],
        class_starts=cumulative[np.searchsorted(codes[order], np.arange(codes.max() + 2))],
        pair_price=float(pair_price),
        gene_price=float(gene_price),
        support=np.empty((codes.max() + 1, len(samples)), np.int32),
        voted=np.empty_like(samples, np.int32),
        lead=np.empty_like(samples, np.int32),
        credit=np.empty((2, len(samples))),
    )


@operator
def fitness(problem: Problem, rules: NDArray) -> float:
    """Section 4.2. A rule gives its weight to its class when it holds, and takes it away when it fails."""
    problem.support[:] = problem.voted[:] = 0
    for rule in rules:
        higher, lower = problem.values[rule[HIGHER]], problem.values[rule[LOWER]]
        tally, weight = problem.support[rule[VOTES]], rule[WEIGHT]
        for sample in range(len(tally)):
            against = -weight if higher[sample] < lower[sample] else 0
            vote = weight if higher[sample] > lower[sample] else against
            tally[sample] += vote
            problem.voted[sample] |= vote
    price = problem.pair_price * len(rules) + problem.gene_price * _n_genes(rules)
    return np.rint((_accuracy(problem, problem.credit[0]) - price) * PRECISION) / PRECISION


@helper
def _accuracy(problem: Problem, credit: NDArray) -> float:
    """A sample's `credit` is its weight, if it got a vote and its class leads. The first of equals leads."""
    for code in range(len(problem.support)):
        for sample in range(len(credit)):
            votes = problem.support[code, sample]
            if code == 0 or votes > problem.lead[sample]:
                right = (problem.codes[sample] == code) & (problem.voted[sample] != 0)
                problem.lead[sample], credit[sample] = votes, problem.weights[sample] * right
    total = 0.0
    for sample in range(len(credit)):
        total += credit[sample]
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
        best = population[population.fitness.argmax()]
        rules = best.rules[: best.n_rules]
        history[generation] = [best.fitness, population.fitness.mean(), len(rules), _n_genes(rules)]
        earlier = generation - patience
        if generation == len(history) - 1 or (earlier >= 0 and best.fitness <= history[earlier, 0]):
            return population, generation
        population = select(population, rng)
        cross(population, crossover, rng)
        mutate(problem, population, mutation, rng)
        if local_every is not None:  # with None, numba does not even compile local search
            for child in population[1::local_every]:
                _improve(problem, child, rng)
        evaluate(problem, population)
    return population, generations.stop


@kernel
def first_generation(problem: Problem, size: int, rng: Generator) -> Population:
    """Section 4.1: each individual gets one to five dipole rules."""
    population: Population = np.empty(size, INDIVIDUAL)
    for one in population:
        one.n_rules, one.fitness = 1 + _below(rng, FIRST_RULES), np.nan
        for rule in one.rules[: one.n_rules]:
            _dipole(problem, rule, rng)
    evaluate(problem, population)
    return population


@kernel
def select(parents: Population, rng: Generator) -> Population:
    """Section 4.4: child 0 is the best parent, which no operator changes, and the rest are drawn by rank.

    The fitter of two is the r-th worst of N with the chance 2(r - 1) / N(N - 1), which is linear ranking.
    """
    children = np.empty_like(parents)
    for child in range(len(parents)):
        one = _below(rng, len(parents))
        other = _another(rng, len(parents), one)
        children[child] = parents[one if parents[one].fitness >= parents[other].fitness else other]
    children[0] = parents[parents.fitness.argmax()]
    return children


@operator
def cross(children: Population, chance: float, rng: Generator) -> None:
    """Section 4.3: a child swaps a rule with the next child that is to do so, or takes one of the best."""
    waiting = 0
    for child in range(1, len(children)):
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
            rule[column], children[child].fitness = theirs, np.nan
            if mate != 0:
                other[column], children[mate].fitness = mine, np.nan


@operator
def mutate(problem: Problem, children: Population, chance: float, rng: Generator) -> None:
    """Section 4.3: the six mutations are equally likely."""
    for child in children[1:]:
        if rng.random() < chance:
            mutate_child(problem, child, _below(rng, 6), rng)


@operator
def mutate_child(problem: Problem, child: np.record, mutation: int, rng: Generator) -> None:
    rule, child.fitness = child.rules[_below(rng, child.n_rules)], np.nan
    if mutation == ADD and child.n_rules < MAX_RULES:
        _dipole(problem, child.rules[child.n_rules], rng)
        child.n_rules += 1
    elif mutation == REMOVE and child.n_rules > 1:
        child.n_rules -= 1
        for column in range(4):
            rule[column] = child.rules[child.n_rules, column]
    elif mutation == REPLACE:
        _dipole(problem, rule, rng)
    elif mutation == EXCHANGE:
        side = _below(rng, 2)
        rule[side] = _another(rng, len(problem.values), rule[1 - side])
    elif mutation == REWEIGH:
        rule[WEIGHT] = min(rule[WEIGHT] * 2, UNIT**2) if rng.random() < 0.5 else max(rule[WEIGHT] // 2, 1)
    elif mutation == SWITCH:
        rule[HIGHER], rule[LOWER] = rule[LOWER], rule[HIGHER]


@helper
def _dipole(problem: Problem, rule: NDArray, rng: Generator) -> None:
    """Section 4.1: draw two samples of different classes, then genes until a pair tells them apart."""
    values, one = problem.values, np.searchsorted(problem.cumulative, rng.random(), "right")
    code = problem.codes[one]
    start, end = problem.class_starts[code : code + 2]
    mass = rng.random() * (1 - (end - start))  # a place in the weight of the other classes
    other = np.searchsorted(problem.cumulative, mass if mass < start else mass + (end - start), "right")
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
    for one in population:
        if np.isnan(one.fitness):
            one.fitness = fitness(problem, one.rules[: one.n_rules])


@helper
def _improve(problem: Problem, child: np.record, rng: Generator) -> None:
    """Local search, beyond the paper: replace a rule, add two or do neither, and then tune every gene.

    One new rule cannot outvote an old one of its weight, so single mutations seldom grow a model.
    """
    chosen, n_new = _below(rng, child.n_rules), _below(rng, 3)
    weight, first = child.rules[chosen, WEIGHT], child.n_rules if n_new == 2 else chosen
    for rule in child.rules[first : first + n_new]:
        _dipole(problem, rule, rng)
        rule[WEIGHT] = weight
    rules = child.rules[: max(child.n_rules, first + n_new)]
    child.n_rules, child.fitness = len(rules), np.nan
    for rule in rules[::-1]:
        for side in (LOWER, HIGHER):
            _tune(problem, rules, rule, side, rng)


@helper
def _tune(problem: Problem, rules: NDArray, rule: NDArray, side: int, rng: Generator) -> None:
    """Put the best of a run of genes on one side of a rule, unless fitness falls."""
    values, tally = problem.values, problem.support[rule[VOTES]]
    gain, loss = problem.credit[0], problem.credit[1]  # numba does not vectorise rows that it unpacks
    before, old, partner = fitness(problem, rules), rule[side], rule[1 - side]
    # Each sample's credit if the rule were to hold there, and if it were to fail.
    for sample in range(len(tally)):
        tally[sample] += 2 * rule[WEIGHT] * (values[rule[HIGHER], sample] < values[rule[LOWER], sample])
    _accuracy(problem, gain)
    tally -= 2 * rule[WEIGHT]
    _accuracy(problem, loss)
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
    for at, rule in enumerate(rules):
        for gene in rule[:2]:
            distinct += gene not in rules[:at, :2]
    return distinct


@helper
def _below(rng: Generator, limit: int) -> int:
    return int(rng.random() * limit)  # in numba, rng.integers takes many times as long


@helper
def _another(rng: Generator, limit: int, taken: int) -> int:
    other = _below(rng, limit - 1)
    return other + (other >= taken)
