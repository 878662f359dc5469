"""The colours of figures and of exported models."""

# Okabe and Ito's colour-blind safe set, followed by Paul Tol's muted one.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#F0E442", "#555555"),
    *("#332288", "#88CCEE", "#44AA99", "#117733", "#999933", "#DDCC77", "#882255", "#AA4499"),
)
