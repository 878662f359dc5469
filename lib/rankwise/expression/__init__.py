"""Any source of expression values to a Study. `read_samples` is the only loader."""

from rankwise.expression.loading import read_samples
from rankwise.expression.samples import Samples, Study

__all__ = ["Samples", "Study", "read_samples"]
