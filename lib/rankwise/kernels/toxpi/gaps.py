"""What the measured slices say about the missing ones: a Gaussian copula, fitted by EM.

Each column is mapped to normal scores, which frees it of skew. The scores z are taken to be jointly normal.
With P the inverse of their covariance, a sample's missing part m, given its observed part o, is then normal:

    covariance = inverse(P[m, m])        mean = mean[m] - covariance @ P[m, o] @ (z[o] - mean[o])

This is plain NumPy, so a saved model scores new samples without compiling.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rankwise.kernels import Floats, Ints

KNOTS = 65
ENOUGH_SAMPLES = 3000  # to learn the covariance from
MAX_ROUNDS, SETTLED = 60, 0.003
BLOCK = 2048  # samples whose gaps' covariances are held at once
REACH = 1.645  # a gap's deviation is read off its 90 % interval


class GapModel(NamedTuple):
    """Column j's `values[j]` have the normal `scores[j]`, and the scores have a `mean` and `covariance`."""

    values: Floats
    scores: Floats
    mean: Floats
    covariance: Floats

    @classmethod
    def learn(cls, x: Floats) -> "GapModel":
        """Fit the model to a table with one row per sample, in which NaN is a gap."""
        p = x.shape[1]
        values, scores = np.stack([_knots(column) for column in x.T], axis=1)
        z = _mapped(x[:: 1 + len(x) // (ENOUGH_SAMPLES + 1)], values, scores)
        z = z[~np.isnan(z).all(axis=1)]
        # As many imaginary samples as columns, all uncorrelated, keep a rarely measured column uncertain.
        imagined = p * np.diag(np.nansum(z * z, axis=0) / (1e-9 + np.isfinite(z).sum(axis=0)) + 0.01)
        model = cls(values, scores, np.zeros(p), imagined / p)
        for _ in range(MAX_ROUNDS):
            expected, scatter = z.copy(), imagined.copy()
            for rows, columns, means, covariances in model._conditionals(z):
                expected[rows, columns] = means
                np.add.at(scatter, (columns[:, :, None], columns[:, None]), covariances)
            mean = expected.sum(axis=0) / max(len(z), 1)
            covariance = (scatter + (expected - mean).T @ (expected - mean)) / (len(z) + p)
            change = np.abs(covariance - model.covariance).max()
            model = cls(values, scores, mean, covariance)
            if change < SETTLED:
                break
        return model

    def fill(self, x: Floats) -> Floats:
        """Return the table with each gap at its median, given the rest of its row."""
        z = _mapped(x, self.values, self.scores)
        for rows, columns, means, _ in self._conditionals(z):
            z[rows, columns] = means
        return np.where(np.isnan(x), _mapped(z, self.scores, self.values), x)

    def errors(self, x: Floats) -> tuple[Ints, Floats]:
        """Say how far `fill` may be off, as a list of independent errors: the sample and vector of each.

        A sample's error is the sum of its vectors, each times a standard normal number.
        """
        z = _mapped(x, self.values, self.scores)
        deviation, owners, vectors = np.ones_like(z), [np.empty(0, int)], [z[:0]]
        for rows, columns, means, covariances in self._conditionals(z):
            z[rows, columns] = means
            deviation[rows, columns] = np.sqrt(covariances.diagonal(axis1=1, axis2=2))
            ways = np.linalg.cholesky(covariances).transpose(0, 2, 1) @ np.eye(x.shape[1])[columns]
            owners.append(rows.repeat(columns.shape[1]))
            vectors.append(ways.reshape(columns.size, -1))
        low, middle, high = (_mapped(z + k * deviation, self.scores, self.values) for k in (-REACH, 0, REACH))
        reach = np.hypot(high - middle, middle - low) / np.sqrt(2)
        slope = reach / (REACH * deviation)  # from scores back to values
        owner = np.concatenate(owners)
        return owner, np.concatenate(vectors) * slope[owner]

    def _conditionals(self, z: Floats) -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
        """For samples with equally many gaps: their rows, the gaps' columns, means and covariances."""
        precision, missing = np.linalg.inv(self.covariance), np.isnan(z)
        counts = missing.sum(axis=1)
        for count in np.unique(counts[counts > 0]):
            alike = np.flatnonzero(counts == count)
            for rows in np.split(alike, range(BLOCK, len(alike), BLOCK)):
                columns = missing[rows].nonzero()[1].reshape(-1, count)
                covariances = np.linalg.inv(precision[columns[:, :, None], columns[:, None]])
                pull = np.take_along_axis(np.nan_to_num(z[rows] - self.mean) @ precision, columns, axis=1)
                means = self.mean[columns] - np.einsum("ijk,ik->ij", covariances, pull)
                yield rows[:, None], columns, means, covariances


def _knots(column: Floats) -> Floats:
    """Some of a column's values, and their normal scores. Tied values share the mean of theirs."""
    from scipy.special import ndtri  # slow to import, and only learning needs it

    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if len(values) == 0:
        return np.zeros((2, KNOTS))
    edges = ndtri(np.r_[0, counts.cumsum()] / counts.sum())
    density = np.exp(-edges * edges / 2) / np.sqrt(2 * np.pi)
    scores = -np.diff(density) / (counts / counts.sum())
    kept = np.linspace(0, len(values) - 1, KNOTS).round().astype(int)
    return np.array([values[kept], scores[kept]])


def _mapped(x: Floats, sources: Floats, targets: Floats) -> Floats:
    """Map each column by linear interpolation between its knots. NaN stays NaN."""
    return np.column_stack([np.interp(*parts) for parts in zip(x.T, sources, targets, strict=True)])
