"""A frozen model as a JSON file, and the scores that it gives to new samples."""

import json
import warnings
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
import pandas as pd

from rankwise import tables
from rankwise.checks import find_name, listing
from rankwise.files import PathLike, write_whole
from rankwise.kernels import Ints
from rankwise.kernels.toxpi.gaps import GapModel
from rankwise.runs import progress
from rankwise.tables import called
from rankwise.toxpi.files.gui import gui_model
from rankwise.toxpi.files.samples import read_cells
from rankwise.toxpi.fitting.posterior import Posterior, interval
from rankwise.toxpi.model import Model
from rankwise.toxpi.ranking import check_unique, rank_among
from rankwise.toxpi.transforms import Amounts, Cells, Input, Scaling, describe

if TYPE_CHECKING:  # scoring must not wait for numba
    from rankwise.toxpi.fitting.fit import Fit

NewSamples: TypeAlias = PathLike | pd.DataFrame | pd.Series

FORMAT, VERSION = "rankwise model", 2
KEPT_SAMPLES = 5000  # of the fitted samples, among which the interval of a new sample's rank is found
READY = [Amounts(above=1)]  # what stands for the inputs of a slice whose scores were given ready-made
DRAWN = "x", "spread", "draws", "cuts", "noise", "wrong"  # the arrays of a Posterior


