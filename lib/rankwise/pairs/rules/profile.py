"""What rules remember of their training samples, so that they can tell whether new samples are like them."""

from dataclasses import dataclass, field
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Name: TypeAlias = str | int | float | bool  # of a gene or a class

GENES_KEPT = 1000
CLEAR_ORDER = 0.3  # log ratios, and genes that all have one level, have a lower `typical` than this
# Over a file, the median correlation of real cohorts was 0.2 at least, and of centred genes 0.06 at most.
UNLIKE = 0.12
FEWEST_BITS = 12  # in fewer, two different samples could have one fingerprint by luck


@dataclass(frozen=True)
class Profile:
    """The usual order of some genes in the training samples, and a fingerprint of each sample.

    Attributes
    ----------
    genes, symbols : list
        The rules' genes and up to 1,000 others, from the lowest mean rank to the highest, and their symbols.
    typical : float
        The median correlation of a training sample's ranks with the mean ranks of the other samples.
    lowest : list of float
        For each of the rules' genes, its lowest rank in any sample, as a share of 1. It is 0 for a gene
        that was ever undetected. Rules that were saved without a profile take every gene to be detected.
    fingerprints : dict
        For "training" and "target", each sample's bits in hexadecimal. A bit says which of two neighbours
        in `genes` was higher. Rounding, a logarithm and a new name all leave these bits as they were.
    """

    genes: list[Name] = field(default_factory=list)
    symbols: list[str] = field(default_factory=list)
    typical: float = 0
    lowest: list[float] = field(default_factory=lambda: [0.01])
    fingerprints: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, X: pd.DataFrame, genes: list, target: pd.DataFrame | None = None) -> Self:
        """The profile of training samples X for rules on `genes`. A target has the same gene names."""
        measured = X.columns if target is None else target.dropna(axis=1, how="all").columns
        kept = measured[:: 1 + len(measured) // GENES_KEPT].union(genes, sort=False)
        ranks = X[kept].rank(axis=1, pct=True).fillna(0.5)
        order = ranks.mean().sort_values().index
        samples = {"training": X[order]} | ({} if target is None else {"target": target[order]})
        values = pd.concat(samples)
        tied_lowest = values.rank(axis=1, method="min").eq(1) & values.rank(axis=1).gt(1)
        lowest = values.rank(axis=1, pct=True).mask(tied_lowest | values.eq(0), 0)[genes].min()
        typical = ranks.corrwith(ranks.sum() - ranks, axis=1).fillna(0).median()
        fingerprints = {
            role: sorted(np.packbits(row > 0).tobytes().hex() for row in _comparisons(part))
            for role, part in samples.items()
        }
        return cls(order.tolist(), [], round(typical, 3), lowest.round(3).tolist(), fingerprints)

    def resemblance(self, values: pd.DataFrame) -> pd.Series:
        """The correlation of each sample's ranks with the usual order, given its values of `genes`.

        It is NaN if the training samples have no clear order, or the sample has too few of the genes.
        """
        ranks = values.loc[:, values.ne(0).any()].rank(axis=1)  # a column of zeros may be padding
        enough = ranks.count(axis=1) >= np.clip(len(self.genes) / 2, 10, 50)
        usual = pd.Series(range(len(self.genes)), self.genes)
        with np.errstate(invalid="ignore"):  # a sample whose values are all equal has no correlation
            found = ranks.where(enough, axis=0).corrwith(usual, axis=1)
        return found.where(enough & (self.typical >= CLEAR_ORDER))

    def seen(self, values: pd.DataFrame) -> NDArray:
        """For each sample, "training" or "target" if it was one of those, "" if not, or "?" if unclear."""
        if not self.fingerprints:
            return np.full(len(values), "?")
        stored = pd.Series(self.fingerprints).explode()
        signs = _comparisons(values)
        packed = np.array([list(bytes.fromhex(bits)) for bits in stored], np.uint8)
        known = 2.0 * np.unpackbits(packed, axis=1, count=signs.shape[1]) - 1
        differences = (np.abs(signs).sum(axis=1, keepdims=True) - signs @ known.T) / 2
        # A copy differs in no bit, or in a few if the first file was rounded. Strangers differ in many.
        allowed = (np.quantile(differences, 0.25, axis=1) - FEWEST_BITS) / 20
        roles = np.where(differences.min(axis=1) <= allowed, stored.index[differences.argmin(axis=1)], "")
        return np.where(allowed < 0, "?", roles)


def unlike(resemblance: pd.Series, n_genes: int) -> pd.Series:
    """Which samples do not resemble the training samples, given their correlations over `n_genes` genes.

    One real sample from another platform can have a correlation near 0, so the rest of its file counts too.
    In a file that is unlike on the whole, only a sample whose correlation is beyond doubt is accepted. In
    any other file, a sample is refused only if it falls far below most of the others.
    """
    if resemblance.median() < UNLIKE:
        return resemblance < 0.4 + 2 / np.sqrt(n_genes)
    return resemblance < resemblance.quantile(0.75) - 0.65


def _comparisons(values: pd.DataFrame) -> NDArray:
    """Samples by pairs of nearby columns: 1 if the later is higher, -1 if lower, and 0 for a tie or a gap."""
    array, n_genes = values.to_numpy(float), values.shape[1]
    steps = range(1, min(n_genes, 2 + 500 // n_genes))  # about 500 bits, or more
    return np.nan_to_num(np.sign(np.hstack([array[:, step:] - array[:, :-step] for step in steps])))
