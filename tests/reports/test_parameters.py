import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankwise.reports import parameters

KNOWN = parameters.declared("""# Settings
seed: int = 0  # any whole number
alpha: float = 0.5
fast: bool = True
label: str = "é#"  # a name
names: list[str] = []
shares: list[float] = [
    0.5,
]  # two or more
known: dict[str, str] = {}
""")


def test_declarations():
    assert KNOWN["label"] == parameters.Parameter("str", "é#", "a name")
    assert KNOWN["shares"] == parameters.Parameter("list[float]", [0.5], "two or more")


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("seed", "12", 12),
        ("alpha", "1e-3", 0.001),
        ("fast", "false", False),
        ("label", "007", "007"),
        ("label", "__import__('os')", "__import__('os')"),
        ("names", "007, NA,no", ["007", "NA", "no"]),
        ("names", '[007, "a, b"]', ["007", "a, b"]),
        ("names", "", []),
        ("shares", "0.2,0.8", [0.2, 0.8]),
        ("shares", "(0.2, 0.8)", [0.2, 0.8]),
        ("shares", 1, [1.0]),
        ("known", "007=high, b = 2", {"007": "high", "b": "2"}),
        ("known", "{007: high}", {"007": "high"}),
    ],
)
def test_values_keep_their_meaning(name, typed, value):
    assert repr(parameters.checked({name: typed}, KNOWN)) == repr({name: value})


@pytest.mark.parametrize(
    ("name", "typed", "message"),
    [
        ("sead", "1", "Did you mean 'seed'"),
        ("seed", "1.5", "whole number"),
        ("seed", True, "whole number"),
        ("alpha", "nan", "a number"),
        ("fast", "maybe", "true or false"),
        ("label", 7, "007 stays 007"),
        ("names", "[a, [b]", "cannot read"),
        ("known", "a=1,a=2", "each name once"),
    ],
)
def test_values_that_would_lose_it_are_refused(name, typed, message):
    with pytest.raises(ValueError, match=message):
        parameters.checked({name: typed}, KNOWN)


words = st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]))


@given(st.integers(), st.booleans(), words, st.lists(words), st.dictionaries(words, words))
def test_a_widgets_command_gives_its_values_back(seed, fast, label, names, known):
    values = {"seed": seed, "fast": fast, "label": label, "names": names, "known": known}
    typed = shlex.split(parameters.command("demo", values))[3:]
    assert parameters.checked(dict(zip(typed[1::3], typed[2::3], strict=True)), KNOWN) == values
