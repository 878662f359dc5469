"""A folder of work stays whole, whatever happens and on whatever machine."""

import errno
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from rankwise import files
from rankwise.apps.expression_form import ExpressionForm
from rankwise.apps.toxpi_form import ToxPiForm
from rankwise.apps.worker import Worker

TABLE = "name,a,b\nx,1,4\ny,2,6\nz,3,5\n"


@pytest.fixture
def oils(user):
    oils = user(ToxPiForm, "oils")
    oils.upload("Table", "oils.csv", TABLE)
    return oils.wait()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}


def test_each_form_lists_its_own_work_and_opens_the_last(user, oils):
    user(ExpressionForm, "tumours")
    oils.workspace.start("R&D")
    oils.workspace.children[1].value = "oils"
    os.utime("R&D", (2e9, 2e9))  # as when its build ends later
    again = user(ToxPiForm)
    assert again.form is oils.form
    assert [name for _, name in again.workspace.children[1].options] == ["", "R&D", "oils"]


@pytest.mark.parametrize("name", ["", "../up", "a/b", ".hidden", "dot.", "tumours"])
def test_a_bad_or_taken_name_makes_no_folder(user, tmp_path, name):
    user(ExpressionForm, "tumours")
    with pytest.raises((ValueError, FileExistsError)):
        user(ToxPiForm).workspace.start(name)
    assert [path.name for path in tmp_path.iterdir()] == ["tumours"]


@pytest.mark.parametrize(
    "text", ["data: a.csv\ndata: b.csv\n", "# rankwise settings, version 9\ndata: a.csv\n"]
)
def test_settings_that_cannot_be_read_are_explained_and_never_overwritten(user, oils, tmp_path, text):
    (oils.folder / "settings.yaml").write_text(text, encoding="utf-8")
    oils.set("Seed", "1")
    assert "settings.yaml" in oils.form.children[0].value
    oils.folder.rename(tmp_path / "moved")
    reopened = user(ToxPiForm)
    assert reopened.form is None and "settings.yaml" in reopened.workspace.children[-2].value
    assert (tmp_path / "moved" / "settings.yaml").read_text(encoding="utf-8") == text


def test_an_upload_replaces_nothing_and_takes_no_name_of_the_report(oils):
    for name, text in [
        ("oils.csv", TABLE),
        ("oils.csv", TABLE + "w,0,0\n"),
        ("../your_toxpi_model.csv", TABLE),
    ]:
        oils.upload("Table", name, text)
    assert oils.form.work.inputs() == ["oils.csv", "oils-2.csv", "uploaded_your_toxpi_model.csv"]
    oils.upload("Table", "settings.yaml", "seed: 5")
    assert oils.form.work.settings["seed"] == 0 and len(contents(oils.folder)) == 5


def test_an_edit_outside_the_form_is_seen_at_the_next_step(oils):
    (oils.folder / "oils.csv").write_text(TABLE + "w,0,0\n", encoding="utf-8")
    oils.form.work.update(seed=7)
    oils.form.tabs.selected_index = 1
    assert "4 samples" in oils.output("read") and oils.field("Seed").control.value == "7"
    (oils.folder / "oils.csv").rename(
        "oils.csv"
    )  # a file of that name beside the notebook is not this work's
    oils.form.tabs.selected_index = 0
    assert "oils.csv" in oils.message("Table") and not oils.output("ranking")


def test_a_full_disk_changes_nothing_and_is_named(oils, monkeypatch):
    before, real_open = contents(oils.folder), Path.open

    def open_on_a_full_disk(path, mode="r", *arguments, **options):
        if "w" in mode:
            real_open(path, mode).close()
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return real_open(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_on_a_full_disk)
    oils.set("Seed", "1")
    oils.edit("x", "Level", "high")
    oils.edit("oils.csv", "Place", "previous")
    assert all("No space left" in oils.message(label) for label in ("Seed", "Level", "Place"))
    assert "No space left" in oils.upload("Table", "more.csv", TABLE)
    assert contents(oils.folder) == before


