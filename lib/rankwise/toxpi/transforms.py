"""From input columns to slice scores: the ToxPi GUI's transforms, the sum and the min-max scaling.

Whatever a step learns from the table is kept in a `Scaling`, so that a new sample is scored on the old scale.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from rankwise.checks import casefold, listing
from rankwise.kernels import Floats
from rankwise.kernels.toxpi.gaps import GapModel

LINEAR, HIT_COUNT = "linear(x)", "hit count"
LARGEST = 1e150  # the squares of larger values overflow
GAP_CODES = (-999, -999.9, -999.99, -9999, -9999.9, -99999, -999999)
BLOCK_CELLS = 4_000_000  # how many covariances of gaps are held at once
# The words of a heading are split at changes of case, so oralLD50 is "oral ld50".
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[a-z])|(?<=\d)(?=[A-Za-z])")
_POTENCY = re.compile(
    r"""(ac|ec|ic|lc|ld)50
    | \b (log|lg|ln)? (10)? (
        ([aeil]c|[el]d|cv|hc)\ ?\d+ | ([cdtx]c|[irt]d|gi|[de]l|l[lt]|et|c[eil]|e[bry]\ ?c)\ ?50
        | [lt][cd]\ ?lo | t25 | k[id](?!\W?67) | modl\ ga | ch\ ?v | a?\ ?rf\ ?[cd]
        | [nl]oa?e[lc]r? | [ln]e[lc] | mec | bm[cd]l? | t?pod | ac[bc] | [ao]ed | mi[ct] | mtd | matc | nesil
        | [at]di | pnec | d[mn]el | a?oel | tlv | pel | idlh | mrl | ttc | moe | ber | ate
        | (lethal|benchmark|reference|effective|inhibitory|tolerated)\ (dose|conc\w*) | half\ max\w*
        | potency\ ([munμ]m|mg)
        | effect\ (level|conc\w*) | point\ of\ departure | margin\ of\ \w+ | induction\ threshold
    ) s? \d* \b""",
    re.VERBOSE,
)
_TURNED = re.compile(r"\bp(ac|ec|ic|lc|ld|gi) ?\d|\bpk[id]")  # a pIC50 is already a negative logarithm


def is_potency(heading: object) -> bool:
    """Whether a heading, such as AC50 or NOAEL, names the dose at which something happens."""
    text = unicodedata.normalize("NFKC", str(heading))
    spellings = re.sub(r"[\W_]+", " ", text), _WORD_BREAK.sub(" ", text), text.replace(".", "")
    words = " | ".join(spellings).lower()
    return bool(_POTENCY.search(words)) and not _TURNED.search(words)


@dataclass
class Input:
    """A column that feeds a slice."""

    column: str
    transform: str = LINEAR
    lower_is_worse: bool = False  # applies to the transformed value, which is then negated
    potency: bool = False  # the table shows it to be one, even if its heading does not

    @property
    def is_potency(self) -> bool:
        return self.potency or is_potency(self.column)

    @property
    def takes_logarithm(self) -> bool:
        return "log10" in self.transform or "ln(" in self.transform

    @property
    def falls(self) -> bool:
        """Whether concern falls as the amount rises. A hit is a potency that is low enough to measure."""
        counts_potencies = self.transform == HIT_COUNT and self.is_potency
        return (self.transform.startswith("-") or counts_potencies) != self.lower_is_worse


class Cells(NamedTuple):
    """The input columns of a table, with one row per sample.

    Among the `amounts`, NaN is a gap, -inf is ND, inf is no response, and "<10" is 10. `sides` repeats the
    columns that have such cells, with -inf for "<10" and inf for ">100".
    """

    amounts: pd.DataFrame
    sides: pd.DataFrame = pd.DataFrame()
    notes: Sequence[str] = ()  # from reading the table
    negatives_missing: bool = False  # as in a GUI data file

    def column(self, source: Input, negatives_missing: bool = False) -> Floats:
        x = self.amounts[source.column].to_numpy(dtype=float)
        if negatives_missing or self.negatives_missing:
            x = np.where(np.isfinite(x) & (x < 0), np.nan, x)
        if source.transform == HIT_COUNT:  # a potency of ">100" is no hit, and nor is an amount of "<1"
            inactive = self.sides.get(source.column) == (np.inf if source.is_potency else -np.inf)
            x = np.where(np.isinf(x) | inactive, 0, x)
        return x


@dataclass
class Amounts:
    """What an input column held when the model was made."""

    below: float = 0.0  # the lowest amount
    above: float = 0.0  # the highest
    zero: float = 1.0  # stands for 0 under a logarithm: half of the smallest positive amount
    mean: float = 0.0  # this and the deviation are kept for zscore(x) alone
    deviation: float = 0.0
    no_response: tuple[float, float] | None = None  # stand for ND and Inf; by default, below and above

    @classmethod
    def of(cls, x: Floats, source: Input) -> Self:
        x = x[np.isfinite(x) & ~np.isin(x, GAP_CODES)]
        below, above = (x.min(), x.max()) if len(x) else (0.0, 0.0)
        if max(-below, above) > LARGEST:
            raise ValueError(f"{source.column!r} has values that are too large to add. Rescale the column.")
        seen = cls(below, above, no_response=(below - abs(below) / 2, above + (abs(above) or 1)))
        if source.takes_logarithm and above > 0:
            seen.zero = x[x > 0].min() / 2
        if source.transform == "zscore(x)" and len(x) > 1:
            seen.mean, seen.deviation = x.mean(), x.std(ddof=1)
        return seen


# The keys are the names that GUI files use. A name is only ever looked up here, and never evaluated.
TRANSFORMS: dict[str, Callable[[Floats, Amounts], Floats]] = {
    LINEAR: lambda x, seen: x,
    HIT_COUNT: lambda x, seen: np.abs(np.sign(x)),
    "-log10(x)": lambda x, seen: -np.log10(x),
    "-log10(x)+log10(max(x))": lambda x, seen: np.log10((seen.above or 1) / x),
    "-log10(x)+6": lambda x, seen: 6 - np.log10(x),
    "-ln(x)": lambda x, seen: -np.log(x),
    "log10(x)": lambda x, seen: np.log10(x),
    "sqrt(x)": lambda x, seen: np.sqrt(x),
    "zscore(x)": lambda x, seen: (x - seen.mean) / (seen.deviation or 1),
    "uniform(x)": lambda x, seen: (x - seen.below) / (seen.above - seen.below or 1),
}


def transform_name(typed: str) -> str:
    """The GUI's spelling of a transform. Letter case, spaces and the `(x)` do not matter."""
    for name in TRANSFORMS:
        if re.sub(r" |\(x\)", "", name) == re.sub(r" |\(x\)", "", casefold(typed)):
            return name
    raise ValueError(f"{typed!r} is not a transform. The transforms are {listing(TRANSFORMS, 10)}.")


