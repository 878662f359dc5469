"""Split a GEO file into its fields and its tables, and refuse a file that is not whole."""

import re
from collections import defaultdict
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from rankwise.checks import listing
from rankwise.tables.source import as_utf8, unpack

MAX_BYTES = 2 * 10**9
# The line must start with "!". Testing that after the "!" lets the search skip quickly through a table.
TABLE_EDGE = re.compile(rb"(?i)!(?<![^\n]!)\w+_table_(?:begin|end).*\n?")
CUT = "the file is cut short: {}. Delete it, and download it again"


class GeoFile(NamedTuple):
    """The records of a file: its series or data set, and its platforms, subsets and samples.

    `fields` gives for each key, such as "!sample_title", the name of each record that has it, with the value.
    The key "^sample" lists the samples, and so on. `tables` gives the table of each record that has one.
    """

    fields: defaultdict[str, list[tuple[str, str]]]
    tables: dict[str, bytes]

    def values(self, *keys: str) -> list[str]:
        return [value for key in keys for _, value in self.fields[key]]

    def platforms(self) -> list[str]:
        """The platforms on which the samples were measured."""
        return list(dict.fromkeys(self.values("!sample_platform_id", "!dataset_platform")))


def read_file(path: Path) -> GeoFile:
    """Read a series matrix or a SOFT file."""
    data = unpack(path, MAX_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip()
    if b"\r" in data:  # alone in a file with other line ends, it is part of a field
        data = data.replace(b"\r\n" if b"\n" in data else b"\r", b"\n")
    file = GeoFile(defaultdict(list), {})
    parts = TABLE_EDGE.split(data)  # lines of fields and tables, in turn
    if len(parts) % 2 == 0:
        raise ValueError(CUT.format("its table has no closing line"))
    if data[:8].lower() == b"!series_":
        _add_matrix(file, *parts[:2])
    elif data[:1] == b"^":
        _add_soft(file, parts)
    else:
        raise ValueError("this is not a series matrix (!Series_...) or a SOFT file (^...). Is it a web page?")
    return file


def recoded(data: bytes) -> bytes:
    """GEO's text is UTF-8, but some submitters' words are not, so each run of such bytes is recoded alone."""
    return data if data.isascii() else re.sub(rb"[\x80-\xff]+", lambda run: as_utf8(run[0]), data)


def heading(table: bytes) -> list[str]:
    """The names of a table's columns."""
    return [name.strip(' "') for name in recoded(table[: table.find(b"\n")]).decode().rstrip().split("\t")]


def _add_matrix(file: GeoFile, lines: bytes, table: bytes | None = None) -> None:
    """Each line about the samples has a value for every sample. The one table belongs to the series."""
    if table is None:
        raise ValueError(CUT.format("it ends before its table"))
    rows = []
    # A field may run over several lines, so only a key starts a row. GEO escapes no quote inside a field.
    for line in re.split(r"(?i)\n(?=!Series_|!Sample_)", recoded(lines).decode()):
        key, _, rest = line.rstrip("\n").partition("\t")
        if key.lower().startswith("!series"):
            file.fields[key.lower()].append(("", _unquote(rest)))
        else:
            rows.append((key.lower(), rest))
    accession = "".join(file.values("!series_geo_accession"))
    listed = dict(rows).get("!sample_geo_accession", "").strip()
    samples = re.findall(r'[^"\t]+', listed) or heading(table)[1:]
    file.tables[accession] = table
    file.fields["^series"] = [(accession, accession)]
    file.fields["^sample"] = [(sample, sample) for sample in samples]
    for key, rest in rows:
        values = rest.split("\t")
        if len(values) != len(samples):  # a tab inside a field
            values = re.split(r'(?<=")\t(?=")', rest.rstrip("\t"))
        if len(values) != len(samples):
            raise ValueError(f"the line {key} has {len(values)} fields for {len(samples)} samples")
        file.fields[key] += zip(samples, map(_unquote, values), strict=True)


def _unquote(value: str) -> str:
    return re.sub(r'(?s)^"(.*)"$', r"\1", value.strip()).strip()


def _add_soft(file: GeoFile, parts: list[bytes]) -> None:
    """A line that starts with ^ opens a record. The lines and the table that follow belong to it."""
    is_old = len(parts) == 1  # the old layout of a data set does not mark its table
    if is_old:
        parts = re.split(rb"\n(?=ID_REF\t)", parts[0], maxsplit=1)
    name = ""
    for lines, table in zip_longest(parts[::2], parts[1::2]):
        for line in re.split(r"\n(?=[\^!#])", recoded(lines).decode()):
            key, _, value = map(str.strip, line.partition("="))
            name = value if key.startswith("^") else name
            file.fields[key.lower()].append((name, value))
        if table:
            file.tables[name] = table
    samples = file.values("^sample")
    if absent := listing(sorted(set(file.values("!series_sample_id")).difference(samples))):
        raise ValueError(CUT.format(f"it lacks the samples {absent}"))
    last = (file.values("^dataset", "^sample") or [name])[-1]
    if last not in file.tables and (last, "0") not in file.fields["!sample_data_row_count"]:
        raise ValueError(CUT.format(f"it ends before the table of {last!r}"))
    declared = filter(str.isdecimal, file.values("!dataset_maximum_probes", "!dataset_feature_count"))
    if is_old and (not parts[-1].endswith(b"\n") or parts[-1].count(b"\n") <= int(next(declared, 0))):
        raise ValueError(CUT.format("its table stops early"))
