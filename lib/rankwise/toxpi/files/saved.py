"""A frozen model: its scaling, gap model and draws as JSON, and the scores that they give to new samples."""

import json
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from rankwise import tables
from rankwise.checks import casefold, find_name, listing
from rankwise.files import PathLike, write_whole
from rankwise.kernels.toxpi.gaps import GapModel
from rankwise.tables.cells import as_numbers
from rankwise.toxpi.files.gui import gui_model
from rankwise.toxpi.files.samples import sample_names
from rankwise.toxpi.files.table import limit_notes
from rankwise.toxpi.model import Model, each_slice
from rankwise.toxpi.posterior import Scorer
from rankwise.toxpi.transforms import Amounts, Input, Scaling, describe, transform_name

if TYPE_CHECKING:  # scoring must not wait for numba
    from rankwise.toxpi.fit import Fit

FORMAT, VERSION = "rankwise model", 1
MAX_BYTES = 200_000_000
HOLDS = (
    "The model holds no sample's name or label. It holds the names of slices, columns and levels, and each "
    "input's extremes, with its mean and some of its values where a transform or a gap needs them."
)


@dataclass(frozen=True, eq=False, repr=False)
class SavedModel:
    """Scores new samples on the scale of the table that the model was made from."""

    scalings: dict[str, Scaling]
    weights: pd.DataFrame  # a row a slice: weight, with low and high if a posterior gave them
    scorer: Scorer
    name_column: str
    notes: tuple[str, ...]  # how the weights came about, and reasons to doubt them

    @classmethod
    def of(cls, model: Model, fit: "Fit | None" = None) -> Self:
        """Freeze a model under a fit of its slices; or, with no fit, under its own weights."""
        if fit is None:
            model = model.as_in_gui or model
            scorer = Scorer.of_weights(model.slices, model.weights, model.gaps, model.doubt)
            weights = model.weights.to_frame()
            notes = ["The weights were given, not fitted."]
        else:
            from rankwise.toxpi.checks.diagnostics import grave_notes

            _check_same_slices(model, fit)
            scorer, weights = fit.scorer(), fit.weights.to_frame()
            if fit.posterior is not None:
                weights = weights.join(fit.weight_interval())
            counts = f"{len(fit.references):,} references and {len(fit.above):,} comparisons"
            notes = [f"The weights were fitted to {counts}, by the method {fit.method!r}.", *grave_notes(fit)]
        # Ready slice scores are their own inputs.
        ready = {
            str(name): Scaling((Input(str(name)),), (Amounts(above=1),)) for name in model.slices.columns
        }
        scalings = model.scalings or ready
        weights = weights.set_axis(pd.Index(list(scalings), name="slice"))
        return cls(scalings, weights, scorer, model.name_column, tuple(notes))

    @property
    def samples(self) -> int:
        """How many the original ranking has."""
        return len(self.scorer.ranking)

    @property
    def gaps(self) -> str:
        return self.scorer.gaps

    @property
    def holds(self) -> str:
        """What the file keeps of the user's data."""
        return f"{HOLDS} {self.scorer.holds}"

    def recipes(self) -> pd.DataFrame:
        """What each slice is made of."""
        return describe(self.scalings)

    def score(self, samples: PathLike | pd.DataFrame | pd.Series, name_column: str = "") -> pd.DataFrame:
        """A row a new sample, which scores the same alone as among others. Notes are in `attrs["notes"]`.

        samples: a file, or a frame with a row a sample, that has the columns which the model was made from.
        """
        if isinstance(samples, pd.DataFrame | pd.Series):
            inputs, notes = self._from_frame(samples, name_column), list[str]()
        else:
            inputs, notes = self._from_file(samples, name_column)
        notes += limit_notes(inputs)
        if absent := [column for column in self._columns if column not in inputs]:
            lacks = f"The new samples lack the model's columns {listing(absent, 30)}"
            if len(absent) == len(self._columns) or self.gaps == "zero":  # they would score as harmless
                raise ValueError(f"{lacks}. Add them, under these headings.")
            notes.append(f"{lacks}, which count as gaps.")
            warnings.warn(notes[-1], stacklevel=2)
        inputs = inputs.reindex(columns=self._columns)
        slices, doubt, missing, outside = (
            each_slice(step, self.scalings, inputs).set_axis(self.scorer.weights.index, axis=1)
            for step in (Scaling.scores, Scaling.doubt, Scaling.missing, Scaling.outside)
        )
        table = self.scorer.score(slices, doubt).rename_axis("sample")
        table["missing"] = missing.mean(axis=1).to_numpy()
        table["outside"] = outside.any(axis=1).to_numpy()
        names = np.array(list(self.scalings))
        table["outside in"] = [", ".join(names[row]) for row in outside.to_numpy(bool)]
        if table["outside"].any():
            notes.append(
                f"Outside the fitted range in some slice, where they get the score of its end: "
                f"{listing(table.index[table['outside']])}."
            )
        if (table["missing"] == 1).any():
            notes.append(f"Nothing is measured for {listing(table.index[table['missing'] == 1])}.")
        if "low" not in self.weights:
            notes.append("The intervals allow for gaps alone, since the weights come from no posterior.")
        table.attrs["notes"] = notes
        return table

    @property
    def _columns(self) -> list[str]:
        return list(dict.fromkeys(own.column for scaling in self.scalings.values() for own in scaling.inputs))

    def _matched(self, headings: Any) -> dict[Any, str]:
        """Heading -> the model's column that it means."""
        found = zip(tables.match_names(self._columns, headings), self._columns, strict=True)
        exact_last = sorted(found, key=lambda pair: pair[0] == pair[1])  # in case two differ only in case
        return {heading: column for heading, column in exact_last if heading in headings}

    def _from_file(self, path: PathLike, name_column: str) -> tuple[pd.DataFrame, list[str]]:
        if gui := gui_model(path):
            return self._from_frame(gui.slices if gui.inputs is None else gui.inputs, ""), list(gui.notes)
        table = tables.read(path, serves=lambda table: bool(self._matched(table.columns)))
        if not name_column and casefold(self.name_column) in map(casefold, table.columns):
            name_column = self.name_column
        name_column = find_name(name_column, table.columns, "column") if name_column else table.name_column()
        matched = self._matched(table.columns)
        inputs = table.numbers(list(matched)).rename(columns=matched)
        return inputs.set_axis(sample_names(table, name_column)), table.notes

    def _from_frame(self, frame: pd.DataFrame | pd.Series, name_column: str) -> pd.DataFrame:
        frame = frame.to_frame().T if isinstance(frame, pd.Series) else frame
        if frame.empty or not frame.columns.is_unique:
            raise ValueError("The new samples need at least one row, and a name of its own for each column.")
        if name_column:
            frame = frame.set_index(find_name(name_column, frame.columns, "column"))
        elif frame.index.dtype.kind == "i" and frame.index.name is None:  # rows that pandas has numbered
            headings = [own for own in frame.columns if casefold(own) in (casefold(self.name_column), "name")]
            frame = frame.set_index(headings[0]) if headings else frame
        inputs = {}
        for heading, column in self._matched(frame.columns).items():
            cells = frame[heading]
            if cells.dtype.kind in "fiub":
                inputs[column] = cells.to_numpy(float, na_value=np.nan)
                continue
            inputs[column], unread = as_numbers(
                cells.astype(object).fillna("").map(str).to_numpy(object), "."
            )
            if unread.any():
                at = unread.argmax()
                raise ValueError(f"{cells.iloc[at]!r} is not a number ({heading!r} of {frame.index[at]!r}).")
        return pd.DataFrame(inputs, frame.index)


