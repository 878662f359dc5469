"""From the settings of notebook 08 to its results. The form and the report both ask this one class."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import pandas as pd
from sklearn.base import clone

from rankwise import pairs
from rankwise.checks import casefold
from rankwise.expression import Samples, Study, read_samples
from rankwise.pairs import cohorts, comparison, validation
from rankwise.pairs.folds import make_folds
from rankwise.pairs.genes import CENTRED, centred_by_gene, match_genes
from rankwise.pairs.performance import check_prevalence
from rankwise.reports.applying import Applied, apply_rules

EXAMPLE = "ALL"
SIZES = (2, 4, 6, 10, 14, 20)


class Analysis:
    """The results of notebook 08. Each is worked out when it is first asked for."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings = SimpleNamespace(**settings)

    def check(self) -> None:
        """Raise whatever the report would refuse, without training anything."""
        if not self.settings.rules:
            make_folds(self.study.classes, self.study.groups)
        _ = self.measuring, self.settings.new_samples and self.new

    @cached_property
    def samples(self) -> Samples:
        given = self.settings
        if not given.study:
            raise ValueError(
                "There is nothing to learn from. Set `study`, or set `rules` to apply saved rules."
            )
        not_genes = [given.class_column, given.group_column, given.cohort_column, *given.not_genes]
        return read_samples(given.study, given.sheet, platform=given.platform, not_genes=not_genes)

    @cached_property
    def study(self) -> Study:
        given = self.settings
        return self.samples.study(given.class_column, given.group_column, given.classes, given.cohort_column)

    @property
    def warnings(self) -> list[str]:
        study = self.study
        facts = study.samples.drop(columns=self.settings.cohort_column, errors="ignore")
        found = cohorts.batch_warnings(study.classes, facts) + (self.between.notes if self.between else [])
        return [*found, CENTRED] if centred_by_gene(study.expression) else found

    @cached_property
    def target(self) -> Samples | None:
        if not self.settings.target:
            return None
        return read_samples(
            self.settings.target, genes=[*self.study.expression, *self.study.symbols.dropna()]
        )

    @cached_property
    def model(self) -> Any:
        if self.settings.rules:
            return pairs.load_rules(self.settings.rules)
        study, model, options = self.study, self._classifier(), {}
        if self.target:
            genes = study.expression.columns.tolist()
            options["target"] = match_genes(
                genes, self.target.expression, study.symbols, self.target.symbols
            )[0]
        if study.cohorts is not None:
            options["cohorts"] = study.cohorts
        model.fit(study.expression, study.classes, groups=study.groups, **options)
        model.symbols_ = study.symbols.reindex(model.genes_).dropna().to_dict()
        model.sources_ = {}
        model.description_ = f"Learnt from {study.name}: {counts(study.classes)}."
        return model

    @property
    def rules_table(self) -> pd.DataFrame:
        if isinstance(self.model, pairs.PairPanel):
            return self.model.score_card()
        return pd.DataFrame({"rule": self.model.rules()})

    @property
    def decision(self) -> str:
        return self.model.decision() if hasattr(self.model, "decision") else ""

    @cached_property
    def within(self) -> validation.Validation:
        given = self.settings
        sizes = [*SIZES, given.max_genes] if given.method == "PairPanel" else []
        return self._validate(sizes=sizes, folds=given.folds, repeats=given.repeats)

    @cached_property
    def between(self) -> validation.Validation | None:
        return None if self.study.cohorts is None else self._validate(cohorts=self.study.cohorts)

    @cached_property
    def permutations(self) -> validation.Permutations:
        given, study = self.settings, self.study
        options = {"cohorts": study.cohorts, "permutations": given.permutations, "seed": given.seed}
        return validation.permutation_test(
            self._classifier(), study.expression, study.classes, study.groups, **options
        )

    @cached_property
    def new(self) -> Samples:
        given = self.settings
        # Saved rules need no study, so a sheet that came without one is about the new samples.
        sheet = given.new_sheet or (given.sheet if given.rules and given.study in ("", EXAMPLE) else "")
        not_genes = [given.new_class_column, given.class_column, given.group_column, *given.not_genes]
        genes = [*map(str, self.model.genes_), *self.model.symbols_.values()]
        return read_samples(given.new_samples, sheet, not_genes=not_genes, genes=genes)

    @cached_property
    def applied(self) -> Applied | None:
        given = self.settings
        if not given.new_samples:
            return None
        present = {casefold(name) for name in self.new.facts}
        usual = given.class_column or "class"
        class_column = given.new_class_column or (usual if casefold(usual) in present else "")
        group_column = given.group_column if casefold(given.group_column) in {*present, "none"} else ""
        return apply_rules(self.model, self.new, class_column, group_column, **self.measuring)

    @property
    def measuring(self) -> dict[str, Any]:
        prevalence, positive = self.settings.prevalence or None, self.settings.positive or None
        classes = self.model.classes_ if self.settings.rules else self.study.classes.unique()
        check_prevalence(prevalence, positive, classes)
        return {"positive": positive, "prevalence": prevalence, "seed": self.settings.seed}

    def _classifier(self) -> Any:
        given, model = self.settings, clone(comparison.METHODS[self.settings.method])
        wanted = {"missing": "abstain", "max_genes": given.max_genes, "calibrate": True}
        wanted["random_state"] = given.seed
        return model.set_params(**{name: wanted[name] for name in model.get_params() if name in wanted})

    def _validate(self, **options: Any) -> validation.Validation:
        study, seed = self.study, self.settings.seed
        with warnings.catch_warnings(action="ignore", category=validation.CohortWarning):  # shown as notes
            return validation.validate(
                self._classifier(), study.expression, study.classes, study.groups, seed=seed, **options
            )


def counts(classes: pd.Series) -> str:
    """Each class with its number of samples, in words."""
    return ", ".join(f"{name} ({count:,})" for name, count in classes.value_counts().items())
