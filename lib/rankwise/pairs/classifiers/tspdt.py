"""TSPDT: a decision tree with a k-TSP test in each node."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rankwise.checks import check_number
from rankwise.pairs.classifiers.base import Candidates, RuleClassifier
from rankwise.pairs.classifiers.tsp import KTSP
from rankwise.pairs.genes import Symbols
from rankwise.pairs.inputs import Training
from rankwise.pairs.rules.votes import LEAF, Tree


@dataclass(repr=False, eq=False)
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

    max_depth: int = 3
    min_samples: int = 3
    max_k: int = 9
    candidates: Candidates = 100
    missing: str = "refuse"

    def _check_search(self, data: Training) -> int:
        check_number("max_depth", self.max_depth, 1)
        check_number("min_samples", self.min_samples, 1)
        return KTSP(max_k=self.max_k)._check_search(data)

    def _learn(self, data: Training) -> None:
        test, nodes, rules, genes = KTSP(None, self.candidates, self.max_k, n_jobs=1), [], [], []
        waiting = [(data.rows, 0, 0)]  # a node's samples, its depth, and its class if they are even
        for node, (rows, depth, default) in enumerate(waiting):  # the list grows as nodes are split
            counts = np.bincount(data.codes[rows], minlength=2)
            larger = default if counts[0] == counts[1] else counts.argmax()
            nodes.append([LEAF, LEAF, data.classes[larger]])
            if node and (depth == self.max_depth or counts.min() < self.min_samples):
                continue
            # Each pair is turned so that it holds in the second class.
            pairs = test.learn(data.without(~rows))._positions.reshape(-1, 2)
            pairs = np.where(test.pairs_["votes"][:, None] == data.classes[1], pairs, pairs[:, ::-1])
            votes = np.sign(data.values[:, pairs] @ [1, -1])  # samples by pairs, with NaN for a gap
            lead = np.sign(np.nansum(votes, axis=1))
            if node and np.sum(rows & (lead != 2 * data.codes - 1)) >= counts.min():
                continue
            # A test may rest on a gene that is off in one class, whose samples then tie and stop here.
            tied = data.codes[rows & (votes.sum(axis=1) == 0)]
            stops_as = round(tied.mean()) if len(tied) else larger
            nodes[node] = [len(waiting), len(waiting) + 1, data.classes[stops_as]]
            waiting += [(rows & (lead > 0), depth + 1, 1), (rows & (lead < 0), depth + 1, 0)]
            rules += [(node, *data.names[pair]) for pair in pairs]
            genes += pairs.tolist()

        self.pairs_ = pd.DataFrame(rules, columns=["node", "higher", "lower"])
        self.nodes_ = pd.DataFrame(nodes, columns=["yes", "no", "predicts"]).rename_axis("node")
        self._keep_genes(data, genes)

    def rules(self, symbols: Symbols = None) -> list[str]:
        """One sentence for each test. `symbols` maps probes to gene symbols."""
        labels, sentences = self._labels(symbols), []
        steps = [
            f"predict {predicts}" if yes == LEAF else f"go to node {node}"
            for node, yes, predicts in self.nodes_[["yes", "predicts"]].itertuples()
        ]
        for node, rules in self.pairs_.groupby("node"):
            test = ", ".join(rules["higher"].map(labels) + " > " + rules["lower"].map(labels))
            condition = f"most of {test} hold" if len(rules) > 1 else test
            yes, no = self.nodes_.loc[node, ["yes", "no"]]
            sentences.append(f"Node {node}: if {condition}, {steps[yes]}; otherwise {steps[no]}.")
        return sentences
