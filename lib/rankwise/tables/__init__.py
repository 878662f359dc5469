"""A user's file to a table of text and numbers. The first rows of the file give its layout."""

from rankwise.tables.cells import GAPS as GAPS
from rankwise.tables.cells import csv_text as csv_text
from rankwise.tables.cells import parse_cells as parse_cells
from rankwise.tables.joining import join as join
from rankwise.tables.joining import read_about as read_about
from rankwise.tables.names import called as called
from rankwise.tables.names import match_names as match_names
from rankwise.tables.names import unify_case as unify_case
from rankwise.tables.reading import read as read
from rankwise.tables.reading import read_head as read_head
from rankwise.tables.table import Table as Table
from rankwise.tables.workbook import split_worksheet as split_worksheet
from rankwise.tables.workbook import worksheets as worksheets
