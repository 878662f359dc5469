import shlex
from pathlib import Path
from types import SimpleNamespace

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
folds: Annotated[int, Field(ge=2)] = 10
unit: Literal["", "ct"] = ""
levels: Literal[2, 3] = 2
place: Path = Path("a")
""")


def test_declarations():
    declared = {name: (field.default, field.description) for name, field in KNOWN.model_fields.items()}
    assert declared["label"] == ("é#", "a name")
    assert declared["shares"] == ([0.5], "two or more")


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("seed", "12", 12),
        ("alpha", "1e-3", 0.001),
        ("unit", "Ct", "ct"),
        ("levels", "3", 3),
        ("place", "b", "b"),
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
        ("seed", "1.5", "`seed` cannot be '1.5'. It must be a valid integer"),
        ("folds", "1", "`folds` cannot be '1'. It must be greater than or equal to 2"),
        ("unit", "cq", "'' or 'ct'"),
        ("alpha", "nan", "finite number"),
        ("fast", "maybe", "boolean"),
        ("label", 7, "007 stays 007"),
        ("names", "[a, [b]", "cannot be read"),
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


@pytest.mark.parametrize(
    ("value", "quoted"),
    [("R&D", '"R&D"'), ("a|b", '"a|b"'), ("a>b", '"a>b"'), ("it's $5", "'it''s $5'"), ("a.csv", "a.csv")],
)
def test_a_command_for_windows_quotes_what_its_shells_would_read(monkeypatch, value, quoted):
    monkeypatch.setattr(parameters, "os", SimpleNamespace(name="nt"))
    assert parameters.command("demo", {"label": value}) == f"rankwise report demo -p label {quoted}"


MEANING = Path(__file__).parents[1] / "meaning"


@pytest.mark.parametrize(
    ("file", "message"),
    [("future.yaml", "version 9"), ("dup.yaml", "'lower_is_worse' is given again in line 3")],
)
def test_a_later_version_and_a_repeated_key_are_refused_by_name(file, message):
    with pytest.raises(ValueError, match=message):
        parameters.from_file(MEANING / file)


def test_yaml_keeps_text_and_takes_lists_and_null(tmp_path):
    text = "seed: null\nalpha:\nlabel: 'null'\nnames: [NO, 007]\nbounds: {a: [~, 0.3]}\nknown:\n  no: low"
    (path := tmp_path / "settings.yaml").write_text(text, encoding="utf-8")
    expected = {
        "label": "null",
        "names": ["NO", "007"],
        "bounds": {"a": [None, "0.3"]},
        "known": {"no": "low"},
    }
    assert parameters.from_file(path) == expected
