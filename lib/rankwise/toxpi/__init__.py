"""ToxPi scores, and slice weights learnt from a few reference samples."""

from rankwise.toxpi.assessment import assess as assess
from rankwise.toxpi.benchmark import GRID as GRID
from rankwise.toxpi.benchmark import run_benchmark as run_benchmark
from rankwise.toxpi.diagnostics import fit_notes as fit_notes
from rankwise.toxpi.diagnostics import leave_one_out as leave_one_out
from rankwise.toxpi.diagnostics import ranking_table as ranking_table
from rankwise.toxpi.export import write_gui as write_gui
from rankwise.toxpi.fit import Fit as Fit
from rankwise.toxpi.fit import fit_weights as fit_weights
from rankwise.toxpi.gui import read_gui as read_gui
from rankwise.toxpi.model import Model as Model
from rankwise.toxpi.ranking import rank_error as rank_error
from rankwise.toxpi.reading import order_levels as order_levels
from rankwise.toxpi.reading import read_model as read_model
from rankwise.toxpi.reading import read_references as read_references
from rankwise.toxpi.simulation import simulate as simulate
from rankwise.toxpi.suggest import suggest_references as suggest_references
from rankwise.toxpi.transforms import scale_slices as scale_slices