def save_model(model: Model, fit: "Fit | None", path: PathLike, overwrite: bool = False) -> None:
    """Freeze a model and a fit of its slices as JSON. With `fit=None`, the model keeps its own weights."""
    saved = SavedModel.of(model, fit)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "holds": saved.holds,
        "name_column": saved.name_column,
        "notes": saved.notes,
        "weights": saved.weights.to_dict("index"),
        "slices": {name: _scaling_entry(scaling) for name, scaling in saved.scalings.items()},
        "scorer": saved.scorer.to_dict(),
    }
    lines = (f"{json.dumps(key)}: {json.dumps(entry, ensure_ascii=False)}" for key, entry in document.items())
    write_whole(path, "{\n" + ",\n".join(lines) + "\n}\n", overwrite)


def load_model(path: PathLike) -> SavedModel:
    """The model that `save_model` wrote. Nothing in the file is run."""
    path = Path(path).expanduser()
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path.name} is past the limit of {MAX_BYTES // 10**6} MB for a saved model.")
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        raise ValueError(f"{path.name} is not JSON, or is cut short; save_model writes such files.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path.name} is not a saved ToxPi model.")
    if document.get("version") != VERSION:
        raise ValueError(f"{path.name} has version {document.get('version')!r}; upgrade rankwise to open it.")
    try:
        scalings = {name: _scaling(**entry) for name, entry in document["slices"].items()}
        weights = pd.DataFrame(document["weights"], dtype=float).T.loc[list(scalings)].rename_axis("slice")
        scorer, notes = Scorer.from_dict(document["scorer"]), tuple(map(str, document["notes"]))
        saved = SavedModel(scalings, weights, scorer, document["name_column"], notes)
        # The slices of one sample show whether the parts belong together.
        trial = each_slice(Scaling.scores, scalings, pd.DataFrame(1.0, [0], saved._columns))
        if trial.isna().any(axis=None) or list(scalings) != list(map(str, scorer.weights.index)):
            raise ValueError("its slices do not fit its weights")
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{path.name} is damaged ({error!r}); save the model again.") from None
    return saved


def _scaling_entry(scaling: Scaling) -> dict[str, Any]:
    gap_model = scaling.gap_model and {
        key: array.tolist() for key, array in scaling.gap_model._asdict().items()
    }
    inputs, amounts = ([own._asdict() for own in part] for part in (scaling.inputs, scaling.amounts))
    return vars(scaling) | {"inputs": inputs, "amounts": amounts, "gap_model": gap_model}


def _scaling(inputs: list[dict], amounts: list[dict], gap_model: dict | None, **others: Any) -> Scaling:
    arrays = {key: np.array(own, float) for key, own in (gap_model or {}).items()}
    return Scaling(
        tuple(Input(**own)._replace(transform=transform_name(own["transform"])) for own in inputs),
        tuple(Amounts(**{key: float(value) for key, value in own.items()}) for own in amounts),
        gap_model=GapModel(**arrays) if arrays else None,
        **others,
    )


def _check_same_slices(model: Model, fit: "Fit") -> None:
    """The fit may be of some of the model's samples, but its scale must be the model's."""
    if fit.slices.columns.equals(model.slices.columns):
        own = model.slices.reindex(fit.slices.index)
        if np.allclose(own.fillna(0.0), fit.slices.fillna(0.0), rtol=0, atol=1e-9):
            return
    raise ValueError("This fit is not of this model's slices; give model.slices to fit_weights.")
