# The steps of the two forms, with their words.
#
# kind      the field's class, which is Box by default
# name      the setting that the field edits, or the result of the preview that it shows
# label     what the field is called; `labels` does the same for a table that edits several settings
# special   the labels of a menu's special values; `headings` gives these for each menu of a table
# style     "training" hides the field while a saved model is chosen, and "untrained" shows it only then

shared:
  - &decimal {kind: Menu, name: decimal, label: Decimal mark, special: {"": (find it), ".": point, ",": comma}}
  - &seed {name: seed, label: Seed, style: training}
  - &new_names {name: new_name_column, label: Their names are in}
  - &untrained
    kind: Output
    style: untrained
    hint: Nothing is learnt while saved rules or a saved model are chosen in step 1.
  - &units
    "": (not stated)
    ct: Ct values (qPCR)
    counts: counts (RNA-seq)
    tpm: TPM (RNA-seq)
    array: array values (microarray)
  - &report
    - {name: title, label: Title}
    - {kind: Menu, name: figures, label: Also save figures as, special: {"": (do not save them)}}
    - {kind: Build, label: Build the report}
    - {kind: Links}
  - &files
    - kind: Files
      headings: {File: null, Place: {folder: in this work, previous: removed}}
      hint: >-
        Nothing is deleted. A file that you remove goes to the folder “previous”, as do earlier reports.
        If you put it back, it is used as before.

your_toxpi:
  Table:
    - kind: File
      name: data
      label: Table
      hint: A CSV or Excel table with one row per sample, or a ToxPi GUI file
    - {kind: Example, label: Use the example, style: training}
    - *decimal
    - {kind: File, name: model, label: Or a saved model}
    - {kind: Output, name: read}
  Columns:
    - kind: ColumnTable
      style: training
      hint: A slice is one line of evidence. Columns that you give the same slice are added up.
      headings:
        Column: null
        Role: {name: name, slice: slice, level: level, left out: left out}
        Slice: null
        Direction: {"": (not stated), higher_is_worse: higher is worse, lower_is_worse: lower is worse}
        Transform: {"": (none)}
      labels:
        name_column: "Role: name"
        columns: "Role: slice"
        left_out: "Role: left out"
        slices: Slice
        higher_is_worse: "Direction: higher is worse"
        lower_is_worse: "Direction: lower is worse"
        transforms: Transform
    - {kind: LeaveAllOut, label: Leave all slices out, style: training}
    - kind: Menu
      name: gaps
      label: A blank cell
      style: training
      special: {unknown: is unknown, zero: "means inactive, as in the ToxPi GUI"}
    - {kind: Output, name: recipes}
    - *untrained
  Levels:
    - {kind: File, name: reference_file, label: File of names and levels, style: training}
    - kind: Menu
      name: reference_column
      label: Column of levels
      special: {"": (none)}
      style: training
      hint: The file's column, or the one that has the role “level” in step 2
    - {name: levels, label: "Levels, from the highest", style: training}
    - {name: shares, label: Share in each level, style: training}
    - {name: suggestions, label: Samples to suggest, style: training}
    - kind: LabelTable
      style: training
      hint: Enter levels as you learn them. The samples that are waiting would teach the most.
      headings: {Sample: null, Level: {"": (waiting), "?": "(unknown, whatever the files say)"}}
      labels: {labels: Level, references: Level}
    - {kind: AnotherSample, label: Label another sample, style: training}
    - {kind: SuggestAfresh, label: Suggest afresh, style: training}
    - {kind: Output, name: known}
    - *untrained
  Comparisons and weights:
    - kind: ComparisonTable
      style: training
      hint: If you know that Alpha is of more concern than Beta, type Alpha > Beta.
      headings: {Comparison: null, Statement: null}
      labels: {above: Statement}
    - {kind: File, name: above_file, label: File of comparisons, style: training}
    - kind: WeightTable
      style: training
      hint: Give a starting weight to every slice, or to none. A share lies between 0 and 1.
      headings: {Slice: null, Starting weight: null, Lowest share: null, Highest share: null}
      labels: {prior_weights: Starting weight, bounds: Lowest and highest share}
    - {name: firmness, label: How firmly, style: training}
    - {kind: File, name: weights_file, label: File of weights and bounds, style: training}
    - *untrained
  Ranking:
    - {name: profiles, label: Profiles in the report, style: training}
    - {name: clusters, label: Clusters in the report, style: training}
    - *seed
    - {kind: Output, name: ranking}
    - {kind: Output, name: plots}
    - *untrained
  New samples:
    - {kind: File, name: new_samples, label: New samples, hint: A table with the same columns}
    - *new_names
    - {kind: Output, name: scores}
  Report: *report
  Files: *files

your_expression:
  Data:
    - {kind: File, name: study, label: Matrix, style: training}
    - {kind: Accession, name: study, label: Or a GEO accession, labels: {}, hint: As in GDS507, style: training}
    - {kind: Example, label: Use the example, style: training}
    - {kind: File, name: sheet, label: Sample sheet}
    - {kind: Menu, name: unit, label: The values are, special: *units, style: training}
    - {name: platform, label: GEO platform, style: training}
    - {name: not_genes, label: Not genes}
    - {name: also_genes, label: Also genes}
    - *decimal
    - {kind: File, name: rules, label: Or saved rules}
    - {kind: Output, name: read}
  Classes:
    - {kind: ClassColumn, name: class_column, label: Classes, special: {"": (find them)}, style: training}
    - kind: Several
      name: classes
      label: Keep only these classes
      style: training
      hint: Hold Ctrl or ⌘ to choose several. If you choose none, all are kept.
    - kind: Menu
      name: group_column
      label: People
      special: {"": (find them), none: (all differ)}
      style: training
      hint: Samples from one person stay together in every test
    - kind: Menu
      name: cohort_column
      label: Cohorts
      special: {"": (one cohort)}
      style: training
      hint: Each cohort is left out once to test the rules
    - {kind: Output, name: counts}
    - *untrained
  Method:
    - {kind: Menu, name: method, label: Method, style: training}
    - {name: max_genes, label: Most genes, style: training}
    - {kind: ListOrFile, name: genes, label: Candidate genes, style: training}
    - kind: File
      name: target
      label: Target
      style: training
      hint: Some samples from where you will use the rules; they need no classes
    - {kind: Menu, name: target_unit, label: The target's values are, special: *units, style: training}
    - {name: folds, label: Folds, style: training}
    - {name: repeats, label: Repeats, style: training}
    - {name: permutations, label: Shuffles in the report, style: training}
    - *seed
    - *untrained
  Rules:
    - {kind: Menu, name: positive, label: Positive class, special: {"": (each in turn)}}
    - {name: prevalence, label: Its prevalence}
    - {kind: Output, name: card}
    - {kind: Output, name: tests}
  New samples:
    - {kind: File, name: new_samples, label: New samples}
    - {kind: Menu, name: new_unit, label: Their values are, special: *units}
    - *new_names
    - {kind: File, name: new_sheet, label: Their sample sheet}
    - kind: Menu
      name: new_class_column
      label: Their true classes
      special: {"": (find them), none: (not known)}
    - {kind: Output, name: calls}
  Report: *report
  Files: *files
