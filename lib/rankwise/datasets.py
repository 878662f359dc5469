"""Named data sets, and the numbers that the EvoTSP paper printed for its eight studies."""

import pandas as pd

from rankwise.catalogue import at_hand as at_hand
from rankwise.catalogue import cohort_names as cohort_names
from rankwise.catalogue import entries
from rankwise.catalogue import expand as expand
from rankwise.catalogue import fetch as fetch
from rankwise.catalogue import fetch_all as fetch_all
from rankwise.catalogue import files as files
from rankwise.catalogue import study_names as study_names
from rankwise.expression import Study, read_samples
from rankwise.expression.samples import CountsDiffer as CountsDiffer
from rankwise.files import shipped

PRINTED = shipped("data") / "evotsp"
catalogue = entries


def load_study(name: str) -> Study:
    """Load a named study with its classes. This is short for `read_samples(name).study()`.

    The study is looked for in RANKWISE_DATA, then in the cache, and is then downloaded.

    Parameters
    ----------
    name : str
        One of the following.

        - "ALL" or "ALL_lineage", the bundled leukaemia study: BCR/ABL against NEG, or B against T cells.
        - A classic study: "alon", "chowdary", "golub", "gravier", "khan", "shipp", "singh", or "mammaprint",
          which cannot be downloaded.
        - A GEO study of the catalogue: one of the EvoTSP paper's eight, "GDS507" or "GDS670".
        - One of the paper's eight followed by "_1000", such as "GSE3365_1000". It has all the samples, but
          only 1,000 probes that were chosen with the classes, so every accuracy on it is too high.
        - Any GEO study with its column of classes and, optionally, its column of people, such as
          "GDS507:disease state:individual".
        - A study's folder in RANKWISE_DATA: "microarray/NAME" (or just "NAME"), "multiclass/NAME" or
          "cohorts/TASK/COHORT".

    Returns
    -------
    Study
        Its `notes` include any caveat of the catalogue.

    Raises
    ------
    CountsDiffer
        If the file's classes do not have the sizes that the catalogue expects.

    Examples
    --------
    >>> load_study("ALL").expression.shape
    (79, 12625)
    """
    return read_samples(name).study()


def paper_studies() -> pd.DataFrame:
    """Table 1 of the EvoTSP paper.

    Returns
    -------
    DataFrame
        One row per study, with our `title` for it and the paper's numbers of `features` and `samples`.

    Examples
    --------
    >>> int(paper_studies().loc["GSE3365", "samples"])
    127
    """
    return pd.read_csv(PRINTED / "table_1.csv", index_col="study")


def paper_results() -> pd.DataFrame:
    """Table 2 of the EvoTSP paper, in the layout of `compare`.

    Returns
    -------
    DataFrame
        One row per study and method: the `accuracy` in percent, its standard `deviation` over 20 repeats,
        the number of `genes` in the model, and the number of `features` in the study.

    Examples
    --------
    >>> float(paper_results().loc[("GSE10072", "EvoTSP"), "accuracy"])
    96.5
    """
    printed = pd.read_csv(PRINTED / "table_2.csv", index_col=["study", "method"])
    return printed.join(paper_studies()["features"])


def later_results() -> pd.DataFrame:
    """Balanced accuracies on the paper's eight studies, from a later benchmark by its first author.

    These are the summary of 10 repeats of 10-fold cross-validation in mczajkowskipb/AIR-relational-benchmark
    on GitHub. They are not its primary analysis, which takes 5 repeats of 5 folds on 200 filtered genes and
    whose figures differ by several points.

    Returns
    -------
    DataFrame
        Percentages, with one row per study and one column per method.

    Examples
    --------
    >>> later_results().columns.tolist()
    ['k-TSP', 'TSPDT', 'SVM', 'forest']
    """
    return pd.read_csv(PRINTED / "later_benchmark.csv", index_col="study").rename_axis(columns="method")
