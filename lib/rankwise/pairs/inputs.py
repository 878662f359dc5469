"""Checks of what a classifier is given: expression values, and a class or a group for each sample."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_array, column_or_1d

from rankwise.checks import listing


def aligned(X: Any, labels: Any, name: str) -> NDArray:
    """A label for each row of X. A Series goes with a DataFrame by its index, and all else by position."""
    values = column_or_1d(labels, warn=True)
    n_samples, n_genes = np.shape(X)
    if len(values) != n_samples:
        hint = " X must be samples by genes: pass X.T." if len(values) == n_genes else ""
        raise ValueError(f"X has {n_samples:,} samples (rows) but {name} has {len(values):,} values.{hint}")
    if isinstance(X, pd.DataFrame) and isinstance(labels, pd.Series | pd.DataFrame):
        values = values[_rows(X.index, labels.index, name)]
    unlabelled = np.flatnonzero(pd.isna(values))
    if len(unlabelled):
        samples = X.index[unlabelled] if isinstance(X, pd.DataFrame) else unlabelled
        raise ValueError(f"{name} is NaN for samples {listing(samples)}. Fill it in or remove them.")
    return values


def _rows(samples: pd.Index, labelled: pd.Index, name: str) -> NDArray[np.intp]:
    """The place of each sample among the labelled ones."""
    places, known = np.arange(len(samples)), samples.isin(labelled)
    # pandas numbers rows that have no names, so an index of 0, 1, 2... may or may not mean the samples.
    numbered = samples.equals(pd.Index(places)) or labelled.equals(pd.Index(places))
    if samples.equals(labelled) or not known.any() or (numbered and not known.all()):
        return places
    if known.all() and samples.is_unique and not numbered:
        return labelled.get_indexer(samples)
    problem = "is in another order than X's" if known.all() else f"lacks X's {listing(samples[~known])}"
    raise ValueError(
        f"The index of {name} {problem}, so it is unclear which value goes with which sample. Pass "
        f"{name}.loc[X.index] to match them by index, or {name}.to_numpy() to match them by position."
    )


def numbers(X: Any, gaps_allowed: bool, **options: Any) -> NDArray:
    """X as floats. `options` go to scikit-learn, whose own check of a DataFrame outlasts most fits."""
    is_frame = isinstance(X, pd.DataFrame)
    values = _frame_values(X) if is_frame else X
    values = check_array(values, dtype=[np.float64, np.float32], ensure_all_finite=False, **options)
    bad = np.isinf(values) if gaps_allowed else ~np.isfinite(values)
    if not bad.any():
        return values
    row, column = np.unravel_index(bad.argmax(), bad.shape)
    sample, gene = (X.index[row], X.columns[column]) if is_frame else (row, column)
    where = f"at sample {listing([sample])}, gene {listing([gene])} ({bad.sum():,} bad in all)"
    if np.isnan(values[row, column]):
        raise ValueError(
            f"X has a missing value (NaN) {where}. "
            'Pass missing="abstain", so that a comparison with a gap casts no vote.'
        )
    raise ValueError(
        f"X has an infinite value {where}. The logarithm of 0 is a common cause, and ranks need no logarithm."
    )


def _frame_values(frame: pd.DataFrame) -> NDArray:
    values = frame.to_numpy()
    if values.dtype.kind in "fiubc":
        return values
    try:
        return np.where(pd.isna(values), np.nan, values).astype(float)
    except (TypeError, ValueError) as error:
        text = listing(frame.select_dtypes(exclude="number").columns)
        raise ValueError(f"X must hold numbers only, but has other values in {text}: {error}.") from None


def refuse_repeats(genes: pd.Index) -> None:
    if not genes.is_unique:
        raise ValueError(
            f"X repeats the gene names {listing(genes[genes.duplicated()].unique())}, so a rule could not "
            "say which column it means. Keep one column a name, or use probe names."
        )
