"""What the heading of a column, or the name of a row, says about its content."""

import re

NAMES = ("name", "sample", "chemical", "substance", "compound")  # best first
PEOPLE = ("person", "patient", "individual", "subject", "donor", "participant")
_THINGS = "|".join([*NAMES, *PEOPLE, "specimen|drug|animal|mouse|gene|probe|probeset|feature|transcript"])
_IDS = "ids?|identifier|cas|casrn|casn|cid|sid|dtxsid|fips|barcode|accession|pmid|zip|entrez|entrezid|geneid"

# Each is matched against the whole of `words(heading)`.
PERSON = re.compile(rf"({'|'.join(PEOPLE)}) ?(id|identifier|no|nr|number|code)?")
SAMPLE = re.compile(rf"(.+ )?({'|'.join(NAMES)}|specimen)s? ?(name|id|identifier|no|nr|number|code)?")
IDENTIFIER = re.compile(
    rf"(.+ )?({_IDS})|id ref|({_THINGS}|{_IDS}|cas registry|ec|lot|batch|plate|row) ?(id|no|nr|rn|number|code)"
)
NAMING = re.compile(rf"|({_THINGS})s?|.*symbol|{SAMPLE.pattern}|{IDENTIFIER.pattern}")
ROW_NUMBER = re.compile(r"|(unnamed|column) \d+( \d+)?|x( \d+)?|1|v1|row|index|level 0|no|nr|s no|sort|order")
BOOKKEEPING = re.compile(r"row|index|unnamed \d+|source|year|date|batch|plate|lot|replicate")
SUMMARY = re.compile(
    r"((grand|sub|column|row|overall|geometric) ?)?(totals?|sums?|means?|averages?|avg|medians?)( n \d+| sd)?"
    r"|st(d|andard)? ?(dev|deviation|err|error)|variance|minimum|maximum"
)
MAYBE_SUMMARY = re.compile(r"min|max|sd|std|se|sem|cv|var|n|count|range|(25|50|75)")  # MAX is also a gene
# A quick first test, for tables of a million rows.
STARTS_SUMMARY = re.compile(r"(?!.*\d{3})\W*([acgmnorstv]|\d\d%)", re.IGNORECASE)


def words(heading: str) -> str:
    """`PubChem_CID` as `pubchem cid`."""
    return " ".join(re.findall(r"[^\W_]+", heading.lower()))


def says(kind: re.Pattern[str], heading: str) -> bool:
    return bool(kind.fullmatch(words(heading)))
