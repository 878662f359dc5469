"""What every notebook can rely on in JupyterLab, seen in a browser."""

import re
from urllib.parse import urlsplit

import psutil
import pytest
import yaml
from playwright.sync_api import expect

import lab
from rankwise.cli.lab import copy_course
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
    tagged("solution", "# Solution\nprint('printed answer')\npd.DataFrame({'tabled answer': [1]})"),
    "page.close()",
]
TOOL = [
    "# Tool",
    tagged("parameters", 'title: str = ""  # a\ndata: str = ""  # b\ncount: int = 1  # c'),
    tagged(
        "form",
        """from pathlib import Path
from rankwise.apps.form import Form, text
class Sizes(Form):
    notebook = "tool.ipynb"
    def steps(self):
        yield self.file_field("data", "Table")
        yield self.field("count", "Count")
        yield self.button("Add one", lambda: self.work.update(count=self.work.settings["count"] + 1))
        if self.work.values["data"]:
            size = Path(self.work.values["data"]).stat().st_size
            yield text(f"{100 // self.work.settings['count']} of {size}")
            yield from self.report_step()
form = Sizes(globals())
form""",
    ),
    f'{IMPORTS}\nimport os\npage = Page("tool", globals())\npage.title(title)',
    'page.finding("Count {count}, bytes {size}.", count=count, size=os.path.getsize(data) if data else 0)',
    "## Nothing to say",
    "page.notes([])",
    "## Result",
    'page.table(pd.DataFrame({"count": [count]}), "counts", "Counts.")',
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab") / "course"
    for name in ("demo", "reopened"):
        write(folder / f"{name}.ipynb", *LESSON)
    write(folder / "tool.ipynb", *TOOL)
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
    assert len(list(tmp_path.glob("*.ipynb"))) == len(course()) + 1


@pytest.mark.slow
def test_the_lab_needs_its_token_and_listens_on_localhost(browser, address):
    port = urlsplit(address).port
    listening = [own for own in psutil.net_connections() if own.status == "LISTEN" and own.laddr.port == port]
    assert {own.laddr.ip for own in listening} == {"127.0.0.1"}
    assert browser.new_context().request.get(f"http://127.0.0.1:{port}/api/contents").status == 403


@pytest.mark.slow
def test_nothing_false_follows_a_change_of_settings(browser, address):
    with lab.ran_notebook(browser, address, "demo.ipynb") as page:
        explorer = page.locator(".rankwise-explorer")
        stamped = explorer.locator("img").get_attribute("src")
        run_cell(page, 1, 'size: int = 3\nsource: str = "real"\nbars: int = 2')
        expect(run_cell(page, 5)).to_have_text("Twice the size is 6.")
        for at in (4, 9):  # the finding and the provenance
            expect(run_cell(page, at)).to_have_text(
                re.compile("^The settings changed.*'size'.*“values = list")
            )
        explorer.locator(".widget-readout").fill("3")
        page.keyboard.press("Enter")
        expect(explorer.get_by_role("alert")).to_contain_text("The settings changed")
        expect(explorer.locator("img")).to_have_count(0)

        run_cell(page, 3)
        expect(run_cell(page, 4)).to_have_text("Size 3 has 3 values.")
        expect(run_cell(page, 6)).to_contain_text("demo.ipynb -p size 3 -p source real")
        assert explorer.locator("img").get_attribute("src") != stamped  # the same bars, without the mark
        expect(run_cell(page, 9)).to_contain_text("size = 3")
        expect(page.locator(".jp-OutputArea [role=alert]")).to_have_count(0)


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


@pytest.mark.slow
def test_a_form_keeps_its_work_in_a_folder(browser, address, folder, tmp_path):
    (big := tmp_path / "my <big>.soft.gz").write_bytes(content := bytes(range(256)) * 50_000)
    work = folder / "first try"
    with lab.ran_notebook(browser, address, "tool.ipynb") as page:
        form = lab.settled(page)
        form.get_by_label("Name of new work").fill("first try")
        form.get_by_role("button", name="Start new work").click()
        for _ in range(2):
            expect(lab.upload(page, "Table", big)).to_contain_text("100 of 12800000")
        assert {path.name for path in work.iterdir()} == {big.name, "settings.yaml"}
        assert (work / big.name).read_bytes() == content
        expect(page.locator(".finding")).to_have_count(0)

        for typed, error in (("two", "whole number"), ("0", "by zero")):
            form.get_by_label("Count").fill(typed)
            page.keyboard.press("Enter")
            expect(lab.settled(page).get_by_role("alert")).to_contain_text(error)
        expect(form).not_to_contain_text("12800000")
        form.get_by_role("button", name="Add one").dblclick()
        lab.settled(page)
        settings = yaml.safe_load((work / "settings.yaml").read_bytes())
        assert settings == {"title": "first try", "data": big.name, "count": 1}

        lab.restart_and_run_all(page)
        expect(page.locator(".finding")).to_have_text("Count 1, bytes 12800000.")
        lab.settled(page).get_by_role("button", name="Build the report").click()
        with page.expect_popup() as opened:
            form.get_by_role("link", name="Open the report").click()
        expect(opened.value.locator("h1, h2")).to_have_text(["first try", "Result"])
        written = {"tool.html", "tool_counts.csv", "tool.sha256"}
        assert {path.name for path in work.iterdir()} == {big.name, "settings.yaml", *written}

        form.get_by_label("Count").fill("4")
        form.get_by_role("button", name="Add one").click(delay=300)  # straight from the box, with no Enter
        expect(lab.settled(page)).to_contain_text("20 of 12800000")
        expect(form).to_contain_text("older than your last change")
        form.get_by_label("Remove a file").select_option(label=big.name)
        form.get_by_role("button", name="Delete it").click()
        expect(lab.settled(page)).not_to_contain_text(big.name)
        assert not (work / big.name).exists()
