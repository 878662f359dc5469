import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

PROGRAMS = Path(sys.executable).parent
HOSTILE = '<b>x</b> $x^$ *y* "); print("ran'
BODY = """
page = Page("demo", globals())
page.finding("Label {label}, seed {seed}.", label=label, seed=seed)
figure, axes = drawing.figure()
axes.bar([label], [1], log=True)
page.figure(figure, label, label)
page.table(pd.DataFrame({"seed": seed}, index=[label, "=1+1"]), "names", label)
if table:
    page.source(table)
page.close()
"""


def write_notebook(folder, *bodies):
    cells = [
        new_markdown_cell("# Demo\nA formula, $a < b$.\n## Part"),
        new_code_cell(
            "import pandas as pd\nfrom rankwise import drawing\nfrom rankwise.reports.page import Page"
        ),
        new_code_cell(
            '# Settings\nseed: int = 0\nlabel: str = "a"\ntable: str = ""', metadata={"tags": ["parameters"]}
        ),
        *map(new_code_cell, bodies),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), folder / "demo.ipynb")


def call(folder, program, *arguments, **environment):
    command, environment = [PROGRAMS / program, *arguments], os.environ | environment
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


def report(folder, *arguments, **environment):
    return call(folder, "rankwise", "report", "demo.ipynb", "--out", "out", *arguments, **environment)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_text_stays_text_and_a_foreign_kernel_is_not_used(tmp_path):
    (foreign := tmp_path / "kernels" / "python3").mkdir(parents=True)
    spec = {"argv": ["no-such-python"], "display_name": "other", "language": "python"}
    (foreign / "kernel.json").write_text(json.dumps(spec), encoding="utf-8")
    write_notebook(tmp_path, BODY)
    result = report(tmp_path, "-p", "label", HOSTILE, JUPYTER_PATH=str(tmp_path), LC_ALL="C")
    assert result.returncode == 0, result.stderr
    saved = contents(tmp_path / "out")
    for name in ("demo.html", "index.html"):
        page = BeautifulSoup(saved[name], "html.parser")
        assert page.select_one(".finding").get_text().strip() == f"Label {HOSTILE}, seed 0."
        assert not page.select("b, em, .printed")
    assert b"<math" in saved["demo.html"]
    assert b"'=1+1,0" in saved["demo_names.csv"]


def test_only_the_last_reports_own_files_are_replaced(tmp_path):
    write_notebook(tmp_path, BODY)
    (out := tmp_path / "out").mkdir()
    (out / "index.html").write_bytes(b"my page")
    report(tmp_path)
    report(tmp_path, "-p", "seed", "1")
    assert set(contents(out)) == {"index.html", "index-2.html", "demo.html", "demo_names.csv"}
    (out / "demo_names.csv").write_bytes(b"my edits")
    report(tmp_path, "-p", "seed", "2")
    report(tmp_path, "-p", "seed", "3", "-p", "table", str(out / "demo_names-2.csv"))
    saved = contents(out)
    assert (saved["index.html"], saved["demo_names.csv"]) == (b"my page", b"my edits")
    assert b"a,2" in saved["demo_names-2.csv"]
    assert b"a,3" in saved["demo_names-3.csv"]
    assert str(tmp_path).encode() not in saved["demo.html"]


def test_a_failed_or_stopped_run_leaves_the_last_report(tmp_path):
    write_notebook(tmp_path, BODY)
    report(tmp_path)
    good = contents(tmp_path / "out")
    write_notebook(tmp_path, BODY, "1 / 0")
    result = report(tmp_path, "-p", "seed", "1")
    assert result.returncode == 1
    assert "demo.ipynb failed in cell 5:\n    1 / 0\nZeroDivisionError" in result.stderr
    assert contents(tmp_path / "out") == good

    write_notebook(tmp_path, BODY, "import os, time\nos.mkdir(f'pid-{os.getpid()}')\ntime.sleep(900)")
    command = [PROGRAMS / "rankwise", "report", "demo.ipynb", "--out", "out", "-p", "seed", "1"]
    process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    while not (marks := list(tmp_path.glob("pid-*"))) and process.poll() is None:
        time.sleep(0.05)
    kernel = psutil.Process(int(marks[0].name[4:]))
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=120)[1].split()[-1:] == ["Aborted!"]
    assert not kernel.is_running() or kernel.status() == psutil.STATUS_ZOMBIE
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == good


def test_a_kernel_that_dies_is_explained(tmp_path):
    write_notebook(tmp_path, "import os\nos._exit(1)")
    result = report(tmp_path)
    assert result.returncode == 1
    assert "memory" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("name", "value", "message"), [("sead", "1", "Did you mean 'seed'?"), ("label", "007", "007 stays 007")]
)
def test_plain_papermill_refuses_what_would_change_meaning(tmp_path, name, value, message):
    write_notebook(tmp_path, BODY)
    result = call(tmp_path, "papermill", "demo.ipynb", "ran.ipynb", "-p", name, value)
    assert result.returncode != 0
    assert message in result.stderr.split("ValueError")[-1]


def test_misspellings_are_refused_before_anything_runs(tmp_path):
    write_notebook(tmp_path, BODY)
    assert "Did you mean 'seed'?" in report(tmp_path, "-p", "sead", "1").stderr
    assert "Did you mean 'uvcb'?" in call(tmp_path, "rankwise", "report", "uvbc").stderr
    assert not (tmp_path / "out").exists()


def test_list_shows_parameters(tmp_path):
    listed = call(tmp_path, "rankwise", "list").stdout
    assert "seed = 0" in listed[listed.index("uvcb: ") : listed.index("pair_basics: ")]
