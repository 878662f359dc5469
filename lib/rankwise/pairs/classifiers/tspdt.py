"""TSPDT: a decision tree with a k-TSP test in each node."""

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from rankwise.checks import check_number
from rankwise.pairs.classifiers.base import Candidates, RuleClassifier
from rankwise.pairs.classifiers.tsp import KTSP
from rankwise.pairs.genes import Symbols
from rankwise.pairs.inputs import Training
from rankwise.pairs.rules.votes import LEAF, Tree


class TSPDT(RuleClassifier, Tree, built_in=True):
    """TSPDT: a decision tree for two classes. Each node's test is a `KTSP` that is fitted to its samples.

    Below the root, a node is split if it lies above `max_depth`, holds `min_samples` of each class, and its
    test makes fewer errors than naming its larger class would. `RuleClassifier` explains what all
    classifiers share.

    Parameters
    ----------
    max_depth, min_samples : int
        These limit the tree's growth, as above.
    max_k, candidates, missing
        As in `KTSP`. Each node has its own gene filter.

    Attributes
    ----------
    pairs_ : DataFrame
        One row per comparison: its `node`, `higher` and `lower`.
    nodes_ : DataFrame
        One row per node, from the root, 0. A sample goes to the child `yes` if more of the node's
        comparisons hold than fail, and to `no` if fewer do. It stops at a draw or at a leaf (whose children
        are -1), and gets the class that this node `predicts`.

    Examples
    --------
    >>> X = pd.DataFrame({"A": [9, 8, 1, 2], "B": [5, 5, 5, 5]})
    >>> TSPDT().fit(X, ["tumour", "tumour", "normal", "normal"]).rules()
    ['Node 0: if A > B, predict tumour; otherwise predict normal.']
    """

    def __init__(
        self,
        max_depth: int = 3,
        min_samples: int = 3,
        max_k: int = 9,
        candidates: Candidates = 100,
        missing: str = "refuse",
    ):
        self.max_depth = max_depth
        self.min_samples = min_samples
        self.max_k = max_k
        self.candidates = candidates
        self.missing = missing

    def _check_search(self, data: Training, n_candidates: int) -> None:
        check_number("max_depth", self.max_depth, 1)
        check_number("min_samples", self.min_samples, 1)
        KTSP(max_k=self.max_k)._check_search(data, n_candidates)

    def _learn(self, data: Training) -> None:
        test, nodes, rules = KTSP(None, self.candidates, self.max_k, n_jobs=1), [], []
        codes, waiting = (
            data.codes,
            [(data.rows, 0, 0)],
        )  # a node's samples, depth, and class if they are even
        for node, (rows, depth, default) in enumerate(waiting):  # the list grows as nodes are split
            counts = np.bincount(codes[rows], minlength=2)
            larger = default if counts[0] == counts[1] else counts.argmax()
            nodes.append([LEAF, LEAF, data.classes[larger]])
            if node and (depth == self.max_depth or counts.min() < self.min_samples):
                continue
            values = data.values[:, test.learn(data.without(~rows))._positions]
            lead = np.sign(test.judge(test.compare(values)).confidence[:, 1])
            if node and np.sum(rows & (lead != 2 * codes - 1)) >= counts.min():
                continue
            # A test may rest on a gene that is off in one class, whose samples then tie and stop here.
            tied = codes[rows & (lead == 0) & ~np.isnan(values).any(axis=1)]
            stops_as = round(tied.mean()) if len(tied) else larger
            nodes[node] = [len(waiting), len(waiting) + 1, data.classes[stops_as]]
            waiting += [(rows & (lead > 0), depth + 1, 1), (rows & (lead < 0), depth + 1, 0)]
            for (a, b), votes in zip(np.reshape(test._positions, (-1, 2)), test.pairs_["votes"], strict=True):
                rules.append((node, a, b) if votes == data.classes[1] else (node, b, a))

        node_of, higher, lower = np.transpose(rules)
        self._keep_genes(data, np.column_stack([higher, lower]))
        self.pairs_ = pd.DataFrame(
            {"node": node_of, "higher": data.names[higher].tolist(), "lower": data.names[lower].tolist()}
        )
        self.nodes_ = pd.DataFrame(nodes, columns=["yes", "no", "predicts"]).rename_axis("node")

    def rules(self, symbols: Symbols = None) -> list[str]:
        """One sentence for each test. `symbols` maps probes to gene symbols."""
        check_is_fitted(self, "nodes_")
        sentences = []
        for node, rules in self.pairs_.groupby("node"):
            pairs = zip(rules["higher"], rules["lower"], strict=True)
            test = ", ".join(f"{self._label(a, symbols)} > {self._label(b, symbols)}" for a, b in pairs)
            yes, no = (self._step(self.nodes_[side][node]) for side in ("yes", "no"))
            condition = f"most of {test} hold" if len(rules) > 1 else test
            sentences.append(f"Node {node}: if {condition}, {yes}; otherwise {no}.")
        return sentences

    def _step(self, node: int) -> str:
        child, predicts = self.nodes_["yes"][node], self.nodes_["predicts"][node]
        return f"predict {predicts}" if child == LEAF else f"go to node {node}"
