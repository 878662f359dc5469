import sys
from pathlib import Path

import numpy as np
import pytest

from rankwise import runs
from rankwise.reports.analysis import Analysis
from rankwise.reports.notebooks import find

done, broken = [], set()


def scaled(factor, unit):
    if unit in broken:
        raise KeyboardInterrupt
    done.append(unit)
    return factor * unit


@pytest.fixture(autouse=True)
def fresh(tmp_path, monkeypatch):
    monkeypatch.setenv("RANKWISE_CACHE", str(tmp_path))
    done.clear()
    broken.clear()


def run(factor=2, **options):
    return runs.run_units(scaled, range(6), label="test", shared=(factor,), **options)


def test_only_the_outermost_run_has_a_bar(monkeypatch):
    shown = []
    monkeypatch.setattr(
        runs, "tqdm", lambda items, label, *_, disable, **__: shown.append((label, disable)) or items
    )
    runs.run_units(
        lambda unit: list(runs.progress([unit], "inner")), [1, 2], label="outer", n_jobs=2, cache=False
    )
    assert set(shown) == {("outer", False), ("inner", True)}


def test_a_bar_stays_out_of_a_commands_output_though_jupyter_is_loaded(monkeypatch):
    import ipykernel  # noqa: F401

    streams = []
    monkeypatch.setattr(runs, "tqdm", lambda items, *_, file, **__: streams.append(file) or items)
    list(runs.progress([1], "test"))
    assert streams == [sys.stderr]


def test_results_keep_their_order_on_threads():
    assert run(n_jobs=3, cache=False) == [0, 2, 4, 6, 8, 10]


def test_a_stopped_run_resumes():
    broken.add(4)
    with pytest.raises(KeyboardInterrupt):
        run(n_jobs=1)
    broken.clear()
    assert run(n_jobs=1) == [0, 2, 4, 6, 8, 10]
    assert done == [0, 1, 2, 3, 4, 5]


def test_other_inputs_or_code_are_not_served_stale_results(monkeypatch):
    run()
    assert run(np.float64(3))[-1] == 15
    monkeypatch.setattr(runs, "_code_version", lambda library: "edited")
    run()
    assert len(done) == 18


def test_the_code_version_follows_every_source_file(tmp_path):
    (tmp_path / "kernels").mkdir()
    versions = []
    for source in ("a = 1", "a = 2", "a = 1"):
        (tmp_path / "kernels" / "search.py").write_text(source, encoding="utf-8")
        versions.append(runs._code_version.__wrapped__(tmp_path))
    assert versions[0] == versions[2] != versions[1]


def test_a_damaged_result_is_done_again(tmp_path):
    run()
    for stored in tmp_path.rglob("output.pkl"):
        stored.write_bytes(b"")
    assert run() == [0, 2, 4, 6, 8, 10]


def test_a_cache_that_cannot_be_written_does_not_stop_the_run(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("RANKWISE_CACHE", str(tmp_path / "file"))
    assert run() == [0, 2, 4, 6, 8, 10]


def test_a_cached_step_follows_its_arguments_and_the_contents_of_its_files(tmp_path):
    @runs.cached
    def read(path, times):
        done.append(times)
        return Path(path).read_bytes() * times

    (path := tmp_path / "a.csv").write_bytes(b"a")
    assert [read(str(path), times=n) for n in (1, 1, 2)] == [b"a", b"a", b"aa"]
    path.write_bytes(b"b")
    assert (read(str(path), times=1), done) == (b"b", [1, 2, 1])
    assert [runs.cached(np.sum)(np.array([1, n])) for n in (1, 2)] == [2, 3]


@pytest.mark.slow
def test_a_report_finds_the_folds_that_a_form_worked_out_from_a_file_that_it_had_just_read(tmp_path, shared):
    folder = shared / "data" / "cohorts" / "prostate" / "yu"
    given = {"study": str(folder / "expression.csv.gz"), "sheet": str(folder / "samples.csv")}
    given["class_column"] = "class"
    settings, stored = dict(find("your_expression").settings(folds=3, repeats=1, **given)), []
    for _ in "form", "report":
        Analysis(settings).within.summary()
        stored.append(set(tmp_path.rglob("output.pkl")))
    assert stored[0] == stored[1] != set()
