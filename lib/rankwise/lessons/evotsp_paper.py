"""Our verdicts on the two tables of the EvoTSP paper. Each result holds the arguments of `Page.verdict`."""

from typing import Any

import pandas as pd

from rankwise import datasets

COMMAND = "rankwise report microarray -p studies paper -p protocol paper"


def table_1_verdict(found: pd.DataFrame) -> dict[str, Any]:
    """Test every number of the paper's Table 1 against the files that we read.

    Parameters
    ----------
    found : DataFrame
        One row per study, with its numbers of `probes` and `samples`. Both are NaN for a file that did not
        have the expected classes. Studies that are not the paper's are ignored.

    Returns
    -------
    dict
        The arguments of `Page.verdict`, which include the rule. One wrong study is enough to differ, but
        all eight are needed to agree.

    Examples
    --------
    >>> table_1_verdict(pd.DataFrame({"probes": [22283], "samples": [126]}, ["GSE3365"]))["agrees"]
    False
    """
    ours, printed = found.align(datasets.paper_studies(), "inner", axis=0)
    close = (ours.samples == printed.samples) & (ours.probes / printed.features).between(0.99, 1.01)
    return _verdict(
        close,
        len(close),
        "the eight whole studies from GEO",
        item="evotsp-table-1",
        paper="8 GEO studies of 93 to 192 samples and 18,631 to 54,676 features",
        ours=f"{close.sum()} of the {len(close)} studies that were read have the paper's counts",
        rule="All eight studies have the paper's number of samples and the expected classes, and their "
        "numbers of probes are within 1 % of the paper's",
    )


def table_2_verdict(results: pd.DataFrame, papers_protocol: bool) -> dict[str, Any]:
    """Test every number of the paper's Table 2 against our results.

    Parameters
    ----------
    results : DataFrame
        The result of `compare`. Only the paper's methods on its whole studies count, so results on the
        flattering subsets of 1,000 probes never decide the verdict.
    papers_protocol : bool
        Whether the results come from 20 repeats of 10 folds that ignore people. If not, none of them counts.

    Returns
    -------
    dict
        The arguments of `Page.verdict`, which include the rule. One wrong number is enough to differ, but
        all eight studies are needed to agree.

    Examples
    --------
    >>> table_2_verdict(datasets.paper_results() * 0.9, papers_protocol=True)["agrees"]
    False
    """
    ours, printed = results.align(datasets.paper_results(), "inner")
    gap = ours.accuracy - printed.accuracy
    means, their_means = (table.accuracy.groupby("method").mean() for table in (ours, printed))
    ratios = pd.concat([ours.deviation / printed.deviation, ours.genes / printed.genes])
    tests = [gap.abs() <= 2 * printed.deviation, ratios.between(0.5, 2)]
    n_studies = len(gap) // 4 if papers_protocol else 0
    if n_studies == 8:
        tests.append(((means - their_means).abs() <= 2) & (means.rank() == their_means.rank()))
    close = pd.concat(tests)
    return _verdict(
        close,
        n_studies,
        "eight whole GEO studies that were run with the paper's 20 repeats of 10 plain folds",
        item="evotsp-table-2",
        paper="mean accuracy of TSP 67.4 %, TST 69.3 %, k-TSP 71.5 % and EvoTSP 76.2 %",
        ours=", ".join(f"{method} {mean:.1f} %" for method, mean in means.sort_values().items())
        + f" over {n_studies} studies; {close.sum()} of {len(close)} numbers pass",
        rule="In all eight studies each accuracy is within two of the paper's standard deviations, and each "
        "deviation and number of genes is within a factor of two. The four mean accuracies are within 2 "
        "points of the paper's, and in its order",
    )


def _verdict(close: pd.Series, n_studies: int, needs: str, **words: str) -> dict[str, Any]:
    agrees = all(close)
    if n_studies == 8 or (n_studies and not agrees):
        return dict(words, agrees=agrees)
    why = f'The test needs {needs}, and this run has {n_studies}. The command "{COMMAND}" runs it'
    return dict(words, ours=words["ours"] if n_studies else "", not_run=why)
