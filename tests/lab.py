"""Driving `rankwise lab` in a browser, for the widget tests and their timings."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil
from playwright.sync_api import expect

RANKWISE = Path(sys.executable).with_name("rankwise")
PATIENCE_MS = 150_000  # a first run compiles kernels, perhaps on a busy machine
expect.set_options(timeout=30_000)
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},  # render the cells that are out of view too
    "apputils-extension/notification": {"fetchNews": "false"},
}
OFFLINE = {
    "LabApp": {
        "expose_app_in_browser": True,
        "news_url": None,
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
    }
}


@contextmanager
def running_lab(folder, command=(RANKWISE, "lab", "course"), path=os.defpath):
    """The address, with its token, of a lab on `folder/course`."""
    config = folder / "config"
    for plugin, setting in SETTINGS.items():
        file = config / "lab" / "user-settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(json.dumps(setting).encode())
    (config / "jupyter_lab_config.json").write_bytes(json.dumps(OFFLINE).encode())
    environment = os.environ | {"JUPYTER_CONFIG_DIR": str(config), "JUPYTER_RUNTIME_DIR": str(config / "run")}
    # By default, as when rankwise is started by its path, with no virtual environment activated.
    environment["PATH"] = str(path)
    environment.pop("SHELL", None)  # containers name none
    with (log := folder / "lab.log").open("wb") as file:
        command = [*command, "--no-browser", "--port", "0"]
        server = psutil.Popen(command, cwd=folder, env=environment, stdout=file, stderr=subprocess.STDOUT)
    try:
        while not (address := re.search(rb"http://127.0.0.1:\d+/lab\?token=\w+\s", log.read_bytes())):
            assert server.poll() is None, log.read_bytes().decode()
            time.sleep(0.1)
        while not any(socket.status == "LISTEN" for socket in server.net_connections()):  # it may log first
            assert server.poll() is None, log.read_bytes().decode()
            time.sleep(0.1)
        yield address[0].decode().strip()
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()
        server.wait()


def do(page, command, **arguments):
    """Run a JupyterLab command to its end."""
    script = "async ([command, args]) => { await jupyterapp.commands.execute(command, args) }"
    page.evaluate(script, [command, arguments])


def wait_for_kernel(page):
    page.wait_for_function(
        "jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )


def run_all(page):
    do(page, "notebook:run-all-cells")
    errors = page.locator('[data-mime-type="application/vnd.jupyter.stderr"]', has_text="Traceback")
    assert not errors.all_inner_texts()


def restart_and_run_all(page):
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    wait_for_kernel(page)
    run_all(page)


@contextmanager
def opened_notebook(browser, address, file):
    page = browser.new_page(viewport={"width": 1300, "height": 1100})
    page.set_default_timeout(PATIENCE_MS)
    page.goto(address + "&reset")
    page.wait_for_function("window.jupyterapp")
    page.evaluate("jupyterapp.restored.then(() => {})")
    do(page, "docmanager:open", path=file)
    wait_for_kernel(page)
    try:
        yield page
    finally:
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        page.close()


@contextmanager
def ran_notebook(browser, address, file):
    """A browser page on which the notebook has been run."""
    with opened_notebook(browser, address, file) as page:
        run_all(page)
        yield page


def move(explorer, step=1):
    """Work one of the widget's controls, wait for the new figure, and return the seconds taken."""
    before, page = explorer.locator("img").get_attribute("src"), explorer.page
    if (slider := explorer.locator(".noUi-handle").first).count():
        slider.hover()
        box, track = slider.bounding_box(), explorer.locator(".noUi-base").first.bounding_box()
        at = (box["x"] + box["width"] / 2 - track["x"]) / track["width"]
        step = step if 0.1 < at < 0.9 else 1 if at < 0.5 else -1  # away from an end
        page.mouse.down()
        page.mouse.move(track["x"] + (at + step / 4) * track["width"], box["y"])
        finish = page.mouse.up
    elif (menu := explorer.locator("select").first).count():
        at = menu.evaluate("(menu, step) => (menu.selectedIndex + step + menu.length) % menu.length", step)
        finish = partial(menu.select_option, index=at)
    else:
        choice = explorer.locator("option").nth(int(step > 0)).get_attribute("value")
        explorer.locator("input[type=text]").first.fill(choice)
        finish = partial(page.keyboard.press, "Enter")
    start = time.perf_counter()
    finish()
    wait_for_new_figure(explorer, before)
    return time.perf_counter() - start


def wait_for_new_figure(explorer, before):
    script = "([box, before]) => box.querySelector('img')?.complete && box.querySelector('img').src != before"
    explorer.page.wait_for_function(script, arg=[explorer.element_handle(), before], timeout=60_000)
