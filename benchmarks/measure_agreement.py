"""Compare a summary of all scenarios with the authors' results at patience 500.

python benchmarks/measure_agreement.py reports/published/benchmark_scenarios.csv
"""

import sys

import pandas as pd

from rankwise.lessons.verdicts import authors_results
from rankwise.toxpi.benchmark import FACTORS, WORDS
from timing import shared_data

MEDIANS = ["ordinal_median", "ga_median"]
SHARES = ["ordinal_zero_fitness", "ga_zero_fitness", "ga_better", "ga_worse"]

if len(sys.argv) != 2:
    sys.exit(__doc__)
shared_data()
if (authors := authors_results()) is None:
    sys.exit("The authors' results are not at hand; see help(rankwise.lessons.verdicts.authors_file).")
ours = pd.read_csv(sys.argv[1]).rename(columns={words: name for name, words in WORDS.items()})
print(f"{len(ours):,} scenarios of {ours.trials.min():,} trials. The means, in percent:")
ours = ours.set_index(list(FACTORS))[MEDIANS + SHARES]
theirs = 100 * authors.query("patience == 500").set_index(list(FACTORS)).loc[ours.index, MEDIANS + SHARES]
print(pd.DataFrame({"ours": ours.mean(), "authors": theirs.mean()}).round(2))

our_means, their_means = (
    pd.concat({f: table.groupby(f).mean() for f in FACTORS}) for table in (ours, theirs)
)
print("Averaged by any one value of any factor, the largest difference in a share, in points:")
print((our_means - their_means)[SHARES].abs().max().round(2).to_string())
print("The same for the median errors, in percent of the authors' value:")
print((100 * (our_means / their_means - 1))[MEDIANS].abs().max().round(1).to_string())
