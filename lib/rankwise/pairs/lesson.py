"""What the lesson on gene pairs needs beyond the classifiers: diagrams, and the operators one at a time."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rankwise import drawing
from rankwise.checks import did_you_mean
from rankwise.pairs import evolution
from rankwise.pairs.base import Symbols, gene_label
from rankwise.pairs.evolution import COUNT, MAX_RULES, MUTATIONS, UNIT
from rankwise.pairs.evotsp import Training


def find_gene(text: str, genes: pd.Index, symbols: Symbols = None) -> str:
    """The probe meant by a probe name, a label or a gene symbol (which gives its first probe)."""
    text = text.strip()
    for name in (text, text.split(" (")[0]):
        if name in genes:
            return name
    known = pd.Series(symbols, dtype=object).reindex(genes).dropna()
    if len(probes := known.index[known.str.casefold() == text.casefold()]) == 0:
        raise ValueError(f"No probe or gene symbol is called {text!r}.{did_you_mean(text, [*genes, *known])}")
    return probes[0]


def operators_at_work(
    X: pd.DataFrame, y: pd.Series, alpha: float, seed: int, symbols: Symbols = None
) -> tuple[list[str], pd.DataFrame]:
    """The fittest individual of three rules in a first generation, and what each operator makes of it."""
    classes, codes = np.unique(y, return_inverse=True)
    is_larger = np.arange(len(classes)) == np.bincount(codes).argmax()
    problem = Training(X.to_numpy(float), codes, is_larger, None, seed).problem(
        np.ones(len(y)), 2 * alpha, alpha
    )
    population, scores = np.zeros((200, MAX_RULES + 1, 4), np.int32), np.empty(200)
    evolution.populate(problem, population, scores)
    ranked = population[np.argsort(-scores, kind="stable")]
    best, parent, mate = ranked[0], *[one for one in ranked[1:] if one[COUNT] == 3][:2]

    def in_words(individual: np.ndarray) -> list[str]:
        return [
            f"{gene_label(X.columns[higher], symbols)} > {gene_label(X.columns[lower], symbols)} "
            f"→ {classes[votes]}, weight {weight / UNIT:g}"
            for higher, lower, votes, weight in individual[: individual[COUNT]]
        ]

    children = {
        name: parent.copy() for name in ("none", "cross with a mate", "cross with the best", *MUTATIONS)
    }
    evolution.cross(problem, children["cross with a mate"], mate, True)
    evolution.cross(problem, children["cross with the best"], best, False)
    for variant, name in enumerate(MUTATIONS):
        evolution.mutate(problem, children[name], variant)
    before, rows = in_words(parent), {}
    for name, child in children.items():
        after = in_words(child)
        lost = ", ".join(str(number) for number, rule in enumerate(before, 1) if rule not in after)
        gained = "; ".join(rule for rule in after if rule not in before)
        rows[name] = {"loses rule": lost, "gains": gained, "fitness": evolution.fitness(problem, child)}
    return before, pd.DataFrame.from_dict(rows, orient="index").rename_axis("operator")


def family_tree() -> Figure:
    """How the methods descend from TSP, after Figure 1 of Czajkowski and Kretowski (2014)."""
    boxes = {
        "TSP\none pair": (0, 1),
        "k-TSP\nk pairs that share no gene": (1.1, 2),
        "TST\nthe order of three genes": (1.1, 0),
        "TSPDT\na tree of k-TSP tests": (2.4, 2.6),
        "TSN\nthe order of N genes": (2.4, 0),
        "EvoTSP\nweighted pairs that\nmay share genes": (3.3, 1.2),
    }
    arrows = [(0, 1, "more pairs"), (0, 2, "more genes"), (1, 3, ""), (2, 4, ""), (1, 5, ""), (4, 5, "")]
    figure, axes = drawing.figure(size=(8, 3.2))
    drawing.diagram(axes, boxes, arrows)
    return figure


def evolutionary_loop() -> Figure:
    """The steps of the search, after Figure 2 of the same paper."""
    boxes = {
        "Start\n1 to 5 dipole\nrules each": (0, 1),
        "Score\nfitness of each\nindividual": (1, 1),
        "Stop?\nno gain for long,\nor out of time": (2, 1),
        "The best\nindividual is\nthe model": (3.1, 1),
        "Select\nby rank; keep\nthe best as it is": (2, 0),
        "Vary\ncrossover,\nthen mutation": (1, 0),
    }
    figure, axes = drawing.figure(size=(8, 2.8))
    drawing.diagram(
        axes, boxes, [(0, 1, ""), (1, 2, ""), (2, 3, "yes"), (2, 4, "no"), (4, 5, ""), (5, 1, "")]
    )
    return figure


def rule_graphs(models: dict[str, pd.DataFrame], symbols: Symbols = None) -> Figure:
    """Each table of rules as a graph: an arrow leads from `higher` to `lower` and shows the weight."""
    rows = max(map(len, models.values()))
    figure, panels = drawing.figure(1, len(models), (3.2 * len(models), 0.5 + 0.65 * rows), squeeze=False)
    for axes, (title, rules) in zip(panels.flat, models.items(), strict=True):
        places: dict[Any, tuple[int, int]] = {}
        for row, rule in enumerate(rules.itertuples()):  # A gene stays in the row of its first rule.
            places.setdefault(rule.higher, (0, -row))
            places.setdefault(rule.lower, (1 - places[rule.higher][0], -row))
        genes = list(places)
        arrows = [(genes.index(r.higher), genes.index(r.lower), f"{r.weight:g}") for r in rules.itertuples()]
        boxes = {gene_label(gene, symbols).replace(" (", "\n("): place for gene, place in places.items()}
        drawing.diagram(axes, boxes, arrows)
        axes.set_ylim(0.5 - rows, 0.5)
        axes.set_title(title, loc="center")
    return figure
