"""A user's file to a DataFrame. The head of the file gives the layout, and pandas parses the body."""

from rankwise.tables.cells import GAPS as GAPS
from rankwise.tables.cells import unify_case as unify_case
from rankwise.tables.joining import join as join
from rankwise.tables.joining import match_names as match_names
from rankwise.tables.joining import read_about as read_about
from rankwise.tables.matrix import read_matrix as read_matrix
from rankwise.tables.reading import read as read
from rankwise.tables.reading import read_head as read_head
from rankwise.tables.table import Table as Table
from rankwise.tables.workbook import split_worksheet as split_worksheet
from rankwise.tables.workbook import worksheets as worksheets
from rankwise.tables.writing import csv_text as csv_text
