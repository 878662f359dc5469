"""Write toxpi_example.csv: made-up chemicals, of which a few have a level and one level is wrong."""

from pathlib import Path

import numpy as np
import pandas as pd

from rankwise import toxpi

N = 80
TRUE_WEIGHTS = (0.40, 0.25, 0.20, 0.10, 0.05)

rng = np.random.default_rng(1)
activity = rng.beta(1.5, 2, N)
table = pd.DataFrame(
    {
        "Cytotoxicity": 100 * (0.4 * activity + 0.6 * rng.beta(1.2, 2, N)),
        "Receptor activity": 100 * (0.3 * activity + 0.7 * rng.beta(1, 2, N)),
        "Log Kow": rng.normal(2.2, 1.8, N),
        "Half-life": rng.gamma(3, 12, N),
        "Exposure": rng.gamma(2, 4, N),
    },
    pd.Index([f"chem{number:02}" for number in range(1, N + 1)], name="name"),
).round(1)
table["Receptor activity"] = table["Receptor activity"].where(rng.random(N) > 0.15, 0.0)
table[["Half-life", "Exposure"]] = table[["Half-life", "Exposure"]].where(rng.random((N, 2)) > (0.05, 0.15))

ranks = toxpi.Model.from_slices(toxpi.scale_slices(table), TRUE_WEIGHTS).ranks
levels = pd.cut(ranks, [0, 0.2 * N, 0.5 * N, N], labels=["high", "moderate", "low"]).astype(str)
known = levels.groupby(levels).sample(8, random_state=rng)
known[ranks[known.index].nlargest(3).index[-1]] = "high"
table.assign(level=known).to_csv(Path(__file__).with_name("toxpi_example.csv"), lineterminator="\n")
