"""How quickly the forms answer in Chromium, and how long Build takes beside a bare papermill run."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import lab
from form_screen import Screen
from rankwise.apps.expression_form import ExpressionForm
from rankwise.apps.toxpi_form import ToxPiForm
from timing import report, shared_data

# The browser holds the clock: from the change of a box until the message beside it has come or gone.
ANSWER = """(box, text) => new Promise(done => {
    const field = box.closest(".rankwise-field"), has = () => !!field.querySelector("[role=alert]");
    const [before, start] = [has(), performance.now()];
    new MutationObserver(() => has() != before && done((performance.now() - start) / 1000))
        .observe(field, {subtree: true, childList: true});
    box.value = text;
    box.dispatchEvent(new Event("change", {bubbles: true}));
})"""


def time_answers(screen, name, step):
    """Every good entry is saved and starts new slow work, while that of the last is still running."""
    screen.step(step)
    texts = [text for seed in range(10, 0, -1) for text in ("many", str(seed))]
    times = pd.Series([screen.control("Seed").evaluate(ANSWER, text) for text in texts])
    report(f"{name}: answer to an entry, median of 20", times.median(), target="0.3 s")
    report(f"{name}: answer to an entry, slowest of 20", times.max(), target="0.3 s")


def time_build(screen, name, work):
    screen.step("Report")
    screen.wait()
    cache = shutil.copytree(os.environ["RANKWISE_CACHE"], work.folder.with_suffix(".cache"))
    start = time.perf_counter()
    screen.button("Build the report").click()
    screen.root.get_by_role("link", name="Open the report").wait_for()
    seconds = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as empty:
        command = [sys.executable, "-m", "papermill", work.notebook.path, "bare.ipynb"]
        command += ["-y", json.dumps(work.values)]
        for folder, words in (empty, "papermill on this notebook"), (cache, "papermill on the form's cache"):
            environment = os.environ | {"RANKWISE_CACHE": str(folder)}
            start = time.perf_counter()
            subprocess.run(command, cwd=empty, env=environment, check=True, capture_output=True)
            report(f"{name}: Build", seconds, time.perf_counter() - start, words, "1.5 x")


def main(folder, browser):
    data, course = shared_data(), folder / "course"
    os.environ["RANKWISE_CACHE"] = str(folder / "cache")
    with lab.running_lab(folder) as address:
        with lab.ran_notebook(browser, address, "rank_your_chemicals.ipynb") as page:
            screen = Screen(page)
            screen.start("skin")
            screen.upload("Table", data / "skin" / "DASS_demo_data.csv")
            screen.step("Columns")
            screen.button("Leave all slices out").click()
            for column in "DPRA_mean_dep", "KeratinoSens_call", "LuSens_call", "hCLAT_MIT":
                screen.choose(f"Role: {column}", "slice")
            screen.choose("Role: LLNA_GHS", "level")
            screen.choose("Transform: hCLAT_MIT", "-log10(x)")
            time_answers(screen, "ToxPi form, skin", "Ranking")
            time_build(screen, "ToxPi form, skin", ToxPiForm.work_in(course / "skin"))
        with lab.ran_notebook(browser, address, "classify_your_samples.ipynb") as page:
            screen, cohort = Screen(page), data / "cohorts" / "prostate" / "yu"
            screen.start("prostate")
            screen.upload("Matrix", cohort / "expression.csv.gz")
            screen.upload("Sample sheet", cohort / "samples.csv")
            screen.step("Classes")
            screen.choose("Classes", "class")
            time_answers(screen, "Expression form, prostate", "Method")
            time_build(screen, "Expression form, prostate", ExpressionForm.work_in(course / "prostate"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        main(Path(folder), playwright.chromium.launch(executable_path=shutil.which("chromium")))
