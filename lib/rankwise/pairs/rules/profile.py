"""What rules remember of their training samples, so that they can tell whether new samples are like them."""

from dataclasses import dataclass, field
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Name: TypeAlias = str | int | float | bool  # of a gene or a class

GENES_KEPT = 1000
CLEAR_ORDER = 0.25  # with a lower `correlation`, the training samples have no order to compare with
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
    correlation : float
        The correlation with the other samples' mean ranks that 95 % of the training samples reach. It is low
        for log ratios, and for a panel of markers whose order depends on the class.
    lowest : list of float
        For each of the rules' genes, its lowest rank in training, as a share of 1. It is 0 for a gene
        that was ever undetected. Rules that were saved without a profile take every gene to be detected.
    fingerprints : dict
        For "training" and "target", each sample's bits in hexadecimal. A bit says which of two neighbours
        in `genes` was higher. Rounding, a logarithm and a new name all leave these bits as they were.
    """

    genes: list[Name] = field(default_factory=list)
    symbols: list[str] = field(default_factory=list)
    correlation: float = 0
    lowest: list[float] = field(default_factory=lambda: [0.01])
    fingerprints: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, X: pd.DataFrame, genes: list, target: pd.DataFrame | None = None) -> Self:
        """The profile of training samples X for rules on `genes`. A target has the same columns."""
        from rankwise.pairs.ranks import within_sample_ranks  # `rankwise predict` must not load numba

        kept = np.union1d(
            np.arange(0, X.shape[1], 1 + X.shape[1] // GENES_KEPT), X.columns.get_indexer(genes)
        )
        ranks = np.nan_to_num(within_sample_ranks(X.to_numpy()[:, kept]) / (len(kept) + 1) - 0.5)
        correlation = np.quantile(_correlation(ranks, ranks.sum(axis=0) - ranks).filled(0), 0.05)
        order = np.argsort(ranks.sum(axis=0))
        lowest, fingerprints = ranks.min(axis=0)[order] + 0.5, {}
        for role, table in {"training": X, "target": target}.items():
            if table is not None:
                values = table.to_numpy()[:, kept[order]]
                least = values == np.fmin.reduce(values, axis=1, keepdims=True)
                lowest[np.any((values == 0) | least & (least.sum(axis=1, keepdims=True) > 1), axis=0)] = 0
                bits = np.packbits(_rises(values) > 0, axis=1)
                fingerprints[role] = sorted(bytes(row).hex() for row in bits)
        names = X.columns[kept[order]]
        return cls(
            names.tolist(), [], float(correlation), lowest[names.get_indexer(genes)].tolist(), fingerprints
        )

    @property
    def symbol_of(self) -> dict[Name, str]:
        return dict(zip(self.genes, self.symbols, strict=False))

    def resemblance(self, values: pd.DataFrame) -> tuple[pd.Series, NDArray]:
        """Correlate each sample's ranks with the usual order, and mark those that are unlike training.

        `values` has the samples' values of `genes`. The correlation is NaN if the training samples have no
        clear order, or if the sample has too few of the genes.

        One real sample from another platform can have a correlation near 0, so the rest of its file counts
        too. If the file is unlike on the whole, a sample needs a correlation that is beyond doubt. In any
        other file, a sample is unlike only if it is far below the others and below the training samples.
        The fewer genes there are, the higher a shuffled sample can score by luck, so the bars are higher.
        """
        usual = np.flatnonzero(values.to_numpy().any(axis=0))  # a column of zeros may be padding
        ranks = np.ma.masked_invalid(values.iloc[:, usual].rank(axis=1))
        n_genes = pd.Series(ranks.count(axis=1))
        testable = (n_genes >= np.clip(len(self.genes) / 2, 10, 50)) & (self.correlation >= CLEAR_ORDER)
        found = pd.Series(_correlation(ranks, 0 * ranks + usual).filled(np.nan)).where(testable)
        luck, below_training = 2 / n_genes**0.5, self.correlation - 0.2  # luck is two standard errors
        by_luck = min(1.3 * luck.median() / max(found.count(), 1) ** 0.5, below_training)
        if found.median() < max(UNLIKE, by_luck):
            return found, np.array(found < 0.4 + luck)
        others = found.quantile(0.75, interpolation="higher")
        below_others = others - 0.65 + luck * (others >= self.correlation)  # stricter on the same platform
        return found, np.array(found < below_others.clip(upper=below_training))

    def undetected_share(self, values: pd.DataFrame) -> NDArray:
        """For each sample, the rank up to which a gene may really be 0, as a share of 1.

        Real zeros gather among the genes that are usually low, whereas padding falls on high genes as well.
        """
        low, high = np.array_split(values.to_numpy() == 0, 2, axis=1)
        if not high.size:
            return np.full(len(values), 0.5)
        return np.clip(2 * (low.mean(axis=1) - high.mean(axis=1)), 0, 0.5)

    def seen(self, values: pd.DataFrame) -> NDArray:
        """For each sample, "training" or "target" if it was one of those, "" if not, or "?" if unclear."""
        if not self.fingerprints:
            return np.full(len(values), "?")
        stored = pd.Series(self.fingerprints).explode()
        signs = np.nan_to_num(np.sign(_rises(values.to_numpy())))
        packed = np.array([list(bytes.fromhex(bits)) for bits in stored], np.uint8)
        known = 2.0 * np.unpackbits(packed, axis=1, count=signs.shape[1]) - 1
        differences = (np.abs(signs).sum(axis=1, keepdims=True) - signs @ known.T) / 2
        # A copy that was normalised again differs in some bits, but in far fewer than the next nearest sample
        # does. That one may be a replicate, so a tiny share of the usual difference is always allowed.
        next_nearest = np.sort(differences, axis=1)[:, :2].max(axis=1)
        usual = np.quantile(differences, 0.25, axis=1)
        allowed = np.maximum((next_nearest - FEWEST_BITS) / 2.5, (usual - FEWEST_BITS) / 20)
        roles = np.where(differences.min(axis=1) <= allowed, stored.index[differences.argmin(axis=1)], "")
        return np.where(allowed < 0, "?", roles)


def _correlation(first: NDArray, second: NDArray) -> np.ma.MaskedArray:
    """Pearson's correlation of two arrays, row by row. It is masked where a row's values are all equal."""
    first, second = (rows - rows.mean(axis=1, keepdims=True) for rows in (first, second))
    return np.ma.divide(
        (first * second).sum(axis=1), ((first**2).sum(axis=1) * (second**2).sum(axis=1)) ** 0.5
    )


def _rises(values: NDArray) -> NDArray:
    """Samples by pairs of nearby columns: the later value less the earlier. There are about 500 or more."""
    steps = range(1, min(values.shape[1], 2 + 500 // values.shape[1]))
    return np.hstack([values[:, step:] - values[:, :-step] for step in steps])
