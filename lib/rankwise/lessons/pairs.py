"""For the lesson on gene pairs: probes by name, EvoTSP's operators one at a time, and models as arrows."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rankwise import drawing
from rankwise.checks import find_name
from rankwise.kernels.pairs import evotsp as evolution
from rankwise.pairs.genes import Symbols, gene_label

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
    """The probe that a name or a label such as `1636_g_at (ABL1)` means, or every probe of a gene symbol."""
    for name in (text.strip(), text.split(" (")[0].strip()):
        if name in genes:
            return [name]
    known = pd.Series(symbols, dtype=object).reindex(genes).dropna()
    name = find_name(text, [*known.unique(), *genes], "probe or gene symbol")
    return [name] if name in genes else known.index[known == name].tolist()


def operators_at_work(X: pd.DataFrame, y: pd.Series, alpha: float, seed: int) -> pd.DataFrame:
    """A row for a parent of three rules, and one for what each of the search's operators makes of it."""
    classes, codes = np.unique(y, return_inverse=True)
    problem = evolution.pose(X.to_numpy(float), np.arange(X.shape[1]), codes, np.ones(len(y)))
    problem, rng = problem._replace(pair_price=2 * alpha, gene_price=alpha), np.random.default_rng(seed)
    first = evolution.first_generation(problem, 200, rng)
    best, *others = np.argsort(-first.fitness, kind="stable")
    parent, mate = [one for one in others if first.n_rules[one] == 3][:2]

    rows: dict[str, dict] = {}
    for name in ("the parent", "cross with a mate", "cross with the best", *MUTATIONS):
        family = evolution.Population(*(part[[best, parent, mate]] for part in first))
        if name in MUTATIONS:
            evolution.mutate_child(problem, family, 1, MUTATIONS.index(name), rng)
        elif name != "the parent":
            evolution.exchange_rule(family, 1, 2 if name == "cross with a mate" else 0, rng)
        evolution.evaluate(problem, family)
        rules = [
            f"{X.columns[higher]} > {X.columns[lower]} → {classes[votes]} × {weight / evolution.UNIT:g}"
            for higher, lower, votes, weight in family.rules[1, : family.n_rules[1]]
        ]
        if not rows:
            inherited = rules
        lost = [str(number) for number, rule in enumerate(inherited, 1) if rule not in rules]
        new = [rule for rule in rules if rule not in inherited]
        if not rows:
            new = [f"({number}) {rule}" for number, rule in enumerate(rules, 1)]
        rows[name] = {
            "loses rule": ", ".join(lost),
            "new rules": "; ".join(new),
            "fitness": family.fitness[1],
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("operator")


def rule_arrows(models: dict[str, pd.DataFrame], symbols: Symbols = None) -> Figure:
    """Each table of rules as arrows from `higher` to `lower`. A gene of several rules has its own colour."""
    n_rows = min(max(map(len, models.values())), MOST_ARROWS)
    figure, panels = drawing.figure(1, len(models), (7.5, 0.6 + 0.6 * n_rows), squeeze=False)
    for axes, (title, rules) in zip(panels.flat, models.items(), strict=True):
        uses = rules[["higher", "lower"]].stack().value_counts()
        colours = dict(zip(uses.index[uses > 1], drawing.colours(len(uses)), strict=False))
        for row, rule in enumerate(rules.head(n_rows).itertuples()):
            axes.annotate("", (0.62, row), (0.38, row), arrowprops={"arrowstyle": "-|>", "color": "0.3"})
            axes.text(0.5, row - 0.08, f"{rule.weight:g}", ha="center", va="bottom")
            for gene, x, side in ((rule.higher, 0.35, "right"), (rule.lower, 0.65, "left")):
                name = "\n(".join(drawing.short(part, 11) for part in gene_label(gene, symbols).split(" ("))
                box = {"boxstyle": "round", "facecolor": colours.get(gene, "0.8"), "alpha": 0.3}
                axes.text(x, row, name, ha=side, va="center", size=8, bbox=box, in_layout=False)
        axes.set(xlim=(0, 1), ylim=(n_rows - 0.5, -0.5))
        axes.set_title(title if len(rules) <= n_rows else f"{title}, first {n_rows} rules", loc="center")
        axes.set_axis_off()
    return figure
