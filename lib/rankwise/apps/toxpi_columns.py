"""The ToxPi form's table of columns: how the settings look in it, and what an edit does to them."""

from typing import Any

from rankwise.checks import casefold

DIRECTIONS = ("higher_is_worse", "lower_is_worse")


class Columns:
    """`found` holds the role that each column of the table had when it was last read."""

    def __init__(self, settings: dict[str, Any], found: dict[str, str]) -> None:
        spelling = {casefold(name): name for name in [*settings["slices"], *found]}

        def spell(name: str) -> str:
            return spelling.get(casefold(name), name)

        self.found = found
        self.name, self.level = spell(settings["name_column"]), spell(settings["reference_column"])
        self.transforms = {spell(name): value for name, value in settings["transforms"].items()}
        self.directions = {spell(name): way for way in DIRECTIONS for name in settings[way]}
        slices = {spell(name): [name] for name in settings["columns"]} | settings["slices"]
        usual = {
            name: [name] for name in found if found[name] == "slice" and name not in settings["left_out"]
        }
        # The slices that each column feeds. A column that the table has lost stays until it is left out.
        self.feeds: dict[str, list[str]] = {column: [] for column in found}
        for name, parts in (slices or usual).items():
            if isinstance(parts, str):
                parts = [parts] if spell(parts) in found else parts.split("+")
            for column in parts:
                self.feeds.setdefault(spell(column), []).append(name)

    def role(self, column: str) -> str:
        if self.feeds[column]:
            return "slice"
        is_name = column == self.name if self.name else self.found.get(column) == "name"
        return "level" if column == self.level else "name" if is_name else "left out"

    def rows(self) -> list[list[Any]]:
        """A row for each column, and then one for each slice that has a name of its own."""
        rows: dict[str, list[Any]] = {column: [self.role(column), None, None, None] for column in self.feeds}
        for column, slices in self.feeds.items():
            for name in slices:
                rows[column][1] = "; ".join(slices)
                for row in column, name:
                    rows.setdefault(row, [None] * 4)[2:] = (
                        self.directions.get(row, ""),
                        self.transforms.get(row, ""),
                    )
        return [[name, *cells] for name, cells in rows.items()]

    def edit(self, row: str, heading: str, value: str) -> dict[str, Any]:
        """The settings after an edit."""
        changes = {}
        if heading == "Role":
            for role, setting in ("name", "name_column"), ("level", "reference_column"):
                if role in (value, self.role(row)):
                    changes[setting] = row if role == value else ""
            self.feeds[row] = [row] if value == "slice" else []
        elif heading == "Slice":
            self.feeds[row] = [name.strip() or row for name in value.split(";")]
        else:
            (self.directions if heading == "Direction" else self.transforms)[row] = value
        return self.settings(self.feeds) | changes

    def settings(self, feeds: dict[str, list[str]]) -> dict[str, Any]:
        """These name every slice. With none, all columns are left out, or else all would be slices."""
        slices: dict[str, list[str]] = {}
        for column, names in feeds.items():
            for name in names:
                slices.setdefault(name, []).append(column)
        used = [*slices, *filter(feeds.get, feeds)]
        return {
            "columns": [name for name in slices if slices[name] == [name]],
            "slices": {name: parts for name, parts in slices.items() if parts != [name]},
            "left_out": [] if slices else list(self.found),
            "transforms": {name: value for name, value in self.transforms.items() if value and name in used},
            **{
                way: sorted({name for name in used if self.directions.get(name) == way}) for way in DIRECTIONS
            },
        }
