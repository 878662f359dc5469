"""What every notebook can rely on in JupyterLab, seen in a browser."""

import re
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

import lab
from rankwise.cli.lab import copy_course
from rankwise.files import shipped
from rankwise.reports.notebooks import course
from small_notebooks import IMPORTS, tagged, write

LESSON = [
    "# Demo",
    tagged("parameters", 'size: int = 9\nsource: str = "made up"\nbars: int = 2'),
    f'{IMPORTS}\nimport ipywidgets as widgets\npage = Page("demo", globals())',
    'values = list(range(size))\nif source == "made up":\n    page.mark("Simulated data")',
    'page.finding("Size {size} has {n} values.", size=size, n=len(values))',
    'page.say("Twice the size is {twice}.", twice=2 * size)',
    """def draw(bars):
    if bars > 3:
        raise ValueError("too many bars")
    figure, axes = drawing.figure()
    axes.bar(range(bars), values[:bars])
    return figure
page.explore(draw, caption="Bars.", alt="Bars.", bars=widgets.IntSlider(min=0, max=5))""",
    "import time\nfrom rankwise.runs import progress\n"
    "for _ in progress(range(5), 'waiting'):\n    time.sleep(0.5)",
    tagged(
        "solution",
        "# Solution\npage.solution()\nprint('printed answer')\npd.DataFrame({'tabled answer': [1]})",
    ),
    "page.close()",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab") / "course"
    for name in ("demo", "reopened"):
        write(folder / f"{name}.ipynb", *LESSON)
    offers = 'page.offer_fetch("ALL")', 'page.offer_fetch("<b>no such study")'
    write(folder / "fetching.ipynb", *LESSON[:3], *offers)
    return folder


@pytest.fixture(scope="module")
def address(folder):
    with lab.running_lab(folder.parent) as address:
        yield address


def run_cell(page, at, source=None):
    script = """([at, source]) => {
        const notebook = jupyterapp.shell.currentWidget.content;
        notebook.activeCellIndex = at;
        notebook.deselectAll();
        if (source) notebook.activeCell.model.sharedModel.setSource(source);
    }"""
    page.evaluate(script, [at, source])
    lab.do(page, "notebook:run-cell")
    return page.locator(".jp-Cell").nth(at).locator(".jp-OutputArea")


def test_copying_the_course_keeps_edits_and_offers_newer_notebooks_once(tmp_path):
    (outdated := tmp_path / "04_uvcb.ipynb").write_bytes(b"mine")
    (message,) = copy_course(tmp_path)
    assert "04_uvcb-2.ipynb" in message
    assert (tmp_path / "04_uvcb-2.ipynb").read_bytes() == course()["uvcb"].path.read_bytes()
    (edited := tmp_path / "00_start.ipynb").write_bytes(b"mine too")
    assert not list(copy_course(tmp_path))
    assert (outdated.read_bytes(), edited.read_bytes()) == (b"mine", b"mine too")
    assert len(list(tmp_path.glob("*.ipynb"))) == len(list(shipped("notebooks").glob("*.ipynb"))) + 1


@pytest.mark.slow
def test_the_lab_needs_its_token_and_listens_on_localhost(browser, address):
    port = urlsplit(address).port
    listening = [own for own in psutil.net_connections() if own.status == "LISTEN" and own.laddr.port == port]
    assert {own.laddr.ip for own in listening} == {"127.0.0.1"}
    assert browser.new_context().request.get(f"http://127.0.0.1:{port}/api/contents").status == 403


@pytest.mark.slow
def test_a_change_of_settings_adds_one_line_and_hides_nothing(browser, address):
    with lab.ran_notebook(browser, address, "demo.ipynb") as page:
        explorer, alerts = page.locator(".rankwise-explorer"), page.locator(".jp-OutputArea [role=alert]")
        stamped = explorer.locator("img").get_attribute("src")
        run_cell(page, 1)
        expect(run_cell(page, 4)).to_have_text("Size 9 has 9 values.")
        run_cell(page, 1, 'size: int = 3\nsource: str = "real"\nbars: int = 2')
        expect(run_cell(page, 4)).to_contain_text("Run All")
        expect(run_cell(page, 5)).to_have_text("Twice the size is 6.")
        expect(alerts).to_have_count(1)
        expect(run_cell(page, 9)).to_contain_text(re.compile("size = 9.*Run All"))
        lab.move(explorer)

        run_cell(page, 7, "scratch = size")
        lab.run_all(page)
        expect(page.locator(".finding")).to_have_text("Size 3 has 3 values.")
        expect(explorer).to_contain_text("demo.ipynb -p size 3 -p source real")
        assert explorer.locator("img").get_attribute("src") != stamped  # the same bars, without the mark
        expect(page.locator(".provenance")).to_contain_text("size = 3")
        expect(alerts).to_have_count(0)


@pytest.mark.slow
def test_the_download_button_says_how_it_went(browser, address):
    with lab.ran_notebook(browser, address, "fetching.ipynb") as page:
        for at, words in enumerate(["Downloaded. Choose Run", "No file or data set is called '<b>no such"]):
            page.get_by_role("button", name="Download the real data").nth(at).click()
            expect(page.get_by_text(words)).to_be_visible(timeout=lab.PATIENCE_MS)


@pytest.mark.slow
def test_a_widget_refuses_folds_runs_in_the_terminal_and_outlives_its_kernel(browser, address, folder):
    with lab.ran_notebook(browser, address, "reopened.ipynb") as page:
        expect(page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(0)
        answers = page.locator(".jp-OutputArea").get_by_text(re.compile("(printed|tabled) answer"))
        expect(answers.filter(visible=True)).to_have_count(0)
        page.locator("details.answer summary").click()
        expect(answers.filter(visible=True)).to_have_count(2)

        explorer = page.locator(".rankwise-explorer")
        lab.move(explorer)
        expect(page.locator(".jp-OutputArea img:visible")).to_have_count(1)
        last, command = (
            explorer.locator("img").get_attribute("src"),
            explorer.locator(".command").inner_text(),
        )
        lab.do(page, "apputils:change-theme", theme="JupyterLab Dark")
        explorer.locator(".widget-readout").fill("5")
        page.keyboard.press("Enter")
        expect(explorer.get_by_role("alert")).to_have_text("too many bars")
        expect(explorer.get_by_role("alert")).to_have_css("color", re.compile(r"\(255, 255, 255"))
        expect(page.locator(".jp-OutputArea img:visible")).to_have_count(0)
        lab.do(page, "docmanager:save")

        script = """async line => {
            const terminal = await jupyterapp.serviceManager.terminals.startNew();
            let shown = "";
            terminal.messageReceived.connect((_, message) => shown += message.content);
            terminal.send({type: "stdin", content: [line + "; echo ended $?\\r"]});
            while (!/ended \\d/.test(shown)) await new Promise(done => setTimeout(done, 100));
            return shown;
        }"""
        assert "ended 0" in page.evaluate(script, command)
        assert "-p bars 3" in (folder / "reports/latest/reopened.html").read_text(encoding="utf-8")

    with lab.opened_notebook(browser, address, "reopened.ipynb") as page:
        expect(page.get_by_text("model not found")).to_be_attached(timeout=60_000)
        assert "model not found" not in page.locator(".jp-Notebook").inner_text()
        expect(page.locator(".jp-OutputArea img:visible")).to_have_attribute("src", last)
        expect(page.get_by_text("this cell again")).to_be_visible()
