import os
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

from rankwise.toxpi import GRID, benchmark, findings, run_benchmark
from rankwise.toxpi.benchmark import RESULTS, summarise
from rankwise.toxpi.simulation import Scenario

FACTORS = list(GRID)
MEDIANS = ["ordinal_median", "ga_median"]
SMALL = {"slices": [3, 6], "levels": [2, 3], "distribution": ["gamma", "mixed"], "trials": 30}


@pytest.fixture
def blocks_run(monkeypatch, tmp_path):
    """An empty cache, and the list of scenarios whose data is then made."""
    monkeypatch.setenv("RANKWISE_CACHE", str(tmp_path))
    calls, data = [], Scenario.data
    monkeypatch.setattr(Scenario, "data", lambda *given: calls.append(given) or data(*given))
    return calls


@pytest.fixture(scope="module")
def published(shared):
    table = pd.read_csv(shared / "expected" / "published_benchmark.csv")
    return table.query("patience == 500").set_index(FACTORS)


@pytest.fixture(scope="module")
def sample(published):
    """How far our medians are from the authors' in 30 scenarios drawn at random, with all their trials."""
    theirs = published.sample(30, random_state=0)
    ours = summarise(pd.concat([run_benchmark(*factors) for factors in theirs.index])).set_index(FACTORS)
    return gaps(ours, theirs)


def gaps(ours, theirs):
    return (ours[MEDIANS] / theirs[MEDIANS] - 1).abs().max(axis=1)


@pytest.mark.slow
def test_means_by_factor_agree_with_the_authors(published):
    ours = summarise(run_benchmark(**GRID, trials=20, cache=False)).set_index(FACTORS)
    for factor in FACTORS:
        assert gaps(ours.groupby(factor).mean(), published.groupby(factor).mean()).max() < 0.07
    assert ours.ga_zero_fitness.mean() == pytest.approx(published.ga_zero_fitness.mean(), abs=0.01)


@pytest.mark.slow
def test_scenarios_agree_once_the_luck_of_a_small_data_set_is_averaged_out(sample, published):
    off = sample[sample >= 0.25].index
    assert len(off) <= 2 and set(off.get_level_values("samples")) <= {500}
    for factors in off:
        others = pd.concat(
            [summarise(run_benchmark(*factors, trials=200, seed=seed)) for seed in range(1, 17)]
        )
        assert gaps(others.groupby(FACTORS).mean(), published.loc[[factors]]).max() < 0.25


def test_a_ridge_holds_the_fit_back():
    usual, held = (run_benchmark(slices=12, trials=100, patience=0, ridge=ridge) for ridge in (1e-8, 0.01))
    assert (held.ordinal_fitness == 0).mean() < (usual.ordinal_fitness == 0).mean() - 0.2


def test_workers_order_and_company_change_nothing(monkeypatch):
    grid = run_benchmark(**SMALL, n_jobs=1, cache=False)
    assert list(grid) == FACTORS + RESULTS and len(grid) == 8 * 30
    assert grid.ordinal_error.nunique() > 200 and (grid.ga_fitness <= grid.ordinal_fitness).all()
    turned = {name: value if name == "trials" else value[::-1] for name, value in SMALL.items()}
    pd.testing.assert_frame_equal(run_benchmark(**turned, n_jobs=3, cache=False), grid, check_exact=True)
    monkeypatch.setattr(benchmark, "TRIALS_PER_BLOCK", 7)
    alone = run_benchmark(slices=np.array([6]), levels=3, distribution="mixed", trials=30, cache=False)
    pd.testing.assert_frame_equal(alone, grid.tail(30).reset_index(drop=True), check_exact=True)


def test_results_are_reused_only_under_the_same_settings(blocks_run):
    first = run_benchmark(trials=30)
    assert run_benchmark(trials=30).equals(first) and len(blocks_run) == 1
    for change in (
        {"seed": 1},
        {"patience": 0},
        {"ridge": 0.01},
        {"solver": "ordinalNet"},
        {"true_weights": "dirichlet"},
        {"trials": 31},
        {"samples": 501},
    ):
        assert not run_benchmark(**{"trials": 30} | change)[RESULTS].equals(first[RESULTS])
    assert len(blocks_run) == 8


