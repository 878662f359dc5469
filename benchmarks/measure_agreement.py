"""Compare a per-scenario summary with the authors' results at patience 500.

python benchmarks/measure_agreement.py reports/published/benchmark_scenarios.csv
"""

import sys

import pandas as pd

from rankwise.toxpi.benchmark import FACTORS, WORDS, run_benchmark, summarise
from timing import shared_data

MEDIANS = ["ordinal_median", "ga_median"]
RATES = ["ordinal_zero_fitness", "ga_zero_fitness", "ga_better", "ga_worse"]

if len(sys.argv) != 2:
    sys.exit(__doc__)
ours = pd.read_csv(sys.argv[1]).rename(columns={words: name for name, words in WORDS.items()})
ours = ours.set_index(FACTORS)
ours[MEDIANS + RATES] /= 100
published = pd.read_csv(shared_data().parent / "expected" / "published_benchmark.csv")
theirs = published.query("patience == 500").set_index(FACTORS).loc[ours.index]
means = {f: ours[MEDIANS].groupby(f).mean() / theirs[MEDIANS].groupby(f).mean() - 1 for f in FACTORS}
by_factor, by_scenario = pd.concat(means), ours[MEDIANS] / theirs[MEDIANS] - 1
print(f"{len(ours):,} scenarios of {ours.trials.min():,} trials. Our median error over theirs, minus 1:")
print(by_factor.to_string(float_format="{:+.1%}".format))
overall = pd.DataFrame({"ours": ours[MEDIANS + RATES].mean(), "authors": theirs[MEDIANS + RATES].mean()})
print(overall.to_string(float_format="{:.2%}".format))
worst_mean, worst = by_factor.abs().max(axis=None), by_scenario.abs().max(axis=1)
print(f"Furthest mean by a factor's value: {worst_mean:.1%}")
print(f"Furthest scenario: {worst.max():.1%}", *worst.idxmax())
off = worst[worst > 0.25].index
print(f"{len(off)} scenarios are more than 25 % off. The first few again, on 16 other data sets each:")
for factors in off[:10]:
    others = pd.concat([summarise(run_benchmark(*factors, seed=seed)) for seed in range(1, 17)])
    for median in MEDIANS:
        differences = others[median] / theirs[median][factors] - 1
        print(
            *factors,
            f"{median}: {by_scenario[median][factors]:+.0%};",
            f"others {differences.min():+.0%} to {differences.max():+.0%}, mean {differences.mean():+.0%}",
        )
