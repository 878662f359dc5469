"""The product as a whole: every notebook as a report in a browser, and the lessons live in JupyterLab."""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

import lab
from course import run_lesson
from rankwise import datasets, toxpi
from rankwise.pairs import comparison
from rankwise.reports.notebooks import course, paper_items, tags
from rankwise.toxpi import benchmark

pytestmark = pytest.mark.slow
NAMES = list(course())
TOOLS = ["your_toxpi", "your_expression"]
LESSONS = [name for name in NAMES[1:] if name not in TOOLS]
QUICK = {
    "your_expression": {"permutations": 3},
    "benchmark": {"trials": 20, "data_sets": 2, "survey_trials": 2},
}
LONGER_WHEN_PUBLISHED = ("benchmark", "microarray")
ROOT = Path(__file__).parents[1]
PUBLISHED = ROOT / "reports" / "published"
A4_TEXT_WIDTH, A4_FIGURE_HEIGHT = 680, 888  # pixels, inside the margins and with room for a caption
SKIN_ASSAYS = "ADRA_mean_dep,DPRA_mean_dep,KeratinoSens_call,GARDskin_input_conc,hCLAT_MIT,USENS_EC150"
SKIN_POTENCIES = "GARDskin_input_conc,hCLAT_MIT,USENS_EC150"
# Numbers and short words of a table that are laid out over more than one line.
BROKEN_WORDS = r"""() => [...document.querySelectorAll("td, th")]
  .flatMap(cell => [...cell.childNodes]).flatMap(text => {
    const range = document.createRange();
    if (text.nodeType != Node.TEXT_NODE) return [];
    return [...text.data.matchAll(/-?\d[\d.,]*(e-?\d+)?|\p{L}+/gu)].filter(word => {
        range.setStart(text, word.index + (word[0][0] == "-" && word.index > 0));
        range.setEnd(text, word.index + word[0].length);
        return word[0].length <= 12 && new Set([...range.getClientRects()].map(box => box.top)).size > 1;
    }).map(word => text.data);
})"""
# Rows' names that cannot be seen, or that hide most of the screen, once a table is scrolled to its right.
NAMES_OUT_OF_VIEW = """() => [...document.querySelectorAll(".rows")].flatMap(table => {
    table.scrollLeft = table.scrollWidth;
    return [...table.querySelectorAll("tbody tr:first-child > :first-child")].filter(name => {
        const box = name.getBoundingClientRect();
        return table.scrollLeft > 0 && (box.left < 0 || box.width > 230);
    }).map(name => name.textContent);
})"""


def build(folder, *arguments, **environment):
    command = [lab.RANKWISE, "report", *arguments, "--out", folder]
    result = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    assert "Warning" not in result.stderr
    return folder


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    return build(tmp_path_factory.mktemp("reports"))


@pytest.fixture(scope="module")
def address(tmp_path_factory, reports):
    """Comes after the reports, whose stored results the long notebooks then reuse."""
    with lab.running_lab(tmp_path_factory.mktemp("lab")) as address:
        yield address


@pytest.mark.parametrize("name", NAMES)
def test_notebooks_are_committed_clean_and_lessons_teach(name):
    notebook = course()[name]
    cells = nbformat.read(notebook.path, 4).cells
    assert not any(cell.get("outputs") for cell in cells)
    assert all(parameter.description for parameter in notebook.parameters.values())
    assert notebook.is_tool == (name in TOOLS)
    if name in LESSONS:
        assert notebook.exercises >= 2
        assert any("## Where it fails" in cell.source for cell in cells)
        assert any("NotImplementedError" in cell.source for cell in cells if "exercise" in tags(cell))
    for cell in cells:
        if cell.cell_type == "code" and re.search(r"page\.(finding|verdict)\(", cell.source):
            assert notebook.is_tool or ("fold" in tags(cell) and cell.metadata.jupyter.source_hidden)


@pytest.mark.parametrize("name", NAMES)
def test_any_cell_can_be_run_twice(name):
    """The second run of a cell shows what the first did, so each sentence of a finding stands twice."""
    shown = run_lesson(name, twice=True, **QUICK.get(name, {}))["shown"]
    findings = Counter(re.findall(r'(?s)<div class="finding.*?</div>', shown))
    assert set(findings.values()) == {2}
    assert ("not done yet" in shown) == (name in LESSONS)
    assert not re.search("Not right yet|has changed. Choose", shown)


def test_the_index_leads_to_every_report_and_every_result_of_the_papers(reports):
    index = (reports / "index.html").read_text(encoding="utf-8")
    assert all(f'href="{name}.html"' in index for name in NAMES)
    for anchor in paper_items():
        file = re.search(rf'href="(\w+\.html)#{anchor}"', index)[1]
        assert f'id="{anchor}"' in (reports / file).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [*NAMES, "index"])
def test_a_report_is_complete_offline_on_a_phone_and_on_paper(reports, browser, name):
    path, requests = reports / f"{name}.html", []
    # Without our own policy in force, so that it cannot hide a request.
    page = browser.new_page(java_script_enabled=False, offline=True, bypass_csp=True)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert page.locator("script, .widget-subarea, details[open]").count() == 0
    assert page.locator(".finding").first.is_visible()
    assert all(
        page.locator("img").evaluate_all("images => images.map(image => image.alt && image.naturalHeight)")
    )
    for target in page.locator("a").evaluate_all("links => links.map(link => link.getAttribute('href'))"):
        is_beside = name == "index" and (reports / target.split("#")[0]).is_file()
        assert target.startswith(("#", "https:", "data:")) or is_beside
    if name != "index":
        assert page.locator("nav a").last.inner_text() == "Provenance"
        assert (page.locator(".highlight:visible").count() == 0) == (name in TOOLS)
    text = " ".join(page.locator("p, li, td, caption, figcaption, .printed").all_inner_texts())
    assert not re.search(
        r"it/s|s/it|Warning:|compiling its|\$\$|\\frac|\bnan\b|np\.float|has changed\. Choose"
        r"|[Mm]ove (the|a) (slider|widget)",
        text,
    )
    html = path.read_text(encoding="utf-8")
    assert not any(str(folder) in html for folder in (ROOT.parent / "shared", ROOT, reports.parent))
    assert_fits_phone_and_paper(page)


