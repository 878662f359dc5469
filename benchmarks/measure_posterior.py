"""The accuracy of the ToxPi fits, in percent. Name some of the sections below to run only those."""

import sys
import warnings

import numpy as np
import pandas as pd

from rankwise import datasets, toxpi
from rankwise.lessons import uvcb
from rankwise.toxpi import trials
from rankwise.toxpi.fitting.assessment import check_statements
from rankwise.toxpi.ranking import apportion, level_of_rank

SHARES = (0.2, 0.3, 0.5)
county, oils = toxpi.read_gui(datasets.files("pvi")[0]), uvcb.load("uvcb")
REAL = {"County model": (county.slices, county.ranks), "UVCB": (oils.slices, oils.true_ranks)}


def references(slices, truth, count, rng):
    """From each level in proportion, among the samples with some slice above 0."""
    levels = pd.Series(level_of_rank(truth, apportion(SHARES, len(truth))) + 1, truth.index)
    pool = levels[slices.any(axis=1)]
    wanted = enumerate(apportion(SHARES, count), 1)
    return pd.concat([pool[pool == level].sample(n, random_state=rng) for level, n in wanted])


def covered(fit, truth):
    return truth.between(*fit.rank_interval().T.to_numpy())


def simulated():
    """The posterior against the GA on simulated data."""
    by_wrong = trials.compare_methods(280).groupby("wrong")
    cases = {f"Dirichlet, {wrong:.0%} wrong": part for wrong, part in by_wrong}
    return trials.summarise(cases | {"Equal weights": trials.compare_methods(140, [0], "equal")})


def real():
    """The posterior, with and without shares, against the GA on the same references."""
    rows = []
    for (name, (slices, truth)), repeats in zip(REAL.items(), (40, 100), strict=True):
        for count in 20, 36, 60:
            for seed in range(repeats):
                known = references(slices, truth, count, np.random.default_rng([1, count, seed]))
                fits = [(SHARES, "ga"), (SHARES, "posterior"), (None, "posterior")]
                ranks = [toxpi.fit_weights(slices, known, *how, seed=seed).ranks for how in fits]
                rows.append((name, count, *(100 * toxpi.rank_error(values, truth) for values in ranks)))
    table = pd.DataFrame(rows, columns=["data", "references", "ga", "posterior", "no shares"])
    groups = table.assign(difference=table["posterior"] - table["ga"]).groupby(["data", "references"])
    means = groups.mean().assign(standard_error=groups["difference"].sem())
    return means.assign(saved=100 * (1 - means["posterior"] / means["ga"]))


def curves():
    """Error against the number of labels, random or suggested."""
    found = {name: trials.label_curves(*data, repeats=10) for name, data in REAL.items()}
    errors = pd.concat(found, names=["data"]).pivot_table("error", ["data", "wrong", "strategy"], "labels")
    return 100 * errors[[20, 40, 60]]


def gaps():
    """Error and coverage with 60 references and no shares, when cells or whole assays are blank."""
    rows = []
    for name, (slices, truth) in REAL.items():
        n, p = slices.shape
        for seed in range(20):
            rng = np.random.default_rng(seed)
            known, leaders = references(slices, truth, 60, rng), truth.to_numpy() <= 0.3 * n
            blanks = {
                "none": np.zeros((n, p), bool),
                "15 % of cells": rng.random((n, p)) < 0.15,
                "a third of the assays, random 30 %": np.outer(
                    rng.random(n) < 0.3, rng.permutation(p) < p / 3
                ),
                "a third of the assays, top 30 %": np.outer(leaders, rng.permutation(p) < p / 3),
            }
            for kind, blank in blanks.items():
                unknown = toxpi.fit_weights(slices.mask(blank), known, seed=seed)
                zero = toxpi.fit_weights(slices.mask(blank), known, seed=seed, gaps="zero")
                ga = toxpi.fit_weights(slices.mask(blank), known, SHARES, "ga", seed=seed)
                errors = (toxpi.rank_error(fit.ranks, truth) for fit in (unknown, ga, zero))
                rows.append(
                    (name, kind, *errors, covered(unknown, truth).mean(), covered(zero, truth).mean())
                )
    columns = ["data", "blank", "error", "GA's error", "error as zero", "covered", "covered as zero"]
    return 100 * pd.DataFrame(rows, columns=columns).groupby(["data", "blank"], sort=False).mean()


def comparisons():
    """The counties from 100 random comparisons and no levels."""
    fits = (
        toxpi.fit_weights(county.slices, above=trials.random_comparisons(county.ranks, 100, seed), seed=seed)
        for seed in range(40)
    )
    errors = pd.Series([toxpi.rank_error(fit.ranks, county.ranks) for fit in fits])
    equal = toxpi.rank_error(county.slices.mean(axis=1).rank(ascending=False), county.ranks)
    return 100 * pd.Series({"mean": errors.mean(), "worst": errors.max(), "equal weights": equal})


