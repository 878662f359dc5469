"""ToxPi scores, and slice weights learnt from a few reference samples."""

from rankwise.toxpi.fit import Fit as Fit
from rankwise.toxpi.fit import fit_weights as fit_weights
from rankwise.toxpi.ranking import rank_error as rank_error