def assert_fits_phone_and_paper(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate(NAMES_OUT_OF_VIEW) == []
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_TEXT_WIDTH, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= A4_TEXT_WIDTH
    assert page.evaluate(BROKEN_WORDS) == []
    # At its own proportions, so that a figure does not pass by being shrunk until it cannot be read.
    heights = "images => images.map(image => image.width * image.naturalHeight / image.naturalWidth)"
    assert max(page.locator("img").evaluate_all(heights), default=0) <= A4_FIGURE_HEIGHT
    page.close()


@pytest.mark.parametrize("name", TOOLS)
def test_wide_reports_on_real_data_fit_a_phone_and_paper_and_name_no_folder(tmp_path, browser, shared, name):
    skin = [
        "data",
        "~/skin/DASS_demo_data.csv",
        "-p",
        "reference_column",
        "LLNA_GHS",
        "-p",
        "name_column",
        "Curated_name",
    ]
    skin += ["-p", "columns", SKIN_ASSAYS, "-p", "lower_is_worse", SKIN_POTENCIES]
    sarcoma = ["study", shared / "data/multiclass/sarcoma", "-p", "permutations", "3", "-p", "repeats", "1"]
    given = skin if name == "your_toxpi" else sarcoma
    build(tmp_path, name, "-p", *given, "--figures", "svg", HOME=str(shared / "data"))
    page = browser.new_page()
    page.goto((tmp_path / f"{name}.html").as_uri())
    assert page.locator("figure").count() == len(list(tmp_path.glob("*.svg"))) > 3
    assert_fits_phone_and_paper(page)
    for path in tmp_path.iterdir():
        assert not re.search(r"~/|skin/DASS|multiclass|shared/data", path.read_text(encoding="utf-8")), (
            path.name
        )


def sentences(path, selector):
    """The words of a report's chosen parts, and apart from them their numbers."""
    page = BeautifulSoup(path.read_bytes(), "html.parser")
    text = " ".join(" ".join(part.get_text().split()) for part in page.select(selector))
    number = r"\d[\d,]*(?:\.\d+)?"
    return re.sub(number, "#", text), [float(found.replace(",", "")) for found in re.findall(number, text)]


@pytest.mark.parametrize("name", NAMES)
def test_a_published_report_follows_from_the_code(reports, shared, name):
    """If this fails, run `make published`. Another processor may round differently, hence the tolerance."""
    parts = "main > p, main > h2" + (", .finding, .against" if name not in LONGER_WHEN_PUBLISHED else "")
    words, numbers = sentences(reports / f"{name}.html", parts)
    published_words, published_numbers = sentences(PUBLISHED / f"{name}.html", parts)
    assert published_words == words
    assert published_numbers == pytest.approx(numbers, rel=0.05)


def test_a_part_of_each_long_published_run_follows_from_the_code(shared):
    published = pd.read_csv(PUBLISHED / "benchmark_scenarios.csv").iloc[-1]
    trials = toxpi.run_benchmark(*published.iloc[:5], trials=published["Trials"], solver="ordinalNet")
    again = benchmark.readable(benchmark.summarise(trials), digits=4).iloc[0]
    assert again.iloc[6:].tolist() == pytest.approx(published.iloc[6:].tolist(), rel=0.05)

    published = pd.read_csv(PUBLISHED / "microarray_results.csv", index_col=["study", "method"])
    again = comparison.compare([datasets.load_study("alon")], ["k-TSP", "EvoTSP", "PairPanel"], repeats=20)
    assert again["balanced"].tolist() == pytest.approx(
        published["balanced (%)"][again.index].tolist(), abs=0.5
    )


def test_the_same_seed_gives_the_same_tables(reports, tmp_path):
    again = list(build(tmp_path, "uvcb", RANKWISE_CACHE=str(tmp_path / "cache")).glob("*.csv"))
    assert again
    assert all(path.read_bytes() == (reports / path.name).read_bytes() for path in again)


def test_without_reference_data_reports_fall_back_and_say_so(tmp_path):
    simulated = ["uvcb", "toxpi_uncertainty", "new_platform"]
    build(tmp_path, "microarray", *simulated, RANKWISE_DATA=str(tmp_path / "nothing"))
    for name in simulated:
        assert (
            "simulated"
            in re.search("<h1>(.*)</h1>", (tmp_path / f"{name}.html").read_text(encoding="utf-8"))[1]
        )
    assert "Chiaretti" in (tmp_path / "microarray.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", LESSONS)
def test_every_widget_follows_its_controls_and_answers_are_folded(browser, address, name):
    notebook = course()[name]
    with lab.ran_notebook(browser, address, notebook.path.name) as page:
        expect(page.locator("details.answer")).to_have_count(notebook.exercises)
        expect(page.locator(".jp-OutputArea [role=alert]")).to_have_count(0)
        explorers = page.locator(".rankwise-explorer")
        expect(explorers).to_have_count(notebook.path.read_bytes().count(b"page.explore("))
        for explorer in explorers.all():
            before = explorer.locator(".command").inner_text()
            lab.move(explorer)
            expect(explorer.locator(".command")).not_to_have_text(before)
            expect(explorer.locator(".command")).to_contain_text(f"rankwise report {name} -p ")
