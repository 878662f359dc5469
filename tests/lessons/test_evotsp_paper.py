"""Each verdict can fail on any one of its numbers, and never agrees without the eight whole studies."""

import numpy as np
import pandas as pd
import pytest

from rankwise import datasets
from rankwise.lessons.evotsp_paper import COMMAND, table_1_verdict, table_2_verdict

PRINTED = datasets.paper_results()
COUNTS = pd.DataFrame(
    {"probes": datasets.catalogue()[name]["probes"], "samples": samples, "study": name}
    for name, samples in datasets.paper_studies()["samples"].items()
).set_index("study")


def changed(table, row, column, value):
    table = table.astype(float)
    table.loc[row, column] = value
    return table


def test_table_1_agrees_with_geos_counts_and_differs_on_any_wrong_one():
    assert table_1_verdict(COUNTS)["agrees"] is True
    for name, (probes, samples) in COUNTS.iterrows():
        for column, wrong in (("samples", samples + 1), ("probes", 0.98 * probes), ("samples", np.nan)):
            assert table_1_verdict(changed(COUNTS, name, column, wrong))["agrees"] is False


def test_table_2_allows_for_luck_and_ignores_other_studies_and_methods():
    luck = np.random.default_rng(0).normal(0, PRINTED["deviation"] / np.sqrt(20))
    results = PRINTED.assign(accuracy=PRINTED["accuracy"] + luck, balanced=50.0).iloc[::-1]
    results.loc[("ALL", "EvoTSP"), :] = results.loc[("GSE3365", "SVM"), :] = 1
    verdict = table_2_verdict(results, papers_protocol=True)
    assert verdict["agrees"] is True and "100 of 100" in verdict["ours"] and verdict["rule"]


def test_table_2_differs_on_any_wrong_number():
    for cell, row in PRINTED.iterrows():
        wrong = {"accuracy": row.accuracy - 2.1 * row.deviation, "deviation": row.deviation / 3}
        for column, value in (wrong | {"genes": 2.5 * row.genes}).items():
            assert table_2_verdict(changed(PRINTED, cell, column, value), True)["agrees"] is False


@pytest.mark.parametrize("shifts", [{"EvoTSP": 2.1}, {"TSP-AUREA": 1.2, "TST-AUREA": -1.2}])
def test_table_2_differs_if_every_cell_passes_but_a_mean_or_the_order_does_not(shifts):
    shift = PRINTED.index.get_level_values("method").map(lambda method: shifts.get(method, 0.0))
    assert (abs(shift) <= 2 * PRINTED["deviation"]).all()
    assert table_2_verdict(PRINTED.assign(accuracy=PRINTED["accuracy"] + shift), True)["agrees"] is False


def test_one_wrong_study_is_enough_to_differ():
    assert table_2_verdict(PRINTED.loc[["GSE3365"]] / 2, True)["agrees"] is False


def test_less_than_the_whole_rerun_is_not_run_and_gives_the_command():
    for verdict in (
        table_1_verdict(COUNTS.iloc[1:]),
        table_1_verdict(COUNTS.add_suffix("_1000", axis=0)),
        table_2_verdict(PRINTED.drop("GSE3365"), True),
        table_2_verdict(PRINTED.rename(lambda name: f"{name}_1000", level="study"), True),
        table_2_verdict(PRINTED, papers_protocol=False),
    ):
        assert "agrees" not in verdict and COMMAND in verdict["not_run"]
