import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import urlopen

import psutil
import pytest
from bs4 import BeautifulSoup

from small_notebooks import IMPORTS, tagged, write

pytestmark = pytest.mark.slow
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


def write_notebook(folder, *bodies, name="demo"):
    settings = tagged("parameters", 'seed: int = 0\nlabel: str = "a"\ntable: str = ""')
    write(folder / f"{name}.ipynb", "# Demo\nA formula, $a < b$.\n## Part", IMPORTS, settings, *bodies)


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


def test_what_a_report_replaces_moves_to_previous(tmp_path):
    write_notebook(tmp_path, BODY)
    (out := tmp_path / "out").mkdir()
    (out / "index.html").write_bytes(b"my page")
    report(tmp_path, "--figures", "svg")
    (out / "demo_names.csv").write_bytes(b"my edits")
    first = contents(out)
    assert set(first) == {"index.html", "index-2.html", "demo.html", "demo_names.csv", "demo_figure_1.svg"}
    report(tmp_path, "-p", "seed", "2")
    second = contents(out)
    assert set(second) == set(first) - {"demo_figure_1.svg"}
    assert (second["index.html"], b"a,2" in second["demo_names.csv"]) == (b"my page", True)
    (previous,) = (out / "previous").iterdir()
    assert contents(previous) == {name: first[name] for name in first if name.startswith("demo")}

    assert "would replace it" in report(tmp_path, "-p", "table", str(out / "demo_names.csv")).stderr
    assert contents(out) == second


def test_a_failed_or_stopped_run_loses_nothing(tmp_path):
    write_notebook(tmp_path, BODY)
    write_notebook(tmp_path, "1 / 0", name="other")
    result = report(tmp_path, "other.ipynb")
    assert result.returncode == 1
    assert "other.ipynb failed in cell 3:\n    1 / 0\nZeroDivisionError" in result.stderr
    good = contents(tmp_path / "out")
    assert "demo.html" in good

    for name in ("demo", "other"):
        write_notebook(
            tmp_path, BODY, "import os, time\nos.mkdir(f'pid-{os.getpid()}')\ntime.sleep(900)", name=name
        )
    command = [
        PROGRAMS / "rankwise",
        "report",
        "demo.ipynb",
        "other.ipynb",
        "--out",
        "out",
        "-p",
        "seed",
        "1",
    ]
    process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    while len(marks := list(tmp_path.glob("pid-*"))) < min(2, os.cpu_count()) and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=120)[1].split()[-1:] == ["Aborted!"]
    assert not any(psutil.pid_exists(int(mark.name[4:])) for mark in marks)
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == good


def test_settings_come_from_a_file_whose_folder_gets_the_report(tmp_path):
    write_notebook(tmp_path, BODY)
    (work := tmp_path / "oils").mkdir()
    (work / "oils.csv").touch()
    (work / "settings.yaml").write_text("label: 007\nseed: 1\ntable: oils.csv", encoding="utf-8")
    call(tmp_path, "rankwise", "report", "demo.ipynb", "-f", "oils/settings.yaml", "-p", "seed", "2")
    page = BeautifulSoup((work / "demo.html").read_bytes(), "html.parser")
    assert page.select_one(".finding").get_text().strip() == "Label 007, seed 2."
    assert "table = 'oils.csv'" in page.get_text()
    assert urlopen(page.select_one("a[download]")["href"]).read() == (work / "demo_names.csv").read_bytes()


def test_a_teachers_plain_notebook_becomes_a_report(tmp_path):
    (tmp_path / "dot.svg").write_text("<svg/>", encoding="utf-8")
    write(
        tmp_path / "demo.ipynb",
        "# Mine",
        "![a dot](dot.svg) [next](02_next.ipynb) [paper](https://doi.org/1)",
        tagged("lab", "print('Move the slider.')"),
        tagged("fold", "hidden = 1"),
        tagged("parameters", "%matplotlib inline\nsizes = [1, 2]"),
        "from IPython.display import SVG, Latex, Markdown, Math",
        "import matplotlib.pyplot as plt, pandas as pd",
        "plt.plot(sizes);",
        "display(Markdown('**bold**'), Math('x^2'), Latex('$y$'), SVG('<svg/>'))",
        tagged("solution", "pd.DataFrame({'total': [sum(sizes)]})"),
    )
    assert report(tmp_path, "-p", "sizes", "3,4").returncode == 0
    page = BeautifulSoup((tmp_path / "out/demo.html").read_bytes(), "html.parser")
    assert [image["src"][:14] for image in page.select("img")] == [
        "data:image/svg",
        "data:image/png",
        "data:image/svg",
    ]
    assert (page.strong.get_text(), len(page.select("math")), page.select(".printed")) == ("bold", 2, [])
    assert [link["href"] for link in page.select("a")] == ["https://doi.org/1"]
    assert page.select("details.code")[0].get_text().split() == ["codehidden", "=", "1"]
    assert page.select_one("details.solution td").get_text() == "7"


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