@pytest.mark.slow
def test_a_killed_run_resumes(blocks_run, tmp_path):
    design = {
        "slices": [6, 9, 12],
        "references_per_slice": [6, 9, 12, 15],
        "levels": [2, 3, 4],
        "trials": 250,
    }
    script = f"from rankwise import toxpi; toxpi.run_benchmark(**{design}, n_jobs=1)"
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        while process.poll() is None and len(list(tmp_path.rglob("output.pkl"))) < 3:
            time.sleep(0.01)
        process.kill()
    resumed = run_benchmark(**design)
    assert 0 < len(blocks_run) <= 36 - 3
    pd.testing.assert_frame_equal(resumed, run_benchmark(**design, cache=False), check_exact=True)


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_trials(blocks_run):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster:
        remote = run_benchmark(**SMALL, scheduler=cluster.scheduler_address)
        with cluster.get_client() as client:
            assert os.getpid() not in client.run(os.getpid).values()
    assert not blocks_run
    pd.testing.assert_frame_equal(remote, run_benchmark(**SMALL, cache=False), check_exact=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"slices": [3, 15], "references_per_slice": 15, "samples": 100},
            r"hold \[20, 30, 50\] samples and would give \[45, 68, 112\]",
        ),
        ({"slices": 2, "references_per_slice": 1, "levels": 4}, r"would give \[0, "),
        ({"levels": [3, 5]}, "`levels` must be a whole number from 2 to 4; got 5"),
        ({"distribution": ["normal", "gama"]}, "Did you mean 'gamma'"),
        ({"samples": 10**7}, "200,000"),
        ({"slices": []}, "at least one value"),
        ({"slices": 2.5}, "whole number"),
        ({"trials": 0}, "trials"),
        ({"trials": 10**9}, "to 20,000,000"),
        ({"patience": -1}, "patience"),
        ({"solver": "ordinalnt"}, "Did you mean 'ordinalNet'"),
        ({"solver": "ordinalNet", "ridge": 0.01}, "has no penalty"),
        ({"ridge": 0}, "ridge"),
        ({"true_weights": "random"}, "true_weights"),
    ],
)
def test_impossible_runs_are_refused_before_any_work(blocks_run, changes, message):
    with pytest.raises(ValueError, match=message):
        run_benchmark(**changes)
    assert not blocks_run


@pytest.mark.slow
def test_the_patience_study_counts_the_benchmarks_trials():
    study = benchmark.patience_study(40, patiences=(0, 50)).set_index(["factor", "value", "patience"])
    trials = run_benchmark(slices=9, references_per_slice=12, patience=50, trials=40)
    expected = [(trials.ordinal_fitness == 0).mean(), (trials.ga_fitness == 0).mean()]
    assert study.converged.sort_index()["references_per_slice", 12].tolist() == expected
    assert expected[0] < expected[1]


def made_up(error):
    """Two trials of every scenario, with errors from a formula."""
    trials = pd.MultiIndex.from_product([*GRID.values(), [0.9, 1.1]], names=[*FACTORS, "luck"]).to_frame(
        index=False
    )
    errors = trials.eval(error)
    return trials.assign(ordinal_error=errors, ga_error=errors, ordinal_fitness=0, ga_fitness=0)


def test_summary_by_hand():
    errors = {"ordinal_error": [0.1, 0.2, 0.3, 0.4], "ga_error": [0.1, 0.1, 0.1, 0.5]}
    trials = pd.DataFrame(
        {"levels": 2, **errors, "ordinal_fitness": [0, 1, 1, 2], "ga_fitness": [0, 0, 0, 1]}
    )
    expected = [2, 4, 0.25, 0.1075, 0.3925, 0.1, 0.1, 0.47, 0.25, 0.75, 0.5, 0.25]
    assert summarise(trials, ["levels"]).iloc[0].tolist() == pytest.approx(expected)


def test_a_readable_summary_has_words_and_percent_alone():
    summary = summarise(made_up("luck / 10"), ["levels"])
    table = benchmark.readable(summary)
    assert not any("_" in name for name in table)
    assert table.iloc[0].tolist() == [2, 800, 10, 9, 11, 10, 9, 11, 100, 100, 0, 0]


def test_the_plan_is_the_fewest_references_that_suffice():
    trials = made_up("luck * 3.5 / references_per_slice / levels ** 3")
    assert findings.planning_table(trials, 0.03).loc[6].tolist() == ["90", "36", "18 or fewer"]
    assert findings.planning_table(trials, 0.03, 0.95).loc[6].tolist() == ["over 90", "36", "18 or fewer"]
