"""The posterior and its suggestions against the GA, with more trials than the report or the tests run."""

import pandas as pd

from rankwise import datasets, toxpi
from rankwise.lessons import uvcb
from rankwise.toxpi import trials

cases = {
    f"Dirichlet, {wrong:.0%} wrong": part for wrong, part in trials.compare_methods(560).groupby("wrong")
}
cases["Equal weights"] = trials.compare_methods(140, [0], "equal")
county, oils = toxpi.read_gui(datasets.files("pvi")[0]), uvcb.load("uvcb")
curves = {
    "County model": trials.label_curves(county.slices, county.ranks, repeats=30),
    "UVCB": trials.label_curves(oils.slices, oils.true_ranks, repeats=30),
}
cases |= {name: trials.paired_errors(curve) for name, curve in curves.items()}
print(trials.summarise(cases).round(2).to_string())
errors = pd.concat(curves, names=["data"]).pivot_table("error", ["data", "wrong", "strategy"], "labels")
print((100 * errors).round(2).to_string())
