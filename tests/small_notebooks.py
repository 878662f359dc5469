"""Notebooks of a few cells, for the tests of what surrounds every notebook."""

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
IMPORTS = "import pandas as pd\nfrom rankwise import drawing\nfrom rankwise.reports.page import Page"


def tagged(tag, source):
    return new_code_cell(source, metadata={"tags": [tag]})


def write(path, *cells):
    """Text is a code cell, unless it starts with a heading or with `![`."""
    made = []
    for cell in cells:
        if isinstance(cell, str):
            cell = new_markdown_cell(cell) if cell.startswith(("# ", "## ", "![")) else new_code_cell(cell)
        made.append(cell)
    path.parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=made, metadata={"kernelspec": KERNEL}), path)
