"""A user's file to a DataFrame. The head of the file gives the layout, and pandas parses the body."""

from rankwise.tables.cells import GAPS, is_number, unify_case
from rankwise.tables.joining import join, match_names, read_about
from rankwise.tables.matrix import Matrix, read_matrix
from rankwise.tables.reading import read, read_head
from rankwise.tables.table import Table
from rankwise.tables.workbook import split_worksheet, worksheets
from rankwise.tables.writing import csv_text

__all__ = [
    "GAPS",
    "Matrix",
    "Table",
    "csv_text",
    "is_number",
    "join",
    "match_names",
    "read",
    "read_about",
    "read_head",
    "read_matrix",
    "split_worksheet",
    "unify_case",
    "worksheets",
]
