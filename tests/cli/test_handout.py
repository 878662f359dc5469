import nbformat
import pytest
from click.testing import CliRunner

from rankwise.cli import lab
from rankwise.cli.main import main
from rankwise.reports.notebooks import Notebook, course
from small_notebooks import write


def test_a_handout_keeps_the_exercises_and_has_no_solutions(tmp_path):
    assert CliRunner().invoke(main, ["handout", str(tmp_path)]).exit_code == 0
    assert not list(lab.copy_course(tmp_path))  # the lab does not put the solutions beside them
    for lesson in course().values():
        copy = tmp_path / lesson.path.name
        whole, text = lesson.path.read_text(encoding="utf-8"), copy.read_text(encoding="utf-8")
        assert whole.count("### BEGIN SOLUTION") >= lesson.exercises
        assert ("SOLUTION" in text, Notebook(copy).exercises) == (False, 0)
        assert text.count('"exercise"') == whole.count('"exercise"')
        nbformat.validate(nbformat.read(copy, 4))


def test_a_solution_inside_a_function_leaves_a_stub(tmp_path, monkeypatch):
    write(tmp_path / "a.ipynb", "def f():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION\nf")
    monkeypatch.setattr(lab, "shipped", lambda name: tmp_path)
    lab.write_handout(tmp_path / "out")
    assert (
        nbformat.read(tmp_path / "out/a.ipynb", 4).cells[0].source
        == "def f():\n    raise NotImplementedError\nf"
    )


def test_a_handout_replaces_no_notebook(tmp_path):
    (edited := tmp_path / "04_uvcb.ipynb").write_bytes(b"mine")
    with pytest.raises(FileExistsError, match="04_uvcb"):
        lab.write_handout(tmp_path)
    assert (list(tmp_path.iterdir()), edited.read_bytes()) == ([edited], b"mine")
