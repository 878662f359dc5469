"""TSPDT: a decision tree with a k-TSP test in each node."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from rankwise.checks import check_number
from rankwise.pairs.classifiers.base import RuleClassifier
from rankwise.pairs.classifiers.tsp import KTSP
from rankwise.pairs.genes import Symbols
from rankwise.pairs.rules.votes import LEAF, Tree

MAX_DEPTH = 10


class TSPDT(RuleClassifier, Tree):
    """A tree grown from the top. Each node's test is a `KTSP`, filtered and fitted on the samples there.

    Below the root, a node is split if it lies above `max_depth`, holds `min_samples` of each class, and its
    test makes fewer errors there than its larger class would. `votes.Tree` explains `nodes_` and `pairs_`.
    """

    ties_abstain = True

    def __init__(
        self,
        max_depth: int = 3,
        min_samples: int = 3,
        max_k: int = 9,
        candidates: int | None = 100,
        missing: str = "refuse",
    ):
        self.max_depth = max_depth
        self.min_samples = min_samples
        self.max_k = max_k
        self.candidates = candidates
        self.missing = missing

    def _check_search(self, n_samples: int, n_candidates: int) -> None:
        check_number("max_depth", self.max_depth, 1, MAX_DEPTH)
        check_number("min_samples", self.min_samples, 1)
        KTSP(max_k=self.max_k)._check_search(n_samples, n_candidates)

    def _learn(self, ranks: NDArray, codes: NDArray, people: NDArray) -> None:
        nodes, rules = [], []
        waiting = [(np.arange(len(codes)), 0, 0)]  # a node's samples, depth, and class if they are even
        for node, (rows, depth, default) in enumerate(waiting):  # the list grows as nodes are split
            counts = np.bincount(codes[rows], minlength=2)
            larger = default if counts[0] == counts[1] else counts.argmax()
            nodes.append([LEAF, LEAF, larger])
            if node and (depth == self.max_depth or counts.min() < self.min_samples):
                continue
            test = KTSP(candidates=self.candidates, max_k=self.max_k, missing=self.missing, n_jobs=1)
            test.fit_ranked(ranks[rows], codes[rows], people[rows])
            lead = test.outcomes(ranks[rows]) @ (2 * test.pairs_["votes"].to_numpy() - 1)
            if node and np.sum(np.sign(lead) != 2 * codes[rows] - 1) >= counts.min():
                continue
            # A test may rest on a gene that is off in one class, whose samples then tie and stop here.
            tied = codes[rows][(lead == 0) & ~np.isnan(ranks[:, test.genes_][rows]).any(axis=1)]
            nodes[node] = [len(waiting), len(waiting) + 1, round(tied.mean()) if len(tied) else larger]
            waiting += [(rows[lead > 0], depth + 1, 1), (rows[lead < 0], depth + 1, 0)]
            for a, b, votes in test.pairs_[["higher", "lower", "votes"]].to_numpy():
                rules.append((node, a, b) if votes else (node, b, a))  # so that a rule holds in class 1

        node_of, higher, lower = np.transpose(rules)
        yes, no, predicts = np.array(nodes).T
        self._keep_genes(np.column_stack([higher, lower]))
        genes = {"higher": self._names(higher), "lower": self._names(lower)}
        self.pairs_ = pd.DataFrame({"node": node_of, **genes})
        self.nodes_ = pd.DataFrame({"yes": yes, "no": no, "predicts": self.classes_[predicts]})
        self.nodes_.index.name = "node"

    def rules(self, symbols: Symbols = None) -> list[str]:
        """The tests in words, a sentence each. `symbols` maps probes to gene symbols."""
        check_is_fitted(self, "nodes_")
        sentences = []
        for node, rules in self.pairs_.groupby("node"):
            pairs = zip(rules["higher"], rules["lower"], strict=True)
            test = ", ".join(f"{self._label(a, symbols)} > {self._label(b, symbols)}" for a, b in pairs)
            yes, no = (self._step(self.nodes_.loc[node, side]) for side in ("yes", "no"))
            condition = f"most of {test} hold" if len(rules) > 1 else test
            sentences.append(f"Node {node}: if {condition}, {yes}; otherwise {no}.")
        return sentences

    def _step(self, node: int) -> str:
        is_leaf = self.nodes_.loc[node, "yes"] == LEAF
        return f"predict {self.nodes_.loc[node, 'predicts']}" if is_leaf else f"go to node {node}"
