# rankwise settings, version 1: rankwise report your_expression -f settings.yaml
title: Three sites
study: matrix.csv
sheet: sheet.csv
class_column: state
group_column: ''
cohort_column: site
classes: []
not_genes: []
platform: ''
target: new.csv
max_genes: 6
folds: 3
repeats: 1
permutations: 9
positive: <b>ill</b>
prevalence: 0.1
new_samples: new.csv
new_sheet: ''
new_class_column: ''
rules: ''
seed: 0
