"""The product as a whole: every notebook as a report in a browser, and the lessons live in JupyterLab."""

import os
import re
import subprocess
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

import lab
from rankwise.reports.notebooks import course, paper_items

pytestmark = pytest.mark.slow
NAMES = list(course())
TOOLS = ["your_toxpi", "your_expression"]
LESSONS = [name for name in NAMES[1:] if name not in TOOLS]
ROOT = Path(__file__).parents[1]
A4_TEXT_WIDTH = 680  # pixels, inside the margins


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
    assert all(parameter.help for parameter in notebook.parameters.values())
    assert notebook.is_tool == (name in TOOLS)
    if name in LESSONS:
        assert notebook.exercises >= 2
        assert any("## Where it fails" in cell.source for cell in cells)


def test_the_index_leads_to_every_report_and_every_result_of_the_papers(reports):
    assert len(NAMES) == 11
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
    assert all(page.locator("img").evaluate_all("images => images.map(own => own.alt && own.naturalHeight)"))
    for target in page.locator("a").evaluate_all("links => links.map(link => link.getAttribute('href'))"):
        assert target.startswith(("#", "https:", "data:")) or (reports / target.split("#")[0]).is_file()
    if name != "index":
        assert page.locator("nav a").last.inner_text() == "Provenance"
        assert page.locator(".back a").get_attribute("href") == "index.html"
        assert (page.locator(".highlight:visible").count() == 0) == (name in TOOLS)
    text = " ".join(page.locator("p, li, td, caption, figcaption, .printed").all_inner_texts())
    assert not re.search(
        r"it/s|s/it|Warning:|compiling its|\$\$|\\frac|\bnan\b|np\.float|settings changed", text
    )
    html = path.read_text(encoding="utf-8")
    assert not any(str(folder) in html for folder in (ROOT.parent / "shared", ROOT, reports.parent))
    for media, width in (("screen", 390), ("print", A4_TEXT_WIDTH)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width, media
    page.close()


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
