"""Small simulated studies that are awkward for a search. y holds 0 and 1."""

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from naive import pair_rules as naive
from rankwise.pairs import folds
from rankwise.pairs.inputs import Training


def inner_folds(codes, count, people):
    """The inner folds of a study that has no near copies."""
    return folds.inner_folds(Training.of(np.zeros((len(codes), 2)), codes, people, None, False), count)


@st.composite
def tied_studies(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    y = rng.permutation(np.repeat([0, 1], [draw(st.sampled_from([1, 3, 16, 17, 70])) for _ in range(2)]))
    X = rng.integers(0, draw(st.sampled_from([1, 2, 4, 1000])), (len(y), draw(st.integers(6, 9)))) * 1.0
    X[rng.random(X.shape) < draw(st.sampled_from([0, 0, 0.2]))] = np.nan
    assume(len(naive.usable(X, y)) >= 6)
    return X, y


def wide_study(kind):
    rng, y = np.random.default_rng(4), np.repeat([0, 1], [37, 21])
    X = rng.normal(size=(58, 1100))
    if kind == "levels":
        X += rng.normal(0, 5, 1100) + y[:, None] * rng.normal(0, 0.6, 1100)
    if kind == "counts":
        X = rng.poisson(np.exp(rng.normal(-2, 2, 1100) + y[:, None] * rng.normal(0, 0.5, 1100))) * 1.0
    if kind == "switch":  # one gene is on in one class only, and its best partners are always 0
        X = np.where(np.arange(1100) < 600, 0, 10 + X)
        X[:, 800] = y * np.resize([1, 1, 1, 20], 58)
    if kind == "hub":  # every best pair has the same gene, and thousands tie
        X[:, 700] = np.where(y, 99, -99)
    if kind == "hidden":  # two genes whose own ranks say nothing, and which share a byte
        X[:, 900] = X[:, 40] + np.where(y, 1e-9, -1e-9)
    return X, y


def study(n=60, genes=200, classes=2, effect=1.0, seed=0):
    rng, y = np.random.default_rng(seed), np.arange(n) % classes
    X = rng.normal(size=(n, genes))
    X[:, : 5 * classes] += effect * np.eye(classes).repeat(5, axis=1)[y]
    return X, y
