"""The paper's case study: ranking petroleum substances by their polycyclic aromatic compounds (PAC)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rankwise import datasets
from rankwise.checks import check_choice, check_number
from rankwise.runs import progress
from rankwise.tables import read_table, to_numbers
from rankwise.toxpi.fit import Fit, fit_weights
from rankwise.toxpi.inputs import check_shares
from rankwise.toxpi.ranking import apportion, level_of_rank, rank_error
from rankwise.toxpi.transforms import scale_slices

SHARES = (0.2, 0.3, 0.5)
RINGS = {
    "P1_2_index": "1-2 rings",
    **{f"P{n}_index": f"{n} rings" for n in range(3, 7)},
    "P7_index": "7+ rings",
}

# The references and results of Fleming et al. 2024, from their section 3.3 and their script.
PAPER_REFERENCES = (
    "096B_UDAE 102_CGO 164_HFO 168_SRGO 172_SRGO 176_VHGO 183_VHGOa",
    "017_HFO 031_HFO 082_UATO 084_UATO 091_HFO 166_HFO 170_SRGO 174_OGO 178_VHGO 180_VHGO 192_BITUMENS",
    "007_HFO 009_gasoline 041_CGO 043_kerosine 049_kerosine 059_dieselfuel 074_OLBO 086_kerosine 092_OLBO "
    "103_gasoline 115_OLBO 119_OLBO 128_kerosine 132_gasoline 138_OLBO 140_OLBO 141_gasoline 187_2__OGO",
)
MEASURES = [*RINGS.values(), "fitness", "correlation", "error", "non-zero scores"]
PAPER_RESULTS = {
    "ordinal, paper": (0, 0.8733, 0, 0, 0.1267, 0, 44, 0.8879, 0.1048, 98),
    "GA, paper": (0.0073, 0.7545, 0.0003, 0.2058, 0.0320, 0.0002, 31, 0.9051, 0.0944, 111),
}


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
        levels = self.levels(shares)[self.contents.any(axis=1)]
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
        true = self.true_ranks.to_numpy()
        rows = [
            (
                *fit.weights,
                fit.fitness,
                np.corrcoef(ranks, true)[0, 1],
                rank_error(ranks, true),
                (fit.scores > 0).sum(),
            )
            for fit in fits.values()
            for ranks in [fit.ranks.to_numpy()]
        ]
        return pd.DataFrame(rows, pd.Index(list(fits), name="fit"), MEASURES)

    def repeat(
        self,
        runs: Sequence[tuple[pd.Series, int]],
        shares: Sequence[float],
        method: str,
        patience: int,
        ties: str,
    ) -> pd.DataFrame:
        """`measure` for a fit on each pair of references and seed."""
        slices = self.slices
        fits = (
            fit_weights(slices, references, shares, method, patience, ties, seed) for references, seed in runs
        )
        return self.measure(dict(enumerate(progress(fits, "Fits", len(runs)))))


def load(data: str = "auto") -> Substances:
    """The real "uvcb" data, simulated "practice" data, or under "auto" the real data if it is at hand."""
    check_choice("data", data, ("auto", "uvcb", "practice"))
    if data == "practice" or (data == "auto" and not datasets.at_hand("uvcb")):
        return _practice()
    files = datasets.files("uvcb")
    pac, assays = read_table(files[0]), read_table(files[1])
    names = pd.Index(pac["Substance"].tolist(), name="substance")
    if sorted(names) != sorted(assays["Name"]):
        raise ValueError(
            f"{files[0].name} and {files[1].name} must list the same substances; fetch them again."
        )
    contents = to_numbers(pac[list(RINGS)]).rename(columns=RINGS).set_axis(names)
    true_ranks = pd.Series(range(1, len(names) + 1), assays["Name"].tolist(), name="true rank")[names]
    return Substances(contents, pac["Class"].set_axis(names), true_ranks, files)


def paper_results() -> pd.DataFrame:
    return pd.DataFrame.from_dict(PAPER_RESULTS, "index", columns=MEASURES).rename_axis("fit")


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
