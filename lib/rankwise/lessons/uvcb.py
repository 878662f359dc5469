"""The paper's case study: ranking petroleum substances by their polycyclic aromatic compounds (PAC)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rankwise import catalogue, tables
from rankwise.checks import check_choice, check_number
from rankwise.toxpi import Fit, rank_error, scale_slices
from rankwise.toxpi.fitting.levels import check_shares
from rankwise.toxpi.ranking import apportion, level_of_rank

SHARES = (0.2, 0.3, 0.5)
COLUMNS = ["P1_2_index", "P3_index", "P4_index", "P5_index", "P6_index", "P7_index"]
RINGS = ["1-2 rings", "3 rings", "4 rings", "5 rings", "6 rings", "7+ rings"]

# The references of Fleming et al. 2024, from their script, level by level.
PAPER_REFERENCES = """
096B_UDAE 102_CGO 164_HFO 168_SRGO 172_SRGO 176_VHGO 183_VHGOa
017_HFO 031_HFO 082_UATO 084_UATO 091_HFO 166_HFO 170_SRGO 174_OGO 178_VHGO 180_VHGO 192_BITUMENS
007_HFO 009_gasoline 041_CGO 043_kerosine 049_kerosine 059_dieselfuel 074_OLBO 086_kerosine 092_OLBO
103_gasoline 115_OLBO 119_OLBO 128_kerosine 132_gasoline 138_OLBO 140_OLBO 141_gasoline 187_2__OGO
"""


@dataclass(frozen=True, eq=False)
class Substances:
    """The data of the case study. `load` makes them and describes their attributes."""

    contents: pd.DataFrame
    classes: pd.Series
    true_ranks: pd.Series
    files: Sequence[Path] = ()

    @property
    def simulated(self) -> bool:
        return not self.files

    @property
    def slices(self) -> pd.DataFrame:
        return scale_slices(self.contents)

    def levels(self, shares: Sequence[float] = SHARES) -> pd.Series:
        """Cut the true ranking into levels that hold these shares. Level 1 is the most active."""
        n = len(self.true_ranks)
        levels = level_of_rank(self.true_ranks, apportion(check_shares(shares, n), n))
        return pd.Series(levels + 1, self.true_ranks.index, name="level")

    def references(self, count: int = 36, shares: Sequence[float] = SHARES, draw: int = 0) -> pd.Series:
        """Draw references from each level in proportion, among the substances that have some PAC.

        On the real data, draw 0 of 36 references is the paper's own choice.
        """
        levels = self.levels(shares)[self.contents.to_numpy().any(axis=1)]
        if (check_number("references", count, 2), check_number("draw", draw, 0)) == (36, 0) and self.files:
            return levels[PAPER_REFERENCES.split()]
        rng, chosen = np.random.default_rng(draw), []
        for level, wanted in enumerate(apportion(shares, count).clip(0), 1):
            pool = np.flatnonzero(levels == level)
            if wanted > len(pool):
                raise ValueError(
                    f"Level {level} must give {wanted} references, but only {len(pool)} of its substances "
                    "have any PAC. Use fewer `references`."
                )
            chosen += sorted(rng.choice(pool, wanted, replace=False))
        return levels.iloc[chosen]

    def measure(self, fits: Mapping[object, Fit]) -> pd.DataFrame:
        """Make a table with one row per fit: its weights, and how well it recovers the true ranking."""
        true = self.true_ranks
        rows = [
            (
                *fit.weights,
                fit.fitness,
                fit.ranks.corr(true),
                100 * rank_error(fit.ranks, true),
                np.count_nonzero(fit.scores),
            )
            for fit in fits.values()
        ]
        columns = [*RINGS, "fitness", "correlation", "error (%)", "non-zero scores"]
        return pd.DataFrame(rows, pd.Index(fits, name="fit"), columns)


def load(data: str = "auto") -> Substances:
    """Load the 141 petroleum substances of House et al. (2021), or simulated ones like them.

    Parameters
    ----------
    data
        "uvcb" is the real data, which is downloaded if need be. "practice" is simulated. "auto" takes the
        real data if it is at hand, and downloads nothing.

    Returns
    -------
    Substances
        `contents` is the PAC in percent by weight, and `slices` is the same scaled from 0 to 1. `true_ranks`
        is the rank in the cell assays, and `classes` is the kind of petroleum product. `simulated` says
        whether the data are made up, and `files` lists the files that were read.

        `levels(shares)` cuts the true ranking into levels; the paper's shares are `SHARES`.
        `references(count=36, shares=SHARES, draw=0)` draws references among the substances that have some
        PAC. `measure(fits)` takes a dict of fits and gives one row for each: its weights, fitness, rank
        correlation, error in percent, and number of scores above 0.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> substances = load("practice")
    >>> fit = toxpi.fit_weights(substances.slices, substances.references(), shares=SHARES, method="ga")
    >>> substances.measure({"GA": fit}).shape
    (1, 10)
    """
    check_choice("data", data, ("auto", "uvcb", "practice"))
    if data == "practice" or (data == "auto" and not catalogue.at_hand("uvcb")):
        return _practice()
    files = catalogue.files("uvcb")
    pac, ranking = map(tables.read, files)
    names, order = pd.Index(pac.text("Substance"), name="substance"), pd.Index(ranking.text("Name"))
    if sorted(names) != sorted(order):
        raise ValueError("The two files of the data set uvcb must list the same substances.")
    contents = pd.DataFrame(pac.numbers(COLUMNS).to_numpy(), names, RINGS)
    true_ranks = pd.Series(order.get_indexer(names) + 1, names, name="true rank")
    return Substances(contents, pac.text("Class").set_axis(names), true_ranks, files)


def _practice(n: int = 141) -> Substances:
    """Made-up substances with the real data's awkward features: skew, correlated slices, noise and zeros."""
    rng = np.random.default_rng(0)
    names = pd.Index([f"practice_{number + 1:03}" for number in range(n)], name="substance")
    kinds = rng.choice(5, n)
    classes = np.take(["light", "middle", "heavy", "refined", "wax"], kinds)
    rings = np.take([0.5, 2.8, 5, 4, 4], kinds) + rng.normal(0, 0.7, n)  # the commonest number of rings
    shape = np.exp(-((np.arange(2, 8) - rings[:, None]) ** 2) / 2) * rng.lognormal(0, 0.4, (n, 6))
    totals = np.take([1, 5, 5, 0.3, 0], kinds) * rng.lognormal(0, 0.8, n)
    contents = pd.DataFrame(shape, names, RINGS).mul(totals / shape.sum(axis=1), axis=0).round(2)
    activity = np.log(scale_slices(contents) @ [0, 0.8, 0.1, 0.1, 0, 0] + 0.002) + rng.normal(0, 0.6, n)
    true_ranks = activity.rank(ascending=False).astype(int).rename("true rank")
    return Substances(contents, pd.Series(classes, names, name="Class"), true_ranks)
