"""What the heading of a column, or the name of a row, says about its content."""

import re
from collections.abc import Callable, Iterable
from functools import cache

_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")  # as in PatientID
_CODE = re.compile(r"\d(?:(?<=[A-Za-z]\d)(?<!log2)|\d\d)")


def wording(pattern: str) -> Callable[[str], bool]:
    """A test of a whole heading, in any letter case. A space in the pattern is any break of words."""
    spelt_out = f" ?(?:{pattern}) ?".replace(" ", r"(?:[\W_]+)")
    compiled = cache(lambda: re.compile(spelt_out))  # when first needed, as commands must start quickly
    return lambda heading: len(heading) < 50 and bool(compiled().fullmatch(_HUMP.sub(" ", heading).lower()))


def may_be_words(names: Iterable[str]) -> list[int]:
    """The positions of the names that are not plainly codes, such as TP53. Only they need testing."""
    return [at for at, code in enumerate(map(_CODE.search, names)) if not code]


NAMES = ("name", "sample", "chemical", "substance", "compound")  # best first
_SAMPLE = "|".join([*NAMES, "specimen"])
_PERSON = "person|patient|individual|subject|donor|participant"
_GENE = "gene|probe|probe ?set|feature|transcript"
_THING = f"{_SAMPLE}|{_PERSON}|{_GENE}|drug|animal|mouse"
_ID = "ids?|identifier|cas|casr?n|cid|chid|sid|dtxsid|fips|barcode|accession|pmid|entrez"
_NUMBER = "(id|identifier|no|nr|rn|number|code|barcode)"
_IDENTIFIER = f"(.+ )?({_ID})|id ref|({_THING}|{_ID}|cas registry|ec|lot|batch|plate|row|zip) ?{_NUMBER}"

names_people = wording(f"{_PERSON}|(.+ )?({_PERSON}|animal|mouse|case) ?{_NUMBER}")
names_samples = wording(f"(.+ )?({_SAMPLE})s? ?(name|{_NUMBER})?")
names_genes = wording(f"({_GENE})s? ?(name|id)?|.*symbol|id ref")
is_identifier = wording(_IDENTIFIER)
is_naming = wording(f"({_THING})s? ?(name)?|.+ name|.*symbol|{_IDENTIFIER}")
is_numbering = wording(r"|(unnamed|column) \d+( \d+)?|x( \d+)?|1|v1|row|index|level 0|(s )?no|nr|sort|order")
is_bookkeeping = wording(r"row|index|unnamed \d+|nr|rank|source|year|date|batch|plate|lot|replicate")
is_summary = wording(
    r"((grand|sub|column|row|overall|geometric) ?)?(total|sum|mean|average|avg|median)s?( n \d+| sd| all)?"
    r"|st(d|andard)? ?(dev|deviation|err|error)|variance|minimum|maximum|tox ?pi score"
)
is_weight = wording("weights?")  # of the slices, in a row of their table
may_be_summary = wording("min|max|sd|std|se|sem|cv|var|n|count|range|(25|50|75)%")  # MAX is also a gene
hints_at_summary = re.compile(  # one quick test for a million rows
    r"total|sum|mean|aver|avg|median|dev|err|var|m(in|ax)(imum)?$"
    r"|^(sd|std|sem?|cv|n|count|range|weights?|\d\d%)$",
    re.I,
).search
describes_genes = wording(
    "((gene|transcript|tx|chrom|effective) ?)?(start|end|stop|length)( position)?|chr|chrom|chromosome"
    "|strand|width|gc content|description|[ge]weight"
    "|base ?mean|ave ?expr|log2? ?(fc|fold ?change)|p ?value|p ?adj|adj p val|fdr|lfc ?se|log ?cpm|stat"
    "|detection p ?val(ue)?"
)
describes_samples = wording(
    r"class|label|group|batch|cohort|condition|status|outcome|sex|gender|age( \D+)?|bmi|rin( score)?"
    "|(os|pfs|survival|follow ?up) (time|days|months|years|status|event)"
    "|(tumou?r )?(grade|stage|purity|size)|lib(rary)? ?size|size ?factor|(total|mapped) (reads|counts)"
)