def accusations():
    """Runs in which some correct label looks wrong, and in which a label made wrong is found."""
    rows = []
    for seed in range(200):
        rng, count = np.random.default_rng([2, seed]), (12, 24, 36, 60)[seed % 4]
        made = toxpi.simulate(
            4 + seed % 7, samples=500, distribution="mixed", true_weights="dirichlet", seed=seed
        )
        slices, truth = REAL["County model"] if seed % 5 == 0 else (made.slices, made.ranks)
        known, shares = references(slices, truth, count, rng), SHARES if seed % 3 == 0 else None
        row = {"references": count}
        row["accused"] = toxpi.leave_one_out(toxpi.fit_weights(slices, known, shares))["doubtful"].any()
        if seed < 80:
            at = rng.integers(count)
            known.iloc[at] = (known.iloc[at] + rng.integers(2)) % 3 + 1
            row["found"] = toxpi.leave_one_out(toxpi.fit_weights(slices, known, shares))["doubtful"].iloc[at]
        rows.append(row)
    return 100 * pd.DataFrame(rows).astype(float).pivot_table(
        ["accused", "found"], "references", margins=True, dropna=False
    )


def prior():
    """The heaviest slice of the county model after four random references, with and without its weights."""
    heaviest, rows = county.weights.idxmax(), []
    for seed in range(20):
        known = references(county.slices, county.ranks, 4, np.random.default_rng(seed))
        fits = (
            toxpi.fit_weights(county.slices, known, prior_weights=values) for values in (county.weights, None)
        )
        rows.append([county.weights[heaviest], *(fit.weights[heaviest] for fit in fits)])
    return 100 * pd.DataFrame(rows, columns=["published", "as the prior", "no prior"]).agg(["min", "max"])


def skin():
    """Pairs of the other chemicals that 36 references order rightly, and what cross-validation says."""
    potencies = ["hCLAT_MIT", "USENS_EC150", "GARDskin_input_conc"]
    others = ["DPRA_mean_dep", "ADRA_mean_dep", "KeratinoSens_call", "LuSens_call"]
    model = toxpi.read_model(
        datasets.files("skin")[0],
        columns=others + potencies,
        transforms=dict.fromkeys(potencies, "-log10(x)"),
        level_column="LLNA_GHS",
    )
    labels, rows = toxpi.read_references(model, "LLNA_GHS").map({"1A": 1, "1B": 2, "NC": 3}), []
    shares = labels.value_counts(normalize=True)
    for seed in range(30):
        known = labels.sample(36, random_state=seed)
        rest = labels.drop(known.index)
        higher = rest.to_numpy()[:, None] < rest.to_numpy()
        fits = {
            how: toxpi.fit_weights(model.slices, known, shares, how, seed=seed) for how in ("posterior", "ga")
        }
        scores = {"equal weights": model.scores} | {how: fit.scores for how, fit in fits.items()}
        row = {}
        for how, values in scores.items():
            values = values[rest.index].to_numpy()
            row[how] = (1 + np.sign(values[:, None] - values)[higher].mean()) / 2
        rows.append(
            row | {f"{how} said to help": toxpi.cross_validate(fit).helped for how, fit in fits.items()}
        )
    return 100 * pd.DataFrame(rows).mean()


def chance():
    """How often cross-validation says that fitting helped, on random labels and on true ones."""
    rows = []
    for seed in range(300):
        per_slice, rng = (3, 6, 10)[seed % 3], np.random.default_rng(seed)
        made = toxpi.simulate(4 + seed % 5, per_slice, 300, 2 + seed % 2, "mixed", "dirichlet", seed)
        model, known = toxpi.Model.from_slices(made.slices), made.references()
        for kind, labels in ("true", known), ("random", pd.Series(rng.permutation(known), known.index)):
            fit = check_statements(model, labels, seed=seed).fit  # cross-validation needs no solved fit
            rows.append((kind, per_slice, bool(fit and toxpi.cross_validate(fit).helped)))
    table = pd.DataFrame(rows, columns=["labels", "references per slice", "helped"])
    return 100 * table.pivot_table("helped", "references per slice", "labels", margins=True)


def digits():
    """The data of lesson 01: the widest difference in a weight between ten seeds, and the digits printed."""
    rows = []
    for data_seed in range(6):
        made = toxpi.simulate(3, 3, 200, distribution="uniform", true_weights="dirichlet", seed=data_seed)
        starts = (toxpi.fit_weights(made.slices, made.references(n), SHARES, "ordinal") for n in range(40))
        hardest = max(starts, key=lambda start: start.fitness).references
        fits = [toxpi.fit_weights(made.slices, hardest, SHARES, seed=seed) for seed in range(10)]
        rows.append(
            (100 * np.ptp([fit.weights for fit in fits], axis=0).max(), max(fit.digits for fit in fits))
        )
    return pd.DataFrame(rows, columns=["difference", "digits"]).rename_axis("data seed")


warnings.filterwarnings("ignore", "Nothing is measured|The levels run against")
for section in simulated, real, curves, gaps, comparisons, prior, accusations, skin, chance, digits:
    if section.__name__ in sys.argv[1:] or len(sys.argv) == 1:
        print(f"\n{section.__doc__}\n{section().round(2).to_string()}", flush=True)
