"""The black box against which rules are measured: a linear SVM on the ranks of all genes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils import gen_batches

from rankwise.pairs.classifiers.base import RuleClassifier
from rankwise.pairs.ranks import measured_genes, within_sample_ranks
from rankwise.pairs.rules.votes import margins_by_class

SAMPLES_AT_ONCE = 100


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
        self._usable = measured_genes(ranks, codes)
        self._scaler = StandardScaler(copy=False)
        for rows in gen_batches(len(ranks), SAMPLES_AT_ONCE):  # a whole fit would triple the memory
            self._scaler.partial_fit(ranks[rows].take(self._usable, axis=1))
        self._training = self._standardised(ranks)
        # With far more genes than samples, one matrix product is much quicker than libsvm's own kernel.
        self._machine = SVC(kernel="precomputed").fit(self._training @ self._training.T, codes)

    def _standardised(self, ranks: NDArray) -> NDArray:
        scores = self._scaler.transform(ranks.take(self._usable, axis=1))
        scores[np.isnan(scores)] = 0
        return scores

    def gene_values(self, X: Any) -> NDArray:
        """The ranks. X must hold every gene of the training data."""
        return within_sample_ranks(super().gene_values(X))

    def judge(self, values: NDArray) -> tuple[NDArray, NDArray]:
        products = self._standardised(values) @ self._training.T
        confidence = margins_by_class(self._machine.decision_function(products))
        return self.classes_[self._machine.predict(products)], confidence

    def decision_function(self, X: Any) -> NDArray:
        """scikit-learn's SVC score: for two classes, positive on the side of the second."""
        confidence = self.judge(self.gene_values(X))[1]
        return confidence[:, 1] if len(self.classes_) == 2 else confidence
