"""The black box against which rules are measured: a linear SVM on the ranks of all genes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC

from rankwise.pairs.base import RuleClassifier
from rankwise.pairs.ranks import measured_genes, within_sample_ranks


class RankSVM(RuleClassifier):
    """A linear SVM on within-sample ranks, each gene standardised on the training samples.

    With missing="abstain" a gap stands at its gene's training mean, where it pulls toward no class.
    """

    many_classes = True
    candidates = None

    def __init__(self, missing: str = "refuse") -> None:
        self.missing = missing

    def _learn(self, ranks: NDArray[np.float32], codes: NDArray[np.intp], people: NDArray) -> None:
        self._keep_genes(np.arange(ranks.shape[1]))
        usable = np.isin(np.arange(ranks.shape[1]), measured_genes(ranks, codes))
        gaps = np.isnan(ranks)
        counts = np.maximum(len(ranks) - gaps.sum(axis=0), 1)
        self._mean = (ranks.sum(axis=0, where=~gaps, dtype=float) / counts).astype(np.float32)
        centred = self._centre(ranks)
        spread = np.sqrt(np.einsum("sg,sg->g", centred, centred) / counts)
        self._scale = np.divide(1, spread, out=np.zeros_like(spread), where=usable & (spread > 0))
        centred *= self._scale
        self._training = centred
        # With far more genes than samples, one matrix product is much quicker than libsvm's own kernel.
        self._machine = SVC(kernel="precomputed").fit(centred @ centred.T, codes)

    def _centre(self, ranks: NDArray) -> NDArray:
        centred = ranks - self._mean
        centred[np.isnan(centred)] = 0
        return centred

    def _kernel(self, X: Any) -> NDArray:
        return (self._centre(within_sample_ranks(self.gene_values(X))) * self._scale) @ self._training.T

    def predict(self, X: Any) -> NDArray:
        """The class of each sample. X must hold every gene of the training data."""
        products = self._kernel(X)
        return self.classes_[self._machine.predict(products)]

    def decision_function(self, X: Any) -> NDArray:
        """scikit-learn's SVC score: for two classes, positive on the side of the second."""
        products = self._kernel(X)
        return self._machine.decision_function(products)
