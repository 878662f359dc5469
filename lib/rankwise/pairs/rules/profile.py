"""What rules remember of their training samples, so that they can tell whether new samples are like them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

if TYPE_CHECKING:  # `rankwise predict` must not load scikit-learn or numba
    from rankwise.pairs.inputs import Training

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

    genes: Sequence[Name] = ()
    symbols: Sequence[str] = ()
    correlation: float = 0
    lowest: Sequence[float] = (0.01,)
    fingerprints: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Training, genes: list) -> Self:
        """The profile of a study, and of any target that it has, for rules on `genes`."""
        from sklearn.preprocessing import normalize

        from rankwise.pairs.ranks import within_sample_ranks

        n_genes, used = len(data.names), data.names.get_indexer(genes)
        kept = np.union1d(range(0, n_genes, 1 + n_genes // GENES_KEPT), used)
        samples = {"training": data.values[:, kept][data.rows]}
        if data.target is not None:
            samples["target"] = data.target[:, kept]
        ranks = np.nan_to_num(within_sample_ranks(samples["training"]) / (len(kept) + 1) - 0.5)
        total, lowest, fingerprints = ranks.sum(axis=0), ranks.min(axis=0) + 0.5, {}
        order = total.argsort()
        for role, values in samples.items():
            least = values == np.fmin.reduce(values, axis=1, keepdims=True)
            lowest[np.any((values == 0) | least & (least.sum(axis=1, keepdims=True) > 1), axis=0)] = 0
            bits = np.packbits(_rises(values[:, order]) > 0, axis=1)
            fingerprints[role] = sorted(bytes(row).hex() for row in bits)
        correlations = np.vecdot(normalize(ranks), normalize(total - ranks))  # the ranks are centred
        return cls(
            genes=data.names[kept[order]].tolist(),
            correlation=np.quantile(correlations, 0.05),
            lowest=lowest[kept.searchsorted(used)].tolist(),
            fingerprints=fingerprints,
        )

    def resemblance(self, values: NDArray) -> tuple[pd.Series, NDArray]:
        """Correlate each sample's ranks with the usual order, and mark those that are unlike training.

        `values` has the samples' values of `genes`. The correlation is NaN if the training samples have no
        clear order, or if the sample has too few of the genes.

        One real sample from another platform can have a correlation near 0, so the rest of its file counts
        too. If the file is unlike on the whole, a sample needs a correlation that is beyond doubt. In any
        other file, a sample is unlike only if it is far below the others and below the training samples.
        The fewer genes there are, the higher a shuffled sample can score by luck, so the bars are higher.
        """
        table = pd.DataFrame(values.T)[values.any(axis=0)]  # a gene that is 0 throughout may be padding
        ranks, n_genes = table.rank(), table.count()
        testable = (n_genes >= np.clip(len(self.genes) / 2, 10, 50)) & (self.correlation >= CLEAR_ORDER)
        found = ranks.corrwith((0 * ranks).add(ranks.index, axis=0)).where(testable)
        luck, below_training = 2 / n_genes**0.5, self.correlation - 0.2  # luck is two standard errors
        by_luck = min(1.3 * luck.median() / max(found.count(), 1) ** 0.5, below_training)
        if found.median() < max(UNLIKE, by_luck):
            return found, np.array(found < 0.4 + luck)
        others = found.quantile(0.75, interpolation="higher")
        below_others = others - 0.65 + luck * (others >= self.correlation)  # stricter on the same platform
        return found, np.array(found < below_others.clip(upper=below_training))

    def undetected_share(self, values: NDArray) -> NDArray:
        """For each sample, the rank up to which a gene may really be 0, as a share of 1.

        Real zeros gather among the genes that are usually low, whereas padding falls on high genes as well.
        """
        low, high = np.array_split(values == 0, 2, axis=1)
        if not high.size:
            return np.full(len(values), 0.5)
        return np.clip(2 * (low.mean(axis=1) - high.mean(axis=1)), 0, 0.5)

    def seen(self, values: NDArray) -> NDArray:
        """For each sample, "training" or "target" if it was one of those, "" if not, or "?" if unclear."""
        if not self.fingerprints:
            return np.full(len(values), "?")
        stored, signs = pd.Series(self.fingerprints).explode(), np.nan_to_num(np.sign(_rises(values)))
        packed = [np.frombuffer(bytes.fromhex(bits), np.uint8) for bits in stored]
        known = 2.0 * np.unpackbits(packed, axis=1, count=signs.shape[1]) - 1
        differences = (np.abs(signs).sum(axis=1, keepdims=True) - signs @ known.T) / 2
        # A copy that was normalised again differs in some bits, but in far fewer than the next nearest sample
        # does. That one may be a replicate, so a tiny share of the usual difference is always allowed.
        next_nearest = np.sort(differences, axis=1)[:, :2].max(axis=1)
        usual = np.quantile(differences, 0.25, axis=1)
        allowed = np.maximum((next_nearest - FEWEST_BITS) / 2.5, (usual - FEWEST_BITS) / 20)
        roles = np.where(differences.min(axis=1) <= allowed, stored.index[differences.argmin(axis=1)], "")
        return np.where(allowed < 0, "?", roles)


def _rises(values: NDArray) -> NDArray:
    """Samples by pairs of nearby columns: the later value less the earlier. There are about 500 or more."""
    steps = range(1, min(values.shape[1], 2 + 500 // values.shape[1]))
    return np.hstack([values[:, step:] - values[:, :-step] for step in steps])
