"""The body of a large table, parsed by pandas in blocks so that every core is used."""

import io
import os
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import pandas as pd

from rankwise.runs import progress

BLOCK_BYTES = 2**23
BYTES_PER_COLUMN = 2000  # gives each block of a wide table a few hundred rows


def parse_body(
    content: bytes,
    start: int,
    separator: str,
    width: int,
    as_text: Collection[int],
    n_blank: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """The rows from the byte `start` onwards. A row with more than `width` cells is a ParserError.

    A column holds numbers if all its cells are plain numbers or gaps, unless its place is in `as_text`.
    The first `n_blank` rows of the result are left empty for the caller to fill.
    The `options` go to `pandas.read_csv`.
    """
    edges = [start]
    while edges[-1] < len(content):
        end = content.find(b"\n", edges[-1] + max(BLOCK_BYTES, BYTES_PER_COLUMN * width)) + 1
        edges.append(end or len(content))
    # pandas would take the surplus of a long first row for an index, so each block starts with a dummy row.
    dummy = f"{separator.join('0' * width)}\n".encode()

    def parse(ends: tuple[int, int]) -> pd.DataFrame:
        block = pd.read_csv(
            io.BytesIO(dummy + b"\n" * n_blank * (ends[0] == start) + memoryview(content)[slice(*ends)]),
            sep=separator,
            header=None,
            converters=dict.fromkeys(as_text, " ".__add__),  # the space keeps the name NA from being a gap
            na_values=["", "NA", "NaN", "nan", "null"],
            keep_default_na=False,
            skip_blank_lines=False,
            low_memory=False,
            **options,
        )
        return block.copy().iloc[1:]  # the copy joins the columns into one array, which later steps need

    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        parts = progress(pool.map(parse, pairwise(edges)), "Reading the table", len(edges) - 1)
        return pd.concat(list(parts) or [parse((start, start))], ignore_index=True)
