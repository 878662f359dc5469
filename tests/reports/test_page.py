import re
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_output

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


def test_a_page_keeps_its_settings_and_says_once_that_they_changed(capsys):
    namespace = {"shares": [1, 2], "seed": 0}
    page = Page("uvcb", namespace)
    namespace["shares"] = [1, 2]  # the untouched parameters cell is run again
    page.say("first")
    assert "Run All" not in capsys.readouterr().out
    namespace |= {"seed": 5, "shares": np.array([1, 3])}
    page.say("second")
    page.say("third")
    shown = capsys.readouterr().out
    assert (shown.count("Run All"), "second" in shown, "third" in shown) == (1, True, True)
    page.close()
    assert re.search("seed = 0.*Run All", capsys.readouterr().out)


@pytest.mark.parametrize(
    "given", ["~/secret/a.csv", "~/secret/study", "secret/study/", "~/secret/b.xlsx#data"]
)
def test_no_folder_reaches_the_provenance(tmp_path, monkeypatch, capsys, given):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret/study").mkdir(parents=True)
    for name in ("a.csv", "b.xlsx", "study/a.csv"):
        (tmp_path / "secret" / name).write_text(name, encoding="utf-8")
    page = Page("demo", {"data": given, "more": [given], "cohort": "cohorts/breast/VDX"})
    page.source(given, "~/secret/a.csv", "secret/study/a.csv")
    page.close()
    shown = capsys.readouterr().out
    assert ("secret" in shown, shown.count("a.csv: "), "cohorts/breast/VDX" in shown) == (False, 2, True)


@pytest.mark.parametrize(("kind", "text"), [("svg", b">$a^$ &amp; b</text>"), ("pdf", b"/FontFile2")])
def test_figures_are_saved_with_editable_text(tmp_path, monkeypatch, kind, text):
    monkeypatch.setenv("RANKWISE_OUTPUT", str(tmp_path))
    page = Page("demo", {"figures": kind})
    for name in ("", "bars", "bars"):  # a cell may be run twice
        figure, axes = drawing.figure()
        axes.barh(["$a^$ & b"], [1])
        page.figure(figure, "Bars.", "Bars.", name=name)
    assert {path.name for path in tmp_path.iterdir()} == {f"demo_figure_1.{kind}", f"demo_bars.{kind}"}
    assert text in (tmp_path / f"demo_bars.{kind}").read_bytes()


def test_a_wide_table_keeps_every_column_and_repeats_the_names():
    frame = pd.DataFrame([[1234.5, None, *range(58)]], pd.Index(["<a>"], name="sample"))
    parts = parsed(markup.table(frame)).select("table")
    assert [part.tbody.th.get_text() for part in parts] == ["<a>"] * 3
    cells = [cell.get_text() for part in parts for cell in part.select("td")]
    assert cells == ["1,234", "", *map(str, range(58))]


@pytest.mark.filterwarnings("ignore:Glyph")  # as importing `drawing` does, outside pytest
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
    page.verdict("toxpi-figure-8", paper="3.1 %", ours="3.1 %", agrees=True)
    page.verdict("toxpi-figure-9", paper="7.5 %", ours="<6.5 %", agrees=False, rule="Within 0.5 points")
    page.verdict("toxpi-figure-10", paper="0.9", not_run="Run rankwise fetch uvcb.")
    shown = new_output("display_data", {"text/html": capsys.readouterr().out}, metadata={"role": "prose"})
    report = export.report_html(notebooks.find("uvcb"), [new_code_cell("x", outputs=[shown])], {})
    (tmp_path / "uvcb.html").write_text(report, encoding="utf-8")
    rows = parsed(index.index_html(tmp_path)).select("table > tr")
    assert len(rows) == len(notebooks.paper_items()) == 15
    cells = [" ".join(cell.get_text().split()) for cell in rows[8].select("td")[1:]]
    assert cells == ["7.5 %", "<6.5 % Within 0.5 points.", "✗ differs"]
    assert rows[8].a["href"] == "uvcb.html#toxpi-figure-9"
    assert [rows[at].b.get_text()[2:] for at in (0, 5, 7, 9)] == ["not run", "redrawn", "agrees", "not run"]
    assert len({rows[at].b["style"] for at in (5, 7, 8, 9)}) == 4
    assert "rankwise report toxpi_basics" in rows[0].get_text()
    assert "rankwise fetch uvcb" in rows[9].get_text()


def test_files_past_the_size_of_one_page_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "MAX_DOWNLOADS", 10)
    for name, size in (("large.csv", 9), ("small.csv", 2)):
        (tmp_path / name).write_bytes(b"x" * size)
    files = {path.name: path for path in tmp_path.iterdir()}
    page = parsed(export.report_html(notebooks.find("start"), [], files))
    assert [link["download"] for link in page.select("a[href]")] == ["small.csv"]
    assert "large.csv is too large" in page.get_text()