class Scaled(NamedTuple):
    """What a `Scaling` gives for each sample."""

    scores: Floats  # from 0 to 1, or NaN if no input is measured
    doubt: Floats  # the standard deviation of a score that lacks some of its inputs
    missing: Floats  # the share of the inputs that are gaps
    outside: np.ndarray  # whether it lies beyond the range that was learnt, and gets the score of its end


@dataclass(eq=False)
class Scaling:
    """How one slice's score follows from a sample's inputs.

    With `gaps="unknown"`, a missing input takes the value that the slice's other inputs lead one to expect.
    With "zero", the GUI's rule, it adds nothing to the sum, and neither does the logarithm of 0.
    """

    inputs: list[Input]
    amounts: list[Amounts]
    gaps: str = "unknown"
    negatives_missing: bool = False  # as in a GUI data file
    gap_model: GapModel | None = None  # of the transformed inputs, if there are several
    low: float = 0.0  # the sum that scores 0
    spread: float = 1.0  # how far above it lies the sum that scores 1; it is 0 for a constant slice

    @classmethod
    def learn(cls, cells: Cells, inputs: list[Input], gaps: str) -> Self:
        amounts = [Amounts.of(cells.column(source), source) for source in inputs]
        scaling = cls(inputs, amounts, gaps, cells.negatives_missing)
        values = scaling._transformed(cells)
        if len(inputs) > 1 and gaps == "unknown":
            scaling.gap_model = GapModel.learn(values)
        scaling.low, scaling.spread = _range(scaling._sums(values)[0])
        return scaling

    def apply(self, cells: Cells) -> Scaled:
        values = self._transformed(cells)
        sums, variances = self._sums(values)
        heights = sums - self.low
        inside, spread = heights.clip(0, self.spread), self.spread or np.inf
        return Scaled(
            scores=inside / spread,
            doubt=np.sqrt(variances) / spread,
            missing=np.isnan(values).mean(axis=1),
            outside=abs(heights - inside) > 1e-9 * (abs(self.low) + self.spread),
        )

    def _transformed(self, cells: Cells) -> Floats:
        """The inputs after their transforms, turned so that higher is worse, with NaN for gaps."""
        columns = []
        for source, seen in zip(self.inputs, self.amounts, strict=True):
            x = cells.column(source, self.negatives_missing)
            _check(x, source, seen, self.gaps, cells.amounts.index)
            low, high = seen.no_response or (seen.below, seen.above)
            x = np.nan_to_num(x, nan=np.nan, neginf=low, posinf=high)
            if source.takes_logarithm:
                x[x == 0] = np.nan if self.gaps == "zero" else seen.zero
            x = TRANSFORMS[source.transform](x, seen)
            columns.append(-x if source.lower_is_worse else x)
        return np.array(columns).T

    def _sums(self, values: Floats) -> tuple[Floats, Floats]:
        """Each sample's sum, which is NaN if nothing is measured, and the variance that gaps give it."""
        absent = np.isnan(values)
        empty, variances = absent.all(axis=1), np.zeros(len(values))
        sums = np.where(empty, np.nan, np.nansum(values, axis=1))
        if self.gap_model:
            partial = np.flatnonzero(absent.any(axis=1) & ~empty)
            for rows in np.array_split(partial, 1 + len(partial) * len(self.inputs) ** 2 // BLOCK_CELLS):
                sums[rows] = self.gap_model.fill(values[rows]).sum(axis=1)
                owners, errors = self.gap_model.errors(values[rows])
                variances[rows] = np.bincount(owners, errors.sum(axis=1) ** 2, len(rows))
        return sums, variances


def describe(scalings: Mapping[str, Scaling]) -> pd.DataFrame:
    """What each slice is made of, in words. Inputs that are treated alike share a row."""
    rows = [
        (name, source.transform, "lower" if source.falls else "higher", source.column)
        for name, scaling in scalings.items()
        for source in scaling.inputs
    ]
    inputs = pd.DataFrame(rows, columns=["slice", "transform", "worse when", "columns"])
    alike = inputs.groupby(["slice", "transform", "worse when"], sort=False, as_index=False).agg(" + ".join)
    return alike.set_index("slice")[["columns", "transform", "worse when"]]


def scale_slices(sums: pd.DataFrame) -> pd.DataFrame:
    """Scale each column so that its minimum becomes 0 and its maximum 1.

    Parameters
    ----------
    sums : DataFrame
        Finite amounts, with one row per sample and one column per slice. NaN is a gap.

    Returns
    -------
    DataFrame
        The slice scores. A constant column becomes 0, and a gap stays NaN.

    Examples
    --------
    >>> scale_slices(pd.DataFrame({"Liver": [10, 20, 50]}))["Liver"].tolist()
    [0.0, 0.25, 1.0]
    """
    values = sums.to_numpy(dtype=float)
    if np.isinf(values).any():
        raise ValueError("scale_slices needs finite numbers or NaN. For a table with Inf, use read_model.")
    low, spread = _range(values)
    return (sums.astype(float) - low) / np.where(spread, spread, np.inf)


def _check(x: Floats, source: Input, seen: Amounts, gaps: str, samples: pd.Index) -> None:
    """Refuse cells that would get a wrong score, in the fitted table and in new samples alike."""
    needs_positive = source.takes_logarithm or source.transform == "sqrt(x)"
    # In these columns, ND and 0 would rank first, though tables often use them for an inactive sample.
    is_dose = source.falls and source.transform != HIT_COUNT and source.is_potency
    zero_is_valid = (
        gaps == "zero" if source.takes_logarithm else seen.below < 0 or "log" in source.column.lower()
    )
    faults = {
        # Taken for an amount, -999 would squeeze all the others into one score.
        "is {:g}, which seems to stand for a missing value. Leave such cells empty.": (
            np.isin(x, GAP_CODES) & (x < 5 * seen.below)
        ),
        f"is negative, where {source.transform} has no value. Change `transforms`, or empty the cell.": (
            needs_positive and np.isfinite(x) & (x < 0)
        ),
        "says 'not detected', which is unclear for a potency. Write Inf if there was no response, or the "
        "lowest dose tested, as in <0.1. Leave the cell empty if it was not measured.": (
            (is_dose or source.falls and source.takes_logarithm) and x == -np.inf
        ),
        "is 0, which would make it the most potent. Write Inf if there was no response, or the lowest dose "
        "tested, as in <0.1. Under -log10(x), setting `gaps` to zero also counts 0 as inactive.": (
            is_dose and not zero_is_valid and x == 0
        ),
    }
    for reason, wrong in faults.items():
        if np.any(wrong):
            row = np.argmax(wrong)
            raise ValueError(f"The {source.column!r} of sample {str(samples[row])!r} {reason.format(x[row])}")


def _range(values: Floats) -> tuple[Any, Any]:
    """Each column's least value and spread. Sums that differ by rounding, as 0.1 + 0.2 and 0.3 do, tie."""
    low, high = np.nan_to_num([np.fmin.reduce(values), np.fmax.reduce(values)])
    return low, (high - low) * (high - low > 1e-14 * np.maximum(-low, high))
