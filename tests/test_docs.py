"""Every example in the manual runs, and every link in it leads somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import lab

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python") + blocks(page, "console")])
def test_examples_run_in_an_empty_folder(page, tmp_path, monkeypatch):
    """Python first, as it writes the files that the `console` blocks then use."""
    monkeypatch.setenv("RANKWISE_DATA", str(tmp_path))
    commands = [[sys.executable, "-W", "error::UserWarning", "-c", "\n".join(blocks(page, "python"))]]
    for line in "".join(blocks(page, "console")).replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "rankwise"
        commands.append([lab.RANKWISE, *arguments])
    for command in commands:
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https:|#)([^)#]+)", PAGES[page].read_text(encoding="utf-8"))
    assert [target for target in targets if not (PAGES[page].parent / target).exists()] == []
