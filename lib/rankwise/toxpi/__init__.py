"""ToxPi scores, and slice weights learnt from a few reference samples."""

from rankwise.toxpi.fit import Fit as Fit
from rankwise.toxpi.fit import fit_weights as fit_weights
from rankwise.toxpi.model import Model as Model
from rankwise.toxpi.ranking import rank_error as rank_error
from rankwise.toxpi.suggest import suggest_references as suggest_references
from rankwise.toxpi.transforms import scale_slices as scale_slices
