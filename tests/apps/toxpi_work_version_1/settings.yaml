# rankwise settings, version 1: rankwise report your_toxpi -f settings.yaml
title: oils
data: oils.csv
name_column: ''
columns: []
slices: {}
transforms:
  Half-life: log10(x)
lower_is_worse: []
gaps: unknown
reference_column: level
reference_file: ''
references: {}
labels: labels.csv
levels: []
shares: []
above:
- chem02 > chem03
above_file: ''
prior_weights: {}
firmness: 0.0
bounds:
  Exposure: 0.05:0.3
weights_file: ''
model: ''
new_samples: ''
suggestions: 5
clusters: 4
seed: 0
