"""Split a GEO file into its records, and refuse a file that is not whole."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from rankwise.checks import listing
from rankwise.tables.source import as_utf8, unpack

MAX_BYTES = 2 * 10**9
TABLE_BEGIN = re.compile(rb"\n((?i:!\w+_table_))((?i:begin)).*\n")
CUT = "the file is cut short: {}. Delete it, and download it again"


@dataclass
class Record:
    """A series, data set, subset, platform or sample. Its keys are in lower case, without the kind."""

    kind: str
    name: str
    fields: list[tuple[str, str]] = field(default_factory=list)
    table: bytes = b""

    def all(self, key: str) -> list[str]:
        return [value for known, value in self.fields if known == key]

    def first(self, key: str) -> str:
        return next(iter(self.all(key)), "")


def read_records(path: Path) -> list[Record]:
    """The records of a series matrix or of a SOFT file. A series matrix gives its table to the series."""
    data = unpack(path, MAX_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip()
    if b"\r" in data:  # alone in a file with other line ends, it is part of a field
        data = data.replace(b"\r\n" if b"\n" in data else b"\r", b"\n")
    if data[:8].lower() == b"!series_":
        return _matrix_records(data)
    if data[:1] == b"^":
        return _soft_records(data)
    found = "a web page" if data[:1] == b"<" else "something else"
    raise ValueError(f"expected a series matrix (!Series_...) or a SOFT file (^...), but found {found}")


def of_kind(records: list[Record], kind: str) -> list[Record]:
    return [record for record in records if record.kind == kind]


def platforms(records: list[Record]) -> list[str]:
    """The platforms on which the samples of a file were measured."""
    keys = {"sample": "platform_id", "dataset": "platform"}
    return list(dict.fromkeys(name for record in records for name in record.all(keys.get(record.kind, "#"))))


def text(data: bytes) -> str:
    """GEO's text is UTF-8, but some submitters' words are not, so each run of such bytes is decoded alone."""
    return re.sub(rb"[\x80-\xff]+", lambda run: as_utf8(run[0]), data).decode()


def _table(data: bytes, begin: re.Match[bytes]) -> tuple[bytes, int]:
    """The table that follows a marker, and where it ends."""
    marker = b"\n" + begin[1] + (b"END" if begin[2].isupper() else b"end")
    # A series matrix has one table, at its end, so searching backwards spares a pass over it.
    end = (data.rfind if b"matrix" in marker else data.find)(marker, begin.end() - 1)
    if end < 0:
        raise ValueError(CUT.format("its table has no closing line"))
    return data[begin.end() : end + 1], end + len(marker)


def _matrix_records(data: bytes) -> list[Record]:
    begin = TABLE_BEGIN.search(data)
    if not begin:
        raise ValueError(CUT.format("it ends before its table"))
    series, rows = Record("series", "", table=_table(data, begin)[0]), []
    # A field may run over several lines, so only a key starts a row. GEO escapes no quote inside a field.
    for line in re.split(r"(?i)\n(?=!(?:Series|Sample)_)", text(data[: begin.start()])):
        key, _, rest = line.rstrip("\n").partition("\t")
        kind, _, key = key[1:].lower().partition("_")
        if kind == "series":
            series.fields.append((key, _unquote(rest)))
        else:
            rows.append((key, rest))
    series.name = series.first("geo_accession")
    names = dict(rows).get("geo_accession") or text(series.table.partition(b"\n")[0]).partition("\t")[2]
    samples = [Record("sample", _unquote(name)) for name in names.strip().split("\t")]
    for key, rest in rows:
        values = rest.split("\t")
        if len(values) != len(samples):  # a tab inside a field
            values = re.split(r'(?<=")\t(?=")', rest.rstrip("\t"))
        if len(values) != len(samples):
            raise ValueError(f"the line !Sample_{key} has {len(values)} fields for {len(samples)} samples")
        for sample, value in zip(samples, values, strict=True):
            sample.fields.append((key, _unquote(value)))
    return [series, *samples]


def _unquote(value: str) -> str:
    return re.sub(r'(?s)^"(.*)"$', r"\1", value.strip()).strip()


def _soft_records(data: bytes) -> list[Record]:
    by_line: dict[str, Record] = {}
    position = 0
    while begin := TABLE_BEGIN.search(data, position):
        record = _add_lines(by_line, data[position : begin.start()])
        record.table, position = _table(data, begin)
    lines, unmarked, rows = data[position:].partition(b"\nID_REF\t")
    record, records = _add_lines(by_line, lines), list(by_line.values())
    if unmarked and not position:  # the old layout, in which only the count and the last line show a cut
        declared = record.first("maximum_probes") or record.first("feature_count")
        if not rows.endswith(b"\n") or (declared.isdecimal() and rows.count(b"\n") <= int(declared)):
            raise ValueError(CUT.format("its table stops early"))
        record.table = unmarked[1:] + rows
    samples = of_kind(records, "sample")
    promised = {name for series in of_kind(records, "series") for name in series.all("sample_id")}
    if absent := listing(sorted(promised - {sample.name for sample in samples})):
        raise ValueError(CUT.format(f"it lacks the samples {absent}"))
    last = (samples or of_kind(records, "dataset") or records)[-1]
    if not last.table and last.first("data_row_count") != "0":
        raise ValueError(CUT.format(f"it ends before the table of {last.name!r}"))
    return records


def _add_lines(records: dict[str, Record], lines: bytes) -> Record:
    """Add header lines to their records, and return the record that is open at the end."""
    record = next(reversed(records.values()), Record("", ""))
    for line in re.split(r"\n(?=[\^!#])", text(lines)):
        key, _, value = map(str.strip, line.partition("="))
        if key.startswith("^"):  # a data set is opened a second time, for its table
            record = records.setdefault(f"{key} {value}".lower(), Record(key[1:].lower(), value))
        elif key.startswith("!"):
            record.fields.append((key.lower().partition("_")[2], value))
        elif key.startswith("#GSM"):  # the title of a data set's sample
            record.fields.append((key, value))
    return record
