"""The paper's case study: ranking petroleum substances by their polycyclic aromatic compounds (PAC)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rankwise import datasets, tables
from rankwise.checks import check_choice, check_number
from rankwise.toxpi.fit import Fit
from rankwise.toxpi.inputs import check_shares
from rankwise.toxpi.ranking import apportion, level_of_rank, rank_error
from rankwise.toxpi.transforms import scale_slices

SHARES = (0.2, 0.3, 0.5)
RINGS = {
    "P1_2_index": "1-2 rings",
    **{f"P{n}_index": f"{n} rings" for n in range(3, 7)},
    "P7_index": "7+ rings",
}

# The references of Fleming et al. 2024, from their script; a line for each level.
PAPER_REFERENCES = (
    "096B_UDAE 102_CGO 164_HFO 168_SRGO 172_SRGO 176_VHGO 183_VHGOa",
    "017_HFO 031_HFO 082_UATO 084_UATO 091_HFO 166_HFO 170_SRGO 174_OGO 178_VHGO 180_VHGO 192_BITUMENS",
    "007_HFO 009_gasoline 041_CGO 043_kerosine 049_kerosine 059_dieselfuel 074_OLBO 086_kerosine 092_OLBO "
    "103_gasoline 115_OLBO 119_OLBO 128_kerosine 132_gasoline 138_OLBO 140_OLBO 141_gasoline 187_2__OGO",
)
MEASURES = [*RINGS.values(), "fitness", "correlation", "error (%)", "non-zero scores"]


@dataclass(frozen=True, eq=False)
class Substances:
    """PAC contents in percent by weight, each substance's class, and its rank in the cell assays."""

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
        """Each substance's true level, 1 being the most active."""
        sizes = apportion(check_shares(shares, len(self.true_ranks)), len(self.true_ranks))
        return pd.Series(level_of_rank(self.true_ranks, sizes) + 1, self.true_ranks.index, name="level")

    def references(self, count: int = 36, shares: Sequence[float] = SHARES, draw: int = 0) -> pd.Series:
        """References from each level in proportion, among the substances that have some PAC.

        On the real data, draw 0 of 36 references is the paper's own choice.
        """
        levels = self.levels(shares)[self.contents.to_numpy().any(axis=1)]
        count, draw = check_number("references", count, 2), check_number("draw", draw, 0)
        if (count, draw) == (36, 0) and not self.simulated:
            return levels[" ".join(PAPER_REFERENCES).split()]
        rng, chosen = np.random.default_rng(draw), []
        for level, wanted in enumerate(apportion(shares, count), 1):
            pool = np.flatnonzero(levels.to_numpy() == level)
            if wanted > len(pool):
                raise ValueError(
                    f"{count} references need {wanted} from level {level}, which has only {len(pool)} "
                    "substances with some PAC. Use fewer references."
                )
            chosen += list(np.sort(rng.choice(pool, max(wanted, 0), replace=False)))
        return levels.iloc[chosen]

    def measure(self, fits: Mapping[object, Fit]) -> pd.DataFrame:
        """A row for each fit: its weights, and how well it recovers the cell-assay ranking."""
        true, rows = self.true_ranks.to_numpy(), []
        for fit in fits.values():
            ranks = fit.ranks.to_numpy()
            agreement = np.corrcoef(ranks, true)[0, 1], 100 * rank_error(ranks, true)
            rows.append((*fit.weights, fit.fitness, *agreement, np.count_nonzero(fit.scores)))
        return pd.DataFrame(rows, pd.Index(list(fits), name="fit"), MEASURES)


def load(data: str = "auto") -> Substances:
    """The real "uvcb" data, simulated "practice" data, or under "auto" the real data if it is at hand."""
    check_choice("data", data, ("auto", "uvcb", "practice"))
    if data == "practice" or (data == "auto" and not datasets.at_hand("uvcb")):
        return _practice()
    files = datasets.files("uvcb")
    pac, ranking = tables.read(files[0]), tables.read(files[1]).text("Name").tolist()
    names = pd.Index(pac.text("Substance").tolist(), name="substance")
    if sorted(names) != sorted(ranking):
        raise ValueError(f"{files[0].name} and {files[1].name} must list the same substances.")
    contents = pac.numbers(list(RINGS)).rename(columns=RINGS).set_axis(names)
    true_ranks = pd.Series(range(1, len(names) + 1), ranking, name="true rank")[names]
    return Substances(contents, pac.text("Class").set_axis(names), true_ranks, files)


def _practice(n: int = 141) -> Substances:
    """Made-up substances with the real data's awkward features: skew, correlated slices, noise and zeros."""
    rng = np.random.default_rng(0)
    # The typical number of rings, and the typical PAC content, of each made-up class.
    kinds = {
        "light": (0.5, 1.0),
        "middle": (2.8, 5.0),
        "heavy": (5.0, 5.0),
        "refined": (4.0, 0.3),
        "wax": (4.0, 0.0),
    }
    classes = rng.choice(list(kinds), n)
    rings, total = np.array([kinds[kind] for kind in classes]).T
    peaks = rings + rng.normal(0, 0.7, n)
    shape = np.exp(-((np.arange(2, 8) - peaks[:, None]) ** 2) / 2) * rng.lognormal(0, 0.4, (n, 6))
    amounts = (total * rng.lognormal(0, 0.8, n) / shape.sum(axis=1))[:, None] * shape
    names = pd.Index([f"practice_{number:03}" for number in range(1, n + 1)], name="substance")
    contents = pd.DataFrame(amounts.round(2), names, list(RINGS.values()))
    activity = np.log(scale_slices(contents) @ [0, 0.8, 0.1, 0.1, 0, 0] + 0.002) + rng.normal(0, 0.6, n)
    true_ranks = activity.rank(ascending=False).astype(int).rename("true rank")
    return Substances(contents, pd.Series(classes, names, name="Class"), true_ranks)
