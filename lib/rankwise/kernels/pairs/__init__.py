"""The algorithms of the gene-pair classifiers."""
