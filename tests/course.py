"""Running a lesson's cells in this process, so that a test can hold its claims to its numbers."""

import os
from contextlib import chdir, redirect_stdout
from io import StringIO
from tempfile import TemporaryDirectory
from unittest import mock

import nbformat
from IPython.core.inputtransformer2 import TransformerManager

from rankwise import drawing
from rankwise.reports.notebooks import course, tags


def run_lesson(name, real=False, twice=False, **settings):
    """The lesson's variables once it has run, with all that it printed or showed under "shown".

    Figures are made but not rendered. Unless `real`, no downloads are at hand. With `twice`, every
    cell is run again straight after its first run.
    """
    notebook = course()[name]
    assert settings.keys() <= notebook.parameters.keys()
    variables = {"__name__": "__main__", "display": print}
    with TemporaryDirectory() as folder, chdir(folder), redirect_stdout(StringIO()) as shown:
        hidden = {} if real else {"RANKWISE_DATA": folder}
        with mock.patch.dict(os.environ, hidden), mock.patch.object(drawing, "as_address", return_value=""):
            for number, cell in enumerate(nbformat.read(notebook.path, 4).cells):
                if cell.cell_type == "code" and not tags(cell) & {"raises-exception"}:
                    source = TransformerManager().transform_cell(cell.source)
                    for _ in range(1 + twice):
                        exec(compile(source, f"{name}, cell {number}", "exec"), variables)
                    variables |= settings if "parameters" in tags(cell) else {}
    return variables | {"shown": shown.getvalue()}
