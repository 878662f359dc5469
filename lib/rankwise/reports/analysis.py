"""From the settings of notebook 08 to its results. The form and the report both ask this one class."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import pandas as pd

from rankwise import pairs
from rankwise.checks import casefold, check_number
from rankwise.expression import Samples, Study, read_samples
from rankwise.files import checksum
from rankwise.pairs import cohorts, validation
from rankwise.pairs.classifiers.panel import MAX_PANEL_GENES
from rankwise.pairs.folds import MAX_REPEATS
from rankwise.pairs.genes import CENTRED, centred_by_gene, match_genes
from rankwise.pairs.performance import check_prevalence
from rankwise.reports import parameters
from rankwise.reports.applying import Applied, apply_rules

EXAMPLE = "ALL"
SIZES = (2, 4, 6, 10, 14, 20)
# Each result rests on its own settings and on the results before it.
STAGES = {
    "samples": ("study", "sheet", "platform", "not_genes"),
    "study": ("class_column", "group_column", "cohort_column", "classes"),
    "within": ("max_genes", "seed", "folds", "repeats"),
    "between": (),
    "permutations": ("permutations",),
    "target": ("target",),
    "model": ("rules",),
    "new": ("new_samples", "new_sheet", "new_class_column"),
    "applied": ("positive", "prevalence"),
}


class Analysis:
    """Each result is worked out when it is first asked for, and kept until `update` outdates it."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._stamps: dict[str, list] = {}
        self.update(settings)

    def update(self, settings: Mapping[str, Any]) -> None:
        """Take new settings, and forget what rested on a setting or a file that has changed."""
        self.settings = SimpleNamespace(**settings)
        outdated = False
        for stage, names in STAGES.items():
            stamp = parameters.stamp(settings[name] for name in names)
            outdated = outdated or stamp != self._stamps.get(stage)
            self._stamps[stage] = stamp
            if outdated:
                vars(self).pop(stage, None)

    def check(self) -> None:
        """Refuse a bad number before the long work starts."""
        given = self.settings
        check_number("max_genes", given.max_genes, 2, MAX_PANEL_GENES)
        check_number("folds", given.folds, 2)
        check_number("repeats", given.repeats, 1, MAX_REPEATS)
        check_number("permutations", given.permutations, 1, validation.MAX_PERMUTATIONS)
        check_number("seed", given.seed, 0)
        check_number("prevalence", given.prevalence, 0, 1, whole=False)

    @cached_property
    def samples(self) -> Samples:
        given = self.settings
        not_genes = [given.class_column, given.group_column, given.cohort_column, *given.not_genes]
        return read_samples(given.study, given.sheet, platform=given.platform, not_genes=not_genes)

    @cached_property
    def study(self) -> Study:
        given = self.settings
        return self.samples.study(given.class_column, given.group_column, given.classes, given.cohort_column)

    @property
    def warnings(self) -> list[str]:
        """What casts doubt on any rules from this study."""
        study = self.study
        facts = study.samples.drop(columns=self.settings.cohort_column, errors="ignore")
        found = cohorts.batch_warnings(study.classes, facts) + (self.between.notes if self.between else [])
        return [*found, CENTRED] if centred_by_gene(study.expression) else found

    @cached_property
    def target(self) -> tuple[Samples, pd.DataFrame] | None:
        """The target's samples, and their values under the study's names for the genes that both have."""
        if not self.settings.target:
            return None
        genes, symbols = self.study.expression.columns, self.study.symbols
        found = read_samples(self.settings.target, genes=[*genes, *symbols.dropna()])
        shared = match_genes(genes.tolist(), found.expression, symbols, found.symbols)[0].dropna(
            axis=1, how="all"
        )
        if shared.columns.empty:
            raise ValueError(f"The target, {found.name}, shares no probe or gene symbol with the study.")
        return found, shared

    @cached_property
    def model(self) -> Any:
        """The saved rules if there are any, and else a panel fitted on all samples."""
        if self.settings.rules:
            return pairs.load_rules(self.settings.rules)
        study, target = self.study, self.target
        panel = self._panel()
        panel.fit(study.expression, study.classes, study.groups, study.cohorts, target[1] if target else None)
        panel.symbols_ = study.symbols.reindex(panel.genes_).dropna().to_dict()
        panel.sources_ = {"training": checksum(study.files[0])}
        panel.description_ = f"Learnt from {study.name}: {counts(study.classes)}."
        if target:
            panel.sources_["target"] = checksum(target[0].files[0])
            panel.description_ += (
                f" Its target was {len(target[1]):,} unlabelled samples of {target[0].name}."
            )
        return panel

    @cached_property
    def within(self) -> validation.Validation:
        """Cross-validation on ordinary folds."""
        given = self.settings
        return self._validate(sizes=[*SIZES, given.max_genes], folds=given.folds, repeats=given.repeats)

    @cached_property
    def between(self) -> validation.Validation | None:
        """Cross-validation that leaves out one cohort at a time."""
        return None if self.study.cohorts is None else self._validate(cohorts=self.study.cohorts)

    @cached_property
    def permutations(self) -> validation.Permutations:
        given, study = self.settings, self.study
        options = {"cohorts": study.cohorts, "permutations": given.permutations, "seed": given.seed}
        return validation.permutation_test(
            self._panel(), study.expression, study.classes, study.groups, **options
        )

    @cached_property
    def new(self) -> Samples:
        given = self.settings
        # Saved rules need no study, so a sheet that came without one is about the new samples.
        sheet = given.new_sheet or (given.sheet if given.rules and given.study == EXAMPLE else "")
        not_genes = [given.new_class_column, given.class_column, given.group_column, *given.not_genes]
        genes = [*map(str, self.model.genes_), *self.model.symbols_.values()]
        return read_samples(given.new_samples, sheet, not_genes=not_genes, genes=genes)

    @cached_property
    def applied(self) -> Applied | None:
        """The calls on the new samples, and how good they are if the classes are known."""
        given = self.settings
        if not given.new_samples:
            return None
        present = {casefold(name) for name in self.new.facts}
        usual = given.class_column or "class"
        class_column = given.new_class_column or (usual if casefold(usual) in present else "")
        group_column = given.group_column if casefold(given.group_column) in {*present, "none"} else ""
        applied = apply_rules(self.model, self.new, class_column, group_column, **self.measuring)
        if given.class_column and not class_column:
            applied.notes.append(f"The new samples have no column {usual!r}, so the calls are not checked.")
        return applied

    @property
    def measuring(self) -> dict[str, Any]:
        """The settings of a table of performance."""
        prevalence, positive = self.settings.prevalence or None, self.settings.positive or None
        check_prevalence(prevalence, positive, self.model.classes_)
        return {"positive": positive, "prevalence": prevalence, "seed": self.settings.seed}

    def _panel(self) -> Any:
        return pairs.PairPanel(self.settings.max_genes, missing="abstain", random_state=self.settings.seed)

    def _validate(self, **options: Any) -> validation.Validation:
        study = self.study
        with warnings.catch_warnings(action="ignore", category=validation.CohortWarning):  # shown as notes
            return validation.validate(
                self._panel(),
                study.expression,
                study.classes,
                study.groups,
                seed=self.settings.seed,
                **options,
            )


def counts(classes: pd.Series) -> str:
    """Each class with its number of samples, in words."""
    return ", ".join(f"{name} ({count:,})" for name, count in classes.value_counts().items())
