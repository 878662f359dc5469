"""A folder always holds one whole run, whatever goes wrong while the next is saved."""

from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell, new_output

from rankwise.reports import notebooks
from rankwise.reports.publish import publish, written_files


def save(folder, content, names=("a.csv", "b.json"), reads=()):
    (draft := folder / f".draft-{content}").mkdir()
    for name in names:
        (draft / f"start_{name}").write_text(content, encoding="utf-8")
    facts = {"role": "provenance", "inputs": [str(path.resolve()) for path in reads]}
    provenance = new_output("display_data", {"text/html": ""}, metadata=facts)
    publish(notebooks.find("start"), [new_code_cell("x", outputs=[provenance])], draft)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("error", [PermissionError(13, "in use"), OSError(28, "full"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", range(7))  # the page's write, three moves out and three moves in
def test_a_save_that_fails_at_any_step_leaves_the_old_run_whole(tmp_path, monkeypatch, error, step):
    save(tmp_path, "old")
    old, replace, calls = contents(tmp_path), Path.replace, []

    def failing(source, target):
        calls.append(contents(tmp_path))
        if len(calls) == step + 1:
            raise error
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(type(error)):
        save(tmp_path, "new")
    assert contents(tmp_path) == old
    assert not any({b"old", b"new"} <= set(moment.values()) for moment in calls), "a kill would mix two runs"


def test_an_old_file_that_the_run_reads_stays_and_the_others_leave(tmp_path):
    save(tmp_path, "old")
    save(tmp_path, "new", names=["c.csv"], reads=[tmp_path / "start_b.json"])
    assert set(contents(tmp_path)) == {"start.html", "start_b.json", "start_c.csv"}
    assert [path.name for path in written_files(tmp_path, "start")] == ["start.html", "start_c.csv"]
    assert {path.name for path in tmp_path.glob("previous/*/*")} == {"start.html", "start_a.csv"}
