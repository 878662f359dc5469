"""A form in the browser, worked as an impatient user would: nothing waits unless it is told to."""

from playwright.sync_api import expect

import lab


class Screen:
    def __init__(self, page):
        self.page, self.root = page, page.locator(".rankwise-workspace")

    def control(self, label):
        return self.root.get_by_label(label, exact=True).filter(visible=True)

    def button(self, label):
        return self.root.get_by_role("button", name=label, exact=True)

    def step(self, title):
        self.root.get_by_role("tab", name=f". {title}").click()
        return self.root.get_by_role("tabpanel").filter(visible=True)

    def start(self, name):
        self.control("Name of new work").fill(name)
        self.button("Start new work").dblclick()
        self.wait_for_work(name)

    def open(self, name):
        self.choose("Open work", name)
        self.wait_for_work(name)

    def wait_for_work(self, name):
        expect(self.root.locator("h2")).to_have_text(name, timeout=lab.PATIENCE_MS)

    def choose(self, label, option):
        self.control(label).select_option(label=option)

    def enter(self, label, text):
        self.control(label).fill(text)
        self.control(label).press("Enter")

    def upload(self, label, path):
        with self.page.expect_file_chooser() as chooser:
            self.button(f"Upload: {label}").click()
        chooser.value.set_files(path)

    def message(self, label):
        """The alert beside a control."""
        field = self.root.locator(".rankwise-field", has=self.page.get_by_label(label, exact=True))
        return field.get_by_role("alert")

    def wait(self):
        """Wait until the form has been still for a moment, with no upload, preview or build running."""
        script = """() => {
            const states = [...document.querySelectorAll(".rankwise-workspace [role=status]")];
            if (!window.busyAt || states.some(state => state.textContent.trim())) window.busyAt = Date.now();
            return Date.now() > window.busyAt + 700 && delete window.busyAt;
        }"""
        self.page.wait_for_function(script, polling=50)
        return self.root

    def table(self, caption):
        """The rows of a table on the screen, as lists of text."""
        rows = self.root.locator("table", has=self.page.locator("caption", has_text=caption)).locator(
            "tbody tr"
        )
        return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.textContent))")

    def download(self, name):
        with self.page.expect_download() as download:
            self.root.get_by_role("link", name=name, exact=True).click()
        return download.value.path()
