from base64 import b64decode

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from rankwise import drawing
from rankwise.reports import export, index, markup, notebooks
from rankwise.reports.page import Page


def parsed(html):
    return BeautifulSoup(html, "html.parser")


def test_a_value_may_stand_inside_a_formula():
    shown = parsed(markup.from_template("$p = {p:.2f}$ for **{name}**", {"p": 0.034, "name": "<i>$x$"}))
    assert (shown.math.get_text(), shown.strong.get_text()) == ("p=0.03", "<i>$x$")


def test_a_page_works_outside_ipython(capsys):
    namespace = {"patience": "50"}
    page = Page("uvcb", namespace)
    page.finding("Patience {patience}.", patience=namespace["patience"] + 1)
    page.close()
    shown = capsys.readouterr().out
    assert "Patience 51." in shown
    assert "patience = 50" in shown


def test_a_wide_table_keeps_every_column_and_repeats_the_names():
    frame = pd.DataFrame([[1234.5, None, *range(28)]], pd.Index(["<a>"], name="sample"))
    parts = parsed(markup.table(frame)).select("table")
    assert [part.tbody.th.get_text() for part in parts] == ["<a>"] * 3
    cells = [cell.get_text() for part in parts for cell in part.select("td")]
    assert cells == ["1,234", "", *map(str, range(28))]


@pytest.mark.parametrize(("name", "kind"), [("Größe α", "png"), ("苯并芘", "svg+xml")])
def test_letters_that_our_font_lacks_are_left_to_the_browser(name, kind):
    figure, axes = drawing.figure()
    axes.barh([name], [1])
    head, content = drawing.as_address(figure).split(",")
    assert head == f"data:image/{kind};base64"
    assert (f">{name}</text>".encode() in b64decode(content)) == (kind != "png")


def test_the_index_gives_each_result_of_the_papers_its_verdict(tmp_path, capsys):
    page = Page("uvcb", {})
    page.verdict("toxpi-figure-6")
    page.verdict("toxpi-figure-9", paper="7.5 %", ours="<6.5 %", agrees=False)
    page.verdict("toxpi-figure-10", paper="0.9")
    report = export.render("report.html", title="UVCB", body=capsys.readouterr().out)
    (tmp_path / "uvcb.html").write_text(report, encoding="utf-8")
    rows = parsed(index.index_html(tmp_path)).select("table > tr")
    assert len(rows) == len(notebooks.paper_items()) == 15
    assert [cell.get_text() for cell in rows[8].select("td, th")[1:]] == ["7.5 %", "<6.5 %", "differs"]
    assert rows[8].a["href"] == "uvcb.html#toxpi-figure-9"
    assert [rows[at].th.get_text() for at in (0, 5, 9)] == ["not run", "redrawn", "not run"]


def test_files_past_the_size_of_one_page_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "MAX_DOWNLOADS", 10)
    for name, size in (("large.csv", 9), ("small.csv", 2)):
        (tmp_path / name).write_bytes(b"x" * size)
    files = {path.name: path for path in tmp_path.iterdir()}
    page = parsed(export.report_html(notebooks.find("start"), [], files, ""))
    assert [link["download"] for link in page.select("a")] == ["small.csv"]
    assert "large.csv is too large" in page.get_text()