class SavedModel:
    """A frozen model, which scores new samples on the scale of the table that it was made from.

    Get one from `load_model`, or without a file from `SavedModel.of`.

    Attributes
    ----------
    weights : DataFrame
        Each slice's `weight`. After a posterior fit, `low` and `high` bound its 90 % interval.
    samples : int
        How many samples the original ranking has.
    gaps : {"unknown", "zero"}
        The rule for gaps.
    notes : tuple of str
        How the weights came about, and any reasons to doubt them.
    holds : str
        A statement of what the model keeps of your data.

    Methods
    -------
    of(model, fit=None)
        Freeze a model.
    score(samples, name_column="", decimal="")
        Score new samples.
    profiles(samples, name_column="", decimal="")
        Return the slice scores of new samples.
    recipes()
        Describe what each slice is made of.

    Examples
    --------
    >>> slices = pd.DataFrame({"Liver": [1, 0.5, 0], "Kidney": [1, 0, 0]}, index=["A", "B", "C"])
    >>> saved = SavedModel.of(Model.from_slices(slices))
    >>> saved.score(pd.DataFrame({"Liver": [0.8], "Kidney": [0.2]}, index=["new"]))[["score", "rank"]]
            score  rank
    sample
    new       0.5   2.0
    """

    def __init__(
        self, slices: dict, weights: dict, scorer: dict, holds: str, name_column: str, notes: list, **_: Any
    ) -> None:
        """The arguments are the entries of the JSON file."""
        self.holds, self.name_column, self.notes = holds, name_column, tuple(notes)
        self.scalings = {name: _scaling(**entry) for name, entry in slices.items()}
        self.columns = list(
            dict.fromkeys(one.column for scaling in self.scalings.values() for one in scaling.inputs)
        )
        self.weights = pd.DataFrame(weights, dtype=float).T.loc[list(slices)].rename_axis("slice")
        self.gaps, self.level_names = scorer["gaps"], scorer["levels"]
        self.gap_model = None if self.gaps == "zero" else GapModel(*_arrays(scorer, GapModel._fields, "gap_"))
        self.ranking = np.array(scorer["ranking"], float)  # the fitted samples' scores, from the highest
        self.samples = len(self.ranking)
        self.posterior = Posterior(*_arrays(scorer, DRAWN))  # for an evenly spaced part of those samples

    @classmethod
    def of(cls, model: Model, fit: "Fit | None" = None) -> Self:
        """Freeze a model with the weights of a fit of its slices. Without a fit, it keeps its own weights."""
        return cls(**_entries(model, fit))

    def recipes(self) -> pd.DataFrame:
        """Describe what each slice is made of."""
        return describe(self.scalings)

    def score(self, samples: NewSamples, name_column: str = "", *, decimal: str = "") -> pd.DataFrame:
        """Score new samples. Each gets the same result alone as among others.

        Parameters
        ----------
        samples : path, DataFrame or Series
            A table with one row per sample, or one sample's Series. It needs the model's columns, in any
            order and letter case, and is checked as the fitted table was. Absent columns count as gaps. If
            gaps count as zero, they are refused instead, since they would look harmless.
        name_column : str
            The column of the samples' names. By default it is the one that the fitted table used.
        decimal : {"", ".", ","}
            The decimal mark, for a file that does not make it clear.

        Returns
        -------
        DataFrame
            Each sample's `score`, and the `rank` that it would take in the original ranking, with their 90 %
            intervals and its probability of each level. `missing` is the share of its inputs that are gaps.
            `outside` and `outside in` say whether, and in which slices, it lies beyond the original samples;
            it then gets that slice's 0 or 1. Notes are in `attrs["notes"]`.
        """
        new = self._new_model(samples, name_column, decimal)
        table, notes = self._placed(new).rename_axis("sample"), list(new.notes)
        table["missing"] = new.missing.mean(axis=1)
        outside = pd.DataFrame(new.outside)
        table["outside"] = outside.any(axis=1)
        names = np.array(outside.columns)
        table["outside in"] = [", ".join(names[row]) for row in outside.to_numpy()]
        if len(beyond := table.index[table["outside"]]):
            notes.append(
                f"These samples lie outside the fitted range of some slice, and get the score of its nearer "
                f"end: {listing(beyond)}."
            )
        if len(empty := table.index[table["missing"] == 1]):
            notes.append(f"Nothing is measured for {listing(empty)}.")
        if "low" not in self.weights:
            notes.append(
                "The intervals allow for gaps alone, since the weights do not come from a posterior."
            )
        table.attrs["notes"] = notes
        return table

    def profiles(self, samples: NewSamples, name_column: str = "", *, decimal: str = "") -> pd.DataFrame:
        """Return the slice scores of new samples, with their gaps filled. See `score` for the arguments."""
        return self._new_model(samples, name_column, decimal).filled

    def _new_model(self, samples: Any, name_column: str, decimal: str) -> Model:
        """The new samples on this model's scale."""
        read = self._from_frame if isinstance(samples, pd.DataFrame | pd.Series) else self._from_file
        amounts, sides, notes, from_gui = read(samples, name_column, decimal)
        matched = self._matched(amounts.columns)
        if absent := [column for column in self.columns if column not in matched.values()]:
            lacks = f"The new samples lack the model's columns {listing(absent, 30)}"
            if not matched or self.gaps == "zero":
                raise ValueError(f"{lacks}. Add them, under these headings.")
            notes = [*notes, f"{lacks}, which count as gaps."]
            warnings.warn(notes[-1], stacklevel=3)
        cells = Cells(
            amounts.rename(columns=matched).reindex(columns=self.columns),
            sides.rename(columns=matched),
            notes,
            from_gui,
        )
        return Model.from_scalings(cells, self.scalings, self.weights["weight"], self.gaps, self.gap_model)

    def _placed(self, new: Model) -> pd.DataFrame:
        """The new samples' scores and ranks with their intervals, and their probabilities of each level."""
        fitted = self.posterior
        spread = new.spread(fitted.draws)
        table = new.scores.to_frame().assign(rank=rank_among(new.scores.to_numpy(), self.ranking))
        draws = fitted.draws[:: 1 + len(fitted.x) // 1500]  # each costs a sort of the fitted samples
        rankings = [-np.sort(-scores) for scores in fitted.drawn_scores(draws)]
        luck = np.random.default_rng(1).standard_normal(len(draws))  # the same for every new sample
        blocks = []
        for rows in progress(np.array_split(range(len(table)), 1 + len(table) // KEPT_SAMPLES), "Intervals"):
            block, scores = table.iloc[rows], draws @ new.x[rows].T + np.outer(luck, spread[rows])
            ranks = 1 + (np.array(list(map(rank_among, scores, rankings))) - 1) * self.samples / len(fitted.x)
            for name, values in ("score", scores.clip(0, 1)), ("rank", ranks):
                block = block.join(interval(np.sort(values.T), block[name], 0.9).add_prefix(f"{name} "))
            blocks.append(block)
        table, drawn = pd.concat(blocks), replace(fitted, x=new.x, spread=spread)
        if self.level_names:
            table[[f"P({name})" for name in self.level_names]] = drawn.level_probabilities()
        return table

    def _matched(self, headings: Any) -> dict[Any, str]:
        """For each heading that means one of the model's columns, that column."""
        found = dict(zip(tables.match_names(self.columns, headings), self.columns, strict=True))
        # If the model has both CO and Co, a heading that is one of them must not stand for the other.
        return {name: name if name in self.columns else found[name] for name in headings if name in found}

    def _from_file(self, path: Any, name_column: str, decimal: str) -> Cells:
        if gui := gui_model(path, decimal=decimal):
            if not gui.cells and any(scaling.amounts != READY for scaling in self.scalings.values()):
                raise ValueError("A results file holds slice scores, but this model needs the measurements.")
            return gui.cells or Cells(gui.slices, notes=gui.notes)
        table = tables.read(path, decimal=decimal, prefer=lambda table: self._matched(table.columns))
        if not name_column:
            name_column, *_ = called(table.columns, self.name_column) or [table.name_column()]
        return read_cells(
            table, find_name(name_column, table.columns, "column"), self._matched(table.columns)
        )

    def _from_frame(self, frame: Any, name_column: str, decimal: str) -> Cells:
        frame = frame.to_frame().T if isinstance(frame, pd.Series) else frame
        if name_column:
            frame = frame.set_index(find_name(name_column, frame.columns, "column"))
        elif frame.index.dtype.kind == "i" and frame.index.name is None:  # rows that pandas has numbered
            headings = called(frame, self.name_column, "name")
            frame = frame.set_index(headings[0]) if headings else frame
        if frame.empty:
            raise ValueError("There are no new samples to score.")
        check_unique(frame.index, "Sample names")
        check_unique(frame.columns, "Column names")
        headings = pd.Index(self._matched(frame.columns))
        cells = frame[headings].to_numpy(object, copy=True, na_value=np.nan)
        *numbers, unread = tables.parse_cells(cells, decimal or ".")
        if unread.any():
            row, column = np.argwhere(unread)[0]
            raise ValueError(
                f"{cells[row, column]!r} is not a number ({headings[column]!r} of {frame.index[row]!r})."
            )
        values, limits = (pd.DataFrame(part, frame.index, headings) for part in numbers)
        return Cells(limits.fillna(values), values)


def save_model(model: Model, fit: "Fit | None", path: PathLike, overwrite: bool = False) -> None:
    """Freeze a model as a JSON file, so that new samples can be scored later.

    The file keeps the slices' transforms and scaling, the model of the gaps, and the posterior's draws. It
    names no sample, but it holds their scores, so share it only with people who may see those.

    Parameters
    ----------
    model : Model
        The model whose slices were fitted.
    fit : Fit or None
        The fit that gives the weights. With None, the model keeps its own weights.
    path : path
        The file to write.
    overwrite : bool
        Whether an existing file may be replaced.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> model = toxpi.Model.from_slices(toxpi.simulate(samples=100).slices)
    >>> toxpi.save_model(model, None, "equal_weights.json")
    """
    lines = (
        f'"{key}": {json.dumps(entry, ensure_ascii=False, default=np.ndarray.tolist)}'
        for key, entry in _entries(model, fit).items()
    )
    write_whole(path, "{\n" + ",\n".join(lines) + "\n}\n", overwrite)


def _entries(model: Model, fit: "Fit | None") -> dict[str, Any]:
    """The entries of the JSON file."""
    fitted, posterior, levels = fit.model if fit else model, None, []
    weights, notes = fitted.weights.to_frame(), ["The weights were given, not fitted."]
    if fit:
        # The fit may be of only some of the samples or slices, but its scale must be the model's.
        slices = model.slices.reindex_like(fit.slices).fillna(0.0)
        if not np.allclose(slices, fit.slices.fillna(0.0), 0, 1e-9):
            raise ValueError("This fit is not of this model's slices. Give the model to fit_weights.")
        counts = f"{len(fit.references):,} references and {len(fit.above):,} comparisons"
        notes = [f"The weights were fitted to {counts}, by the method {fit.method!r}.", *fit.cautions()]
        if posterior := fit.posterior:
            weights, levels = weights.join(fit.weight_interval()), pd.Index(fit.level_names).tolist()
    posterior = posterior or Posterior.certain(fitted)
    order = np.argsort(-fitted.scores.to_numpy(), kind="stable")
    kept = order[_evenly(len(order), KEPT_SAMPLES)]
    scorer = {
        "levels": levels,
        "gaps": fitted.gaps,
        "ranking": fitted.scores.to_numpy()[order],
        "x": posterior.x[kept],
        "spread": posterior.spread[kept],
        "draws": posterior.draws,
        "cuts": posterior.cuts,
        "noise": posterior.noise,
        "wrong": posterior.wrong,
    }
    if fitted.gaps == "unknown":
        gap_model = fitted.gap_model or GapModel.learn(fitted.x)
        scorer |= {f"gap_{name}": array for name, array in gap_model._asdict().items()}
    weights = weights.rename(index=str)
    return {
        "format": FORMAT,
        "version": VERSION,
        "holds": "The model holds no sample's name or label. It holds the names of slices, columns and "
        "levels, and each input's extremes, with its mean and some of its values where a transform or a gap "
        f"needs them. It holds the scores of the {len(order):,} fitted samples and the slice scores of "
        f"{len(kept):,} of them, in order of rank.",
        "name_column": model.name_column,
        "notes": notes,
        "weights": weights.to_dict("index"),
        # Ready slice scores are their own inputs.
        "slices": {
            name: _entry(model.scalings.get(name, Scaling([Input(name)], READY))) for name in weights.index
        },
        "scorer": scorer,
    }


def load_model(path: PathLike) -> SavedModel:
    """Open a model that `save_model` or a report wrote. Nothing in the file is run.

    A file whose weights were edited by hand is refused, because its ranking and intervals belong to the
    weights that were saved.

    Parameters
    ----------
    path : path
        The JSON file. Models from every earlier release can be opened.

    Returns
    -------
    SavedModel
        The model, ready to `score` new samples.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> toxpi.save_model(toxpi.Model.from_slices(toxpi.simulate(samples=100).slices), None, "model.json")
    >>> toxpi.load_model("model.json").samples
    100
    """
    path = Path(path).expanduser()
    try:
        document = dict(json.loads(path.read_bytes()))
    except (TypeError, ValueError, RecursionError):
        document = {}
    if document.get("format") != FORMAT:
        raise ValueError(f"{path.name} is not a saved ToxPi model, or it was cut short.")
    if document.get("version") not in range(1, VERSION + 1):
        raise ValueError(f"{path.name} has version {document.get('version')!r}; upgrade rankwise to open it.")
    try:
        saved = SavedModel(**document)
        # Scoring two samples, one of them all gaps, shows whether the parts belong together.
        trial = saved.score(pd.DataFrame(dict.fromkeys(saved.columns, [1.0, np.nan])))
        if trial.isna().any(axis=None):
            raise ValueError("a number is missing")
        x, weights = saved.posterior.x, saved.weights["weight"].to_numpy()
        edited = np.abs(x @ weights - saved.ranking[_evenly(saved.samples, len(x))]).max() > 1e-9
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{path.name} is damaged ({error!r}). Save the model again.") from None
    if edited:
        raise ValueError(
            f"The weights in {path.name} were changed after it was saved, so they no longer match its "
            "ranking. To use other weights, give them as starting weights and save a new model."
        )
    return saved


def _entry(scaling: Scaling) -> dict[str, Any]:
    return asdict(scaling) | {"gap_model": scaling.gap_model and scaling.gap_model._asdict()}


def _scaling(inputs: list, amounts: list, gap_model: Any, **others: Any) -> Scaling:
    return Scaling(
        [Input(**entry) for entry in inputs],
        [Amounts(**entry) for entry in amounts],
        gap_model=gap_model and GapModel(*_arrays(gap_model, GapModel._fields)),
        **others,
    )


def _arrays(entry: dict, names: tuple[str, ...], prefix: str = "") -> list[Any]:
    return [np.array(entry[prefix + name], float) for name in names]


def _evenly(total: int, most: int) -> Ints:
    """At most `most` evenly spaced positions among `total`, including the first and the last."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(int)
