"""Any source of expression values to a Study. `read_samples` is the only loader."""

from rankwise.expression.loading import read_samples as read_samples
from rankwise.expression.samples import Samples as Samples
from rankwise.expression.samples import Study as Study
