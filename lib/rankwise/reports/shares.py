"""A control for the shares of the levels, which must sum to 1."""

from typing import Any

from rankwise.reports.controls import Sliders


class Shares(Sliders):
    """A slider for each level but the last, which takes the rest."""

    def __init__(self, n_levels: int) -> None:
        super().__init__([f"share of level {level}" for level in range(1, n_levels)], 0.05, 0.9, 0.05)

    def _collect(self, _: Any) -> None:
        if not self._setting:
            given = [slider.value for slider in self.children]
            self.value = [round(share, 10) for share in (*given, 1 - sum(given))]