@pytest.mark.slow
def test_a_failed_build_leaves_the_last_results_and_the_next_takes_their_names(oils, monkeypatch):
    oils.build()
    oils.edit("a", "Role", "left out")
    before = contents(oils.wait().folder)
    assert "older than your last change" in oils.markup("Links")

    inline, oils.form.builder = oils.form.builder, Worker("Building", oils.folder, lambda: None)
    oils.press("Build the report")
    while not any(oils.folder.glob(".rankwise-*/*")):  # the run has begun to write its files
        assert oils.form.builder.progress
        time.sleep(0.01)
    oils.form.builder._process.kill()
    while oils.form.builder.progress:
        time.sleep(0.01)
    assert "was stopped" in oils.form.builder.error and contents(oils.folder) == before

    oils.form.builder = inline
    replace = Path.replace

    def replace_unless_in_excel(path, target):
        if path == oils.folder / "your_toxpi_ranking.csv":
            raise PermissionError(errno.EACCES, "It is being used by another process", str(path))
        return replace(path, target)

    with monkeypatch.context() as windows:
        windows.setattr(Path, "replace", replace_unless_in_excel)
        oils.press("Build the report")
        assert "your_toxpi_ranking.csv cannot be replaced" in oils.markup("Links")
    assert contents(oils.folder) == before

    oils.build()
    (previous,) = (path.parent for path in oils.folder.glob("previous/*/*.html"))
    assert contents(oils.folder).keys() <= before.keys() and "older" not in oils.markup("Links")
    assert contents(previous) == {name: before[name] for name in before if name.startswith("your_toxpi")}


def test_what_a_kill_left_is_deleted_once_it_cannot_be_in_use(oils):
    before = contents(oils.folder)
    upload, build, running = (files.draft_path(oils.folder / place) for place in ("", "new samples/a", ""))
    build.mkdir(parents=True)
    for path in upload, build / "your_toxpi_scores.csv", running:
        path.touch()
    for path in {*oils.folder.rglob("*")} - {running}:
        os.utime(path, (0, 0))
    ToxPiForm(oils.folder)
    assert list(oils.folder.rglob(".rankwise-*")) == [running] and contents(oils.folder) == before


def test_an_upload_that_lost_its_first_pieces_is_not_kept(oils):
    button, answers = oils.field("New samples").children[0].children[1], []
    button.send = answers.append
    button.receive(button, {"name": "new.csv", "start": 9, "last": True}, [TABLE[9:].encode()])
    assert answers[0] and oils.form.work.inputs() == ["oils.csv"]


def test_an_upload_never_lies_in_a_private_folder(oils, monkeypatch):
    """On Windows, a file keeps the permissions of the temporary folder from which it was moved."""
    sources, replace = [], Path.replace
    monkeypatch.setattr(Path, "replace", lambda path, to: sources.append(path.parent) or replace(path, to))
    oils.upload("New samples", "new.csv", TABLE)
    oils.edit("x", "Level", "high")
    (oils.folder / "plain").touch()
    assert set(sources) == {oils.folder}
    assert len({path.stat().st_mode for path in oils.folder.iterdir()}) == 1


def test_links_find_the_server_past_a_launcher(tmp_path):
    """In a Windows virtual environment, the kernel's parent is a launcher and not the server."""
    for pid, base_url in (os.getpid(), "/user/me/"), (2**22 + 1, "/another/"):
        server = {"root_dir": str(tmp_path), "base_url": base_url}
        (tmp_path / f"jpserver-{pid}.json").write_text(json.dumps(server), encoding="utf-8")
    kernel = "from rankwise.apps.links import Path, address; print(address(Path.cwd() / 'R&D 1.html'))"
    launcher = [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"]
    environment = os.environ | {"JUPYTER_RUNTIME_DIR": str(tmp_path)}
    printed = subprocess.check_output(
        [*launcher, sys.executable, "-c", kernel], cwd=tmp_path, env=environment
    )
    assert printed.strip() == b"/user/me/files/R%26D%201.html"


@pytest.mark.slow
def test_a_form_works_in_a_bare_kernel_as_in_vs_code(oils, tmp_path, monkeypatch):
    """VS Code starts a kernel with no server, and does not set JPY_SESSION_NAME."""
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)
    (oils.folder / "your_toxpi.html").touch()
    notebook = nbformat.read(files.shipped("notebooks") / "rank_your_chemicals.ipynb", 4)
    NotebookClient(notebook).execute()
    widgets = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"].state.values()
    states = [widget["state"] for widget in widgets]
    assert any(
        state.get("description") == "Table" and "oils.csv" in state["_options_labels"] for state in states
    )
    assert any((oils.folder / "your_toxpi.html").as_uri() in str(state.get("value")) for state in states)


def test_a_removed_list_of_genes_is_no_longer_used_until_it_is_put_back(tmp_path):
    work = ExpressionForm.work_in(tmp_path / "leukaemia")
    work.create()
    (work.folder / "list.txt").write_text("ABL1\nBCR\n")
    work.update(genes=["list.txt"])
    work.remove("list.txt")
    assert work.settings["genes"] == []
    work.restore(*work.removed())
    assert work.settings["genes"] == ["list.txt"]
