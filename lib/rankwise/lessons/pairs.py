"""For the lessons on gene pairs: probes by name, EvoTSP's operators one at a time, and models as arrows."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rankwise import drawing
from rankwise.checks import find_name
from rankwise.kernels.pairs import evotsp as evolution
from rankwise.pairs.genes import Symbols, gene_label
from rankwise.palette import COLOURS

MUTATIONS = (
    "add a pair",
    "remove a pair",
    "replace a pair",
    "exchange a gene",
    "change a weight",
    "switch sign",
)
MOST_ARROWS = 6


def probes_of(text: str, genes: pd.Index, symbols: Symbols = None) -> list:
    """Find the probes that a reader means.

    Parameters
    ----------
    text : str
        A probe, a label such as "1636_g_at (ABL1)", or a gene symbol.
    genes : Index
        The probes of the study.
    symbols : mapping, optional
        The gene symbol of each probe.

    Returns
    -------
    list
        The one probe, or every probe of the symbol. An unknown name raises ValueError.

    Examples
    --------
    >>> probes_of("abl1", pd.Index(["1_at", "2_at", "3_at"]), {"2_at": "ABL1", "3_at": "ABL1"})
    ['2_at', '3_at']
    """
    known = pd.Series(symbols, dtype=object).reindex(genes).dropna()
    name = text if text in genes else find_name(text.split(" (")[0], [*known, *genes], "probe or gene symbol")
    return [name] if name in genes else known.index[known == name].tolist()


def operators_at_work(X: pd.DataFrame, y: pd.Series, alpha: float, seed: int) -> pd.DataFrame:
    """Apply each operator of the library's EvoTSP to one individual of a first generation.

    Parameters
    ----------
    X, y
        Samples by genes, and the class of each sample.
    alpha : float
        The price of size in the fitness.
    seed : int
        Decides the individual and the operators' choices.

    Returns
    -------
    DataFrame
        One row for a parent of three rules, and one for its child under each operator. The columns are
        `rules` and `fitness`.

    Examples
    --------
    >>> X = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 30)))
    >>> operators_at_work(X, pd.Series(["a", "b"] * 10), 0.005, 0).index[-1]
    'switch sign'
    """
    classes, codes = np.unique(y, return_inverse=True)
    problem = evolution.make_problem(X.to_numpy(float).T, codes, np.ones(len(y)), 2 * alpha, alpha)
    rng = np.random.default_rng(seed)
    first = evolution.first_generation(problem, 200, rng).view(np.recarray)
    members = [first.fitness.argmax(), *np.flatnonzero(first.n_rules == 3)[:2]]  # best, parent and mate
    rows = {}
    for name in ("the parent", "cross with a mate", "cross with the best", *MUTATIONS):
        family = first[members]
        if name in MUTATIONS:
            evolution.mutate_child(problem, family[1], MUTATIONS.index(name), rng)
        elif "cross" in name:
            evolution.exchange_rule(family, 1, 2 if "mate" in name else 0, rng)
        evolution.evaluate(problem, family)
        rules = "; ".join(
            f"{X.columns[higher]} > {X.columns[lower]} → {classes[votes]} × {weight / evolution.UNIT:g}"
            for higher, lower, votes, weight in family.rules[1, : family.n_rules[1]]
        )
        rows[name] = {"rules": rules, "fitness": family.fitness[1]}
    return pd.DataFrame.from_dict(rows, orient="index")


def rule_arrows(models: dict[str, pd.DataFrame], symbols: Symbols = None) -> Figure:
    """Draw each rule as an arrow from its higher gene to its lower one. A gene in several rules has a colour.

    Parameters
    ----------
    models : dict
        The title of each panel, and its rules as a table with the columns `higher`, `lower` and `weight`.
        The first six rules are drawn.
    symbols : mapping, optional
        The gene symbol of each probe.

    Returns
    -------
    Figure

    Examples
    --------
    >>> chain = pd.DataFrame({"higher": ["A", "B"], "lower": ["B", "C"], "weight": 1})
    >>> rule_arrows({"A chain": chain}).axes[0].get_title()
    'A chain'
    """
    for axes, (title, rules) in drawing.panels(
        models.items(), 3.5, len(models), ylim=(MOST_ARROWS - 0.5, -0.5)
    ):
        uses = rules[["higher", "lower"]].stack()
        colours = dict(zip(uses[uses.duplicated()], cycle(COLOURS)))
        for row, rule in enumerate(rules.head(MOST_ARROWS).itertuples()):
            axes.text(0.5, row, f"{rule.weight:g}\n⟶\n", ha="center", va="center")
            for gene, x, side in ((rule.higher, 0.4, "right"), (rule.lower, 0.6, "left")):
                box = {"boxstyle": "round", "facecolor": colours.get(gene, "0.8"), "alpha": 0.3}
                name = drawing.wrap(gene_label(gene, symbols), 12)
                axes.text(x, row, name, ha=side, va="center", size=7.5, bbox=box, in_layout=False)
        axes.set_title(title if len(rules) <= MOST_ARROWS else f"{title}, first six rules", loc="center")
        axes.set_axis_off()
    return axes.figure
