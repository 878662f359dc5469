"""Split a GEO file into its records, and refuse one that is not whole."""

import io
import re
from dataclasses import dataclass, field
from pathlib import Path

from rankwise.checks import listing
from rankwise.tables.source import blocks, encoding_of

MAX_BYTES = 2 * 2**30
TABLE_BEGIN = re.compile(rb"\n((?i:!\w+_table_))((?i:begin)).*\n")
NOT_ASCII = re.compile(rb"[\x80-\xff]+")
CUT = "the file is cut short: {}. Delete it, and download it again"


@dataclass
class Record:
    """A series, data set, subset, platform or sample. Keys are lower case, without the kind before them."""

    kind: str
    name: str
    fields: list[tuple[str, str]] = field(default_factory=list)
    table: memoryview | None = None

    def all(self, key: str) -> list[str]:
        return [value for known, value in self.fields if known == key]

    def first(self, key: str) -> str:
        return next(iter(self.all(key)), "")


def read_records(path: Path) -> list[Record]:
    """The records of a series matrix or of a SOFT file. A series matrix gives its table to the series."""
    data = _unpack(path)
    if data[:8].lower() == b"!series_":
        return _matrix_records(data)
    if data[:1] == b"^":
        return _soft_records(data)
    found = "a web page" if data[:1] == b"<" else "something else" if data else "nothing"
    raise ValueError(f"expected a series matrix (!Series_...) or a SOFT file (^...), but found {found}")


def of_kind(records: list[Record], kind: str) -> list[Record]:
    return [record for record in records if record.kind == kind]


def platforms(records: list[Record]) -> list[str]:
    """The platforms on which the file's samples were measured."""
    named = [sample.first("platform_id") for sample in of_kind(records, "sample")]
    named += [dataset.first("platform") for dataset in of_kind(records, "dataset")]
    return list(dict.fromkeys(filter(None, named)))


def text(data: bytes | memoryview) -> str:
    """GEO's text is UTF-8, but each submitter's stray bytes are in an encoding of their own."""
    mended = NOT_ASCII.sub(lambda run: run[0].decode(encoding_of(run[0]), "replace").encode(), data)
    return mended.decode()


def unquote(value: str) -> str:
    """GEO puts quotes round a field and escapes none inside it, so CSV's rules would misread it."""
    value = value.strip()
    return value[1:-1].strip() if len(value) > 1 and value[0] == value[-1] == '"' else value


def _unpack(path: Path) -> bytes:
    unpacked = io.BytesIO()
    for block in blocks(path):
        if max(unpacked.tell() + len(block), path.stat().st_size) > MAX_BYTES:
            raise ValueError(
                f"the file holds more than the limit of {MAX_BYTES / 2**30:g} GB of text; "
                "read one platform's series matrix, or a sub-series, instead"
            )
        unpacked.write(block)
    data = unpacked.getvalue().removeprefix(b"\xef\xbb\xbf").lstrip()
    line_end = b"\r\n" if b"\n" in data else b"\r"
    return data.replace(line_end, b"\n") if b"\r" in data else data


def _table(data: bytes, begin: re.Match[bytes]) -> tuple[memoryview, int]:
    """The table that follows a marker, and where it ends."""
    marker = begin[1] + (b"END" if begin[2].isupper() else b"end")
    # A series matrix has one table, at its end; searching backwards spares a pass over it.
    search = data.rfind if b"matrix" in marker else data.find
    end = search(b"\n" + marker, begin.end() - 1)
    if end < 0:
        raise ValueError(CUT.format(f"its table has no closing line {text(marker)}"))
    return memoryview(data)[begin.end() : end + 1], end + 1 + len(marker)


def _matrix_records(data: bytes) -> list[Record]:
    begin = TABLE_BEGIN.search(data)
    if not begin:
        raise ValueError(CUT.format("it ends before its table"))
    series = Record("series", "", table=_table(data, begin)[0])
    rows = []
    # A field may run over several lines, so only a key starts a row.
    for line in re.split(r"\n(?=!(?:Series|Sample)_)", text(data[: begin.start()]), flags=re.IGNORECASE):
        key, _, rest = line.rstrip("\n").partition("\t")
        kind, _, key = key[1:].lower().partition("_")
        if kind == "series":
            series.fields.append((key, unquote(rest)))
        else:
            rows.append((key, rest))
    series.name = series.first("geo_accession")
    heading = data[begin.end() : data.find(b"\n", begin.end())]
    names = next((rest for key, rest in rows if key == "geo_accession"), text(heading).partition("\t")[2])
    samples = [Record("sample", unquote(name)) for name in names.strip().split("\t")]
    for key, rest in rows:
        values = rest.split("\t")
        if len(values) != len(samples):  # a tab inside a field
            values = re.split(r'(?<=")\t(?=")', rest.rstrip("\t"))
        if len(values) != len(samples):
            raise ValueError(f"the line !Sample_{key} has {len(values)} fields for {len(samples)} samples")
        for sample, value in zip(samples, values, strict=True):
            sample.fields.append((key, unquote(value)))
    return [series, *samples]


def _soft_records(data: bytes) -> list[Record]:
    records: dict[tuple[str, str], Record] = {}
    position = 0
    while begin := TABLE_BEGIN.search(data, position):
        record = _add_lines(records, text(data[position : begin.start()]))
        record.table, position = _table(data, begin)
    start = -1 if position else data.find(b"\nID_REF\t")
    if start > 0:
        _add_unmarked_table(_add_lines(records, text(data[:start])), data[start + 1 :])
    else:
        _add_lines(records, text(data[position:]))
    _check_whole(list(records.values()))
    return list(records.values())


def _add_lines(records: dict[tuple[str, str], Record], lines: str) -> Record:
    """Add header lines to their records, and return the record that is open at the end."""
    record = next(reversed(records.values()), Record("", ""))
    for line in re.split(r"\n(?=[\^!#])", lines):
        key, _, value = (part.strip() for part in line[1:].partition("="))
        if line.startswith("^"):  # a data set is opened a second time, for its table
            record = records.setdefault((key.lower(), value), Record(key.lower(), value))
        elif line.startswith("!"):
            record.fields.append((key.lower().partition("_")[2], value))
        elif line.startswith("#"):
            record.fields.append((f"#{key}", value))
    return record


def _add_unmarked_table(record: Record, table: bytes) -> None:
    """The old layout has no closing marker: only the declared count and the last line show a cut."""
    declared = record.first("maximum_probes") or record.first("feature_count")
    rows = table.rstrip().count(b"\n")
    if not table.endswith(b"\n") or (declared.isdecimal() and rows < int(declared)):
        raise ValueError(CUT.format(f"its table stops at row {rows:,} of {declared or 'an unknown number'}"))
    record.table = memoryview(table)


def _check_whole(records: list[Record]) -> None:
    samples = of_kind(records, "sample")
    promised = [name for series in of_kind(records, "series") for name in series.all("sample_id")]
    absent = sorted(set(promised) - {sample.name for sample in samples})
    if absent:
        raise ValueError(CUT.format(f"it lacks the samples {listing(absent)}"))
    last = (samples or of_kind(records, "dataset") or records)[-1]
    if last.table is None and last.first("data_row_count") != "0":
        raise ValueError(CUT.format(f"it ends before the table of {last.name or 'its last record'}"))
