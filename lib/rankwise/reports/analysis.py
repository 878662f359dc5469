"""From the settings of notebook 08 to its results. The form and the report both use this one class."""

import re
import warnings
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from rankwise import pairs, tables
from rankwise.checks import about, casefold, listing
from rankwise.expression import Samples, Study, read_samples
from rankwise.files import named_files
from rankwise.pairs import cohorts, comparison, validation
from rankwise.pairs.folds import make_folds
from rankwise.pairs.genes import CENTRED, centred_by_gene, find_candidates, match_genes
from rankwise.pairs.inputs import Training
from rankwise.pairs.rules.performance import check_prevalence
from rankwise.pairs.rules.profile import Profile
from rankwise.reports.applying import Applied, apply_rules
from rankwise.runs import cached

EXAMPLE = "ALL"
SIZES = (2, 4, 6, 10, 14, 20)


class Analysis:
    """The results of the report your_expression. Each is worked out when it is first asked for.

    An analysis never changes. Slow steps are stored on disk, so a new analysis with other settings repeats
    only the steps that those settings affect.

    Parameters
    ----------
    settings : dict
        A value for every parameter of notebook 08.

    Attributes
    ----------
    samples, study : Samples and Study
        The training data as it was read, and with its classes and groups.
    target, new : Samples or None
        The target, and the new samples.
    training : DataFrame
        The study's values of the genes that the rules may use, which `genes` can limit.
    model : classifier
        The saved rules if there are any, or else the chosen method, fitted on all samples.
    rules_table, decision : DataFrame and str
        The model's rules, and how they make a call. Both are empty for the SVM.
    within, between : Validation
        Cross-validation on ordinary folds, and on cohorts. The second is None without cohorts.
    permutations : Permutations
        The test on shuffled classes.
    warnings : list of str
        Whatever casts doubt on rules from this study.
    applied : Applied or None
        The new samples' `table` of calls, any `performance`, and `notes` and `warnings`.
    measuring : dict
        The arguments for any table of performance.

    Examples
    --------
    >>> from rankwise.reports.notebooks import course
    >>> defaults = dict(course()["your_expression"].settings())
    >>> chosen = {"class_column": "lineage", "method": "TSP", "genes": ["CD3D", "CD19"]}
    >>> analysis = Analysis(defaults | chosen)
    >>> analysis.check()
    >>> analysis.model.rules()
    ['If 38319_at (CD3D) is above 1...(CD19), vote T; otherwise B.']
    """

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings = SimpleNamespace(**settings)

    @about("`classes`")
    def check(self) -> None:
        """Raise a ValueError for whatever the report would refuse, without training anything."""
        given = self.settings
        if not given.rules:
            model, X, y, people = self._problem
            make_folds(y, people)
            if not comparison.can_learn(model, X, y):
                raise ValueError(
                    f"Choose another `method`. {given.method} cannot learn from this study, as only "
                    "PairPanel and EvoTSP take more than two `classes`, and Weight-k-TSP no negative values."
                )
            if given.method == "SVM" and given.new_samples:
                raise ValueError("The SVM has no rules to apply to new samples. Choose another `method`.")
            if self.target:
                with about("`target`"):
                    Training.of(X, y, None, None, True).for_target(self._target_values)
        _ = self.measuring, self.new

    @cached_property
    def samples(self) -> Samples:
        given = self.settings
        if not given.study:
            raise ValueError("There is nothing to learn from. Set `study`, or apply saved `rules`.")
        return self._read("study", "", given.sheet, unit=given.unit, platform=given.platform)

    @cached_property
    @about("`class_column`")
    def study(self) -> Study:
        given = self.settings
        return self.samples.study(given.class_column, given.group_column, given.classes, given.cohort_column)

    @cached_property
    def target(self) -> Samples | None:
        given = self.settings
        if given.target == given.new_samples:
            return self.new
        if not given.target:
            return None
        return self._read("target", "target_", unit=given.target_unit, genes=self._gene_names)

    @cached_property
    def new(self) -> Samples | None:
        given = self.settings
        if not given.new_samples:
            return None
        # Saved rules need no study, so a sheet that came without one is about the new samples.
        sheet = given.new_sheet or (given.sheet if given.rules and given.study in ("", EXAMPLE) else "")
        unit = given.new_unit or (given.target_unit if given.target == given.new_samples else "")
        return self._read(
            "new_samples", "new_", sheet, unit=unit, genes=self._gene_names, name_column=given.new_name_column
        )

    @cached_property
    def training(self) -> pd.DataFrame:
        places, _ = self._candidates
        return self.study.expression.iloc[:, places]

    @cached_property
    def model(self) -> Any:
        if rules := self.settings.rules:
            if not named_files(rules):
                raise ValueError(f"There is no file {rules}. Check `rules`.")
            with about("`rules`"):
                return pairs.load_rules(rules)
        study = self.study
        model, X, y, people = self._problem
        model.fit(X, y, groups=people, cohorts=study.cohorts, target=self._target_values)
        if self.settings.genes and X.shape[1] < 20:  # a short list of genes could not tell samples apart
            model.profile_ = Profile.of(self._checked.for_target(self._target_values), model.genes_)
        model.symbols_, model.unit_ = study.symbols.dropna().to_dict(), (self.target or study).unit
        model.description_ = f"The rules were learnt from {study.name}: {counts(study.classes)}."
        _, absent = self._candidates
        if absent:
            model.notes_.append(f"The study lacks these genes of the list: {listing(absent, 20)}.")
        return model

    @property
    def rules_table(self) -> pd.DataFrame:
        if isinstance(self.model, pairs.PairPanel):
            return self.model.score_card()
        return pd.DataFrame({"rule": self.model.rules() if hasattr(self.model, "rules") else []})

    @property
    def decision(self) -> str:
        return self.model.decision() if hasattr(self.model, "decision") else ""

    @cached_property
    def within(self) -> validation.Validation:
        given = self.settings
        return self._validate(sizes=[*SIZES, given.max_genes], folds=given.folds, repeats=given.repeats)

    @cached_property
    def between(self) -> validation.Validation | None:
        return None if self.study.cohorts is None else self._validate(cohorts=self.study.cohorts)

    @cached_property
    def permutations(self) -> validation.Permutations:
        given = self.settings
        return validation.permutation_test(*self._problem, self.study.cohorts, given.permutations, given.seed)

    @cached_property
    def warnings(self) -> list[str]:
        study = self.study
        facts = study.samples.drop(columns=self.settings.cohort_column, errors="ignore")
        found = self._checked.notes + cohorts.batch_warnings(study.classes, facts)
        found += self.between.warnings if self.between else []
        return [*found, CENTRED] if centred_by_gene(study.expression) else found

    @cached_property
    @about("`new_samples`")
    def applied(self) -> Applied | None:
        given, new = self.settings, self.new
        if not new:
            return None
        present, usual = {*map(casefold, new.facts), "none"}, given.class_column or "class"
        column = given.new_class_column or (usual if casefold(usual) in present else "")
        people = given.group_column if casefold(given.group_column) in present else ""
        found = apply_rules(self.model, new, "" if column == "none" else column, people, **self.measuring)
        if given.class_column and not column:
            found.notes.append(f"The new samples have no column {usual!r}, so the calls are not checked.")
        return found._replace(warnings=[line.replace("`unit`", "`new_unit`") for line in found.warnings])

    @property
    @about("`positive`")
    def measuring(self) -> dict[str, Any]:
        given = self.settings
        prevalence, positive = given.prevalence or None, given.positive or None
        check_prevalence(
            prevalence, positive, self.model.classes_ if given.rules else self.study.classes.unique()
        )
        return {"positive": positive, "prevalence": prevalence, "seed": given.seed}

    @property
    def _gene_names(self) -> list[str]:
        """The names that tell which way round another table is."""
        if self.settings.rules:
            return [*self.model.genes_, *self.model.symbols_.values()]
        return [*self.study.expression, *self.study.symbols.dropna()]

    @cached_property
    @about("`genes`")
    def _candidates(self) -> tuple[list[int] | slice, list[str]]:
        """The study's columns that `genes` lists, and the entries that it lacks.

        An entry is a gene, or a file whose first column or only row lists genes.
        """
        if not self.settings.genes:
            return slice(None), []
        names: list[str] = []
        for item in self.settings.genes:
            cells = tables.read_head(item, max_rows=None) if named_files(item) else pd.DataFrame([item])
            names += filter(None, cells.iloc[0] if len(cells) == 1 else cells.iloc[:, 0])
        return find_candidates(names, self.study.expression.columns, "genes", self.study.aliases)

    @cached_property
    def _target_values(self) -> pd.DataFrame | None:
        """The target's values of the study's genes, under the study's names for them."""
        study, target = self.study, self.target
        if not target:
            return None
        return match_genes(list(study.expression), target.expression, study.aliases, target.aliases)[0]

    @cached_property
    def _checked(self) -> Training:
        """The study with its near copies found. That uses all genes, since a short list would hide them."""
        return Training.of(self.study.expression, self.study.classes, self.study.groups, None, True)

    @property
    def _problem(self) -> tuple[Any, pd.DataFrame, pd.Series, Any]:
        """The arguments with which every fit and every test begins."""
        given = self.settings
        model = comparison.classifier(
            given.method, max_genes=given.max_genes, calibrate=True, random_state=given.seed
        )
        return model, self.training, self.study.classes, self._checked.people

    def _validate(self, **options: Any) -> validation.Validation:
        given = self.settings
        with warnings.catch_warnings(action="ignore", category=validation.CohortWarning):  # shown as notes
            return validation.validate(
                *self._problem,
                seed=given.seed,
                yardsticks=["k-TSP"],
                target=self._target_values,
                name=given.method,
                **options,
            )

    def _read(self, setting: str, prefix: str, sheet: str = "", **options: Any) -> Samples:
        """Read the source that a setting names. The settings that go with it begin with `prefix`."""
        given, source = self.settings, getattr(self.settings, setting)
        facts = [given.class_column, given.group_column, given.cohort_column, *given.not_genes]
        if prefix:
            facts.append(given.new_class_column)
        read = cached(read_samples) if named_files(source) else read_samples  # a named study may be replaced
        try:
            return read(
                source, sheet, not_genes=facts, also_genes=given.also_genes, decimal=given.decimal, **options
            )
        except (ValueError, OSError) as error:
            message = str(error)
        if "`" not in message:  # a form shows the message beside the control of the setting that it names
            message = f"`{'sheet' if sheet and Path(sheet).name in message else setting}`: {message}"
        raise ValueError(re.sub("`(unit|sheet|name_column)`", rf"`{prefix}\1`", message))


def counts(classes: pd.Series) -> str:
    """Put each of the `classes` and its number of samples into words.

    Examples
    --------
    >>> counts(pd.Series(["ill", "well", "ill"]))
    'ill (2), well (1)'
    """
    return ", ".join(f"{name} ({count:,})" for name, count in classes.value_counts().items())
