"""ToxPi scores, and slice weights learnt from a few reference samples."""

from rankwise.toxpi.assessment import assess
from rankwise.toxpi.benchmark import GRID, run_benchmark
from rankwise.toxpi.diagnostics import fit_notes, leave_one_out, ranking_table
from rankwise.toxpi.export import write_gui
from rankwise.toxpi.fit import Fit, fit_weights
from rankwise.toxpi.gui import read_gui
from rankwise.toxpi.model import Model
from rankwise.toxpi.ranking import rank_error
from rankwise.toxpi.reading import order_levels, read_model, read_references
from rankwise.toxpi.simulation import simulate
from rankwise.toxpi.suggest import suggest_references
from rankwise.toxpi.transforms import scale_slices

__all__ = [
    "GRID",
    "Fit",
    "Model",
    "assess",
    "fit_notes",
    "fit_weights",
    "leave_one_out",
    "order_levels",
    "rank_error",
    "ranking_table",
    "read_gui",
    "read_model",
    "read_references",
    "run_benchmark",
    "scale_slices",
    "simulate",
    "suggest_references",
    "write_gui",
]
