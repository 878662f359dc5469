"""The product as a whole: every notebook as a report in a browser, and live in JupyterLab."""

import os
import re
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

import lab
from rankwise.reports.notebooks import copy_course, course

NAMES = list(course())
ROOT = Path(__file__).parents[1]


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
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def address(tmp_path_factory, reports):
    """Comes after the reports, whose stored results the long notebooks then reuse."""
    with lab.running_lab(tmp_path_factory.mktemp("lab")) as address:
        yield address


@pytest.mark.parametrize("name", NAMES)
def test_notebooks_are_committed_clean_and_teach(name):
    notebook = course()[name]
    cells = nbformat.read(notebook.path, 4).cells
    assert not any(cell.get("outputs") for cell in cells)
    assert all(parameter.help for parameter in notebook.parameters.values())
    if name != "start":
        assert 2 <= notebook.exercises <= 3
        assert any("## Where it fails" in cell.source for cell in cells)


def test_the_default_reports_are_all_written(reports):
    assert len(NAMES) == 9
    assert {path.stem for path in reports.glob("*.html")} == {*NAMES, "index"}


@pytest.mark.parametrize("name", [*NAMES, "index"])
def test_a_report_is_complete_offline_and_without_scripts(reports, browser, name):
    path, requests = reports / f"{name}.html", []
    # Without our own policy in force, so that it cannot hide a request.
    page = browser.new_page(java_script_enabled=False, offline=True, bypass_csp=True)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert page.locator("script, .widget-subarea, details[open]").count() == 0
    assert page.locator(".finding").first.is_visible()
    images = page.locator("img").all()
    assert images
    assert all(image.get_attribute("alt") and image.bounding_box()["height"] > 100 for image in images)
    for link in page.locator("a").all():
        target = link.get_attribute("href")
        assert target.startswith(("#", "https:")) or (reports / target).is_file()
    if name != "index":
        assert page.locator("nav a").last.inner_text() == "Provenance"
        assert page.locator("figure").count() == len(images)
        assert (page.locator(".command").count() > 0) == (name != "start")
    text = page.locator("body").inner_text()
    assert not re.search(
        r"it/s|s/it|Warning:|compiling its|\$\$|\\frac|RANKWISEVALUE|\bnan\b|np\.float", text
    )
    html = path.read_text(encoding="utf-8")
    assert not any(str(folder) in html for folder in (ROOT.parent / "shared", ROOT, reports.parent))
    page.close()


def test_the_same_seed_gives_the_same_tables(reports, tmp_path):
    again = list(build(tmp_path, "uvcb", RANKWISE_CACHE=str(tmp_path / "cache")).glob("*.csv"))
    assert again
    assert all(path.read_bytes() == (reports / path.name).read_bytes() for path in again)


def test_without_reference_data_reports_fall_back_and_say_so(tmp_path):
    nothing = str(tmp_path / "nothing")
    build(tmp_path, "uvcb", "microarray", "your_toxpi", RANKWISE_DATA=nothing, RANKWISE_CACHE=nothing)
    uvcb = (tmp_path / "uvcb.html").read_text(encoding="utf-8")
    assert "simulated practice data" in re.search("<h1>(.*)</h1>", uvcb)[1]
    assert "Chiaretti" in (tmp_path / "microarray.html").read_text(encoding="utf-8")


def test_copying_the_course_keeps_edits(tmp_path):
    (edited := tmp_path / "04_uvcb.ipynb").write_bytes(b"mine")
    copy_course(tmp_path)
    assert (edited.read_bytes(), len(list(tmp_path.iterdir()))) == (b"mine", 9)


def test_the_lab_needs_its_token_and_listens_on_localhost(browser, address):
    port = urlsplit(address).port
    listening = [
        link for link in psutil.net_connections() if link.status == "LISTEN" and link.laddr.port == port
    ]
    assert {link.laddr.ip for link in listening} == {"127.0.0.1"}
    assert browser.new_context().request.get(f"http://127.0.0.1:{port}/api/contents").status == 403


@pytest.mark.parametrize("name", [name for name in NAMES[1:] if name not in ("uvcb", "your_toxpi")])
def test_every_widget_follows_its_controls(browser, address, name):
    with lab.ran_notebook(browser, address, course()[name].path.name) as page:
        explorers = page.locator(".rankwise-explorer")
        expect(explorers).to_have_count(
            course()[name].path.read_bytes().count(b"page.explore("), timeout=60_000
        )
        for explorer in explorers.all():
            before = explorer.locator(".command").inner_text()
            lab.move(explorer)
            expect(explorer.locator(".command")).not_to_have_text(before)
            expect(explorer.locator(".command")).to_contain_text(f"rankwise report {name} -p ")


def test_one_figure_remains_and_bad_settings_get_a_message(browser, address):
    with lab.ran_notebook(browser, address, "04_uvcb.ipynb") as page:
        explorer = page.locator(".rankwise-explorer")
        cell = page.locator(".jp-CodeCell", has=explorer)
        for step in (1, 1, 1, -1, -1, 1, -1, 1, -1, 1):
            lab.move(explorer, step)
        expect(explorer.locator(".command")).not_to_contain_text("-p references 36")
        expect(cell.locator("img")).to_have_count(1)
        cell.locator(".cm-content").click()
        lab.do(page, "notebook:run-cell")
        expect(explorer.locator(".command")).to_contain_text("-p references 36")
        lab.move(explorer)
        expect(cell.locator("img")).to_have_count(1)

        explorer.locator(".widget-readout").last.fill("0.9")
        page.keyboard.press("Enter")
        expect(explorer.get_by_role("alert")).to_contain_text("shares")
        assert "Traceback" not in cell.inner_text()


def test_upload_a_table_and_label_a_suggested_sample(browser, address, tmp_path):
    rows = [
        f"<b>{n}</b>$x^$,{n},{n * 7 % 20},{['low', '', '', '', 'high'][n // 4] * (n % 2)}" for n in range(20)
    ]
    (table := tmp_path / "my table.csv").write_text("\n".join(["name,a,b,known", *rows]), encoding="utf-8")
    with lab.ran_notebook(browser, address, "07_your_toxpi.ipynb") as page:
        explorer = page.locator(".rankwise-explorer")
        command = explorer.locator(".command")
        with page.expect_file_chooser() as chooser:
            explorer.get_by_role("button", name="Upload").first.click()
        chooser.value.set_files(table)
        expect(command).to_contain_text("my table.csv'", timeout=60_000)
        explorer.get_by_label("levels in column").fill("known")
        page.keyboard.press("Enter")
        expect(explorer).to_contain_text("References: 4", timeout=60_000)
        before = explorer.locator("img").get_attribute("src")
        explorer.get_by_role("button", name="Label and refit").click()
        lab.wait_for_new_figure(explorer, before)
        expect(explorer).to_contain_text("References: 5")
        expect(command).to_contain_text("</b>$x^$")
