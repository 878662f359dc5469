"""The black box against which rules are measured: a linear SVM on the ranks of all genes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC

from rankwise.pairs.classifiers.base import Candidates, RuleClassifier
from rankwise.pairs.folds import margins_by_class
from rankwise.pairs.inputs import Training
from rankwise.pairs.ranks import within_sample_ranks


@dataclass(repr=False, eq=False)
class RankSVM(RuleClassifier, built_in=True):
    """A linear support vector machine on within-sample ranks, with each gene standardised in training.

    It takes any number of classes. It has no rules, and new samples must have every gene in `genes_`.

    Parameters
    ----------
    missing : "refuse" or "abstain"
        Whether NaN is an error or a gap. A gap stands at its gene's training mean, where it favours no class.
    candidates : int, list or None
        The number of genes to use, or a list of them. None uses all.

    Examples
    --------
    >>> model = RankSVM().fit([[9, 5], [8, 5], [1, 5], [2, 5]], ["ill", "ill", "well", "well"])
    >>> model.predict([[70, 30]]).tolist()
    ['ill']
    """

    missing: str = "refuse"
    candidates: Candidates = None

    many_classes = True

    def _learn(self, data: Training) -> None:
        self._keep_genes(data, np.arange(len(data.names)))
        (self._used,) = data.best_genes(self._count)
        ranks = data.ranks[data.rows].take(self._used, axis=1)
        counts = np.isfinite(ranks).sum(axis=0)
        self._means = np.nansum(ranks, axis=0, dtype=float) / counts
        self._training = self._centred(ranks)
        variances = np.einsum("sg,sg->g", self._training, self._training) / counts
        self._scales = np.sqrt(np.where(variances, variances, 1), dtype=np.float32)
        self._training /= self._scales
        # With far more genes than samples, one matrix product is much quicker than libsvm's own kernel.
        products = self._training @ self._training.T
        self._machine = SVC(kernel="precomputed").fit(products, data.codes[data.rows])

    def _centred(self, ranks: NDArray) -> NDArray:
        ranks -= self._means.astype(np.float32)
        ranks[np.isnan(ranks)] = 0
        return ranks

    def classify(self, values: NDArray) -> tuple[NDArray, NDArray]:
        scores = self._centred(within_sample_ranks(values).take(self._used, axis=1)) / self._scales
        products = scores @ self._training.T
        confidence = margins_by_class(self._machine.decision_function(products))
        return self.classes_[self._machine.predict(products)], confidence

    def decision_function(self, X: Any) -> NDArray:
        """The score of scikit-learn's SVC. With two classes, it is positive on the side of the second."""
        confidence = self.classify(self.gene_values(X))[1]
        return confidence[:, 1] if len(self.classes_) == 2 else confidence
