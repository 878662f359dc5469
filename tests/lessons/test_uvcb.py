import numpy as np
import pytest

from rankwise import catalogue
from rankwise.lessons import rank_plots, uvcb
from rankwise.toxpi import fit_weights, rank_error


@pytest.fixture(scope="module")
def real(shared):
    return uvcb.load("uvcb")


def test_the_papers_design(real):
    assert real.levels().value_counts().sort_index().tolist() == [28, 42, 71]
    assert real.references().tolist() == [1] * 7 + [2] * 11 + [3] * 18
    assert (~real.contents.any(axis=1)).sum() == 30
    equal = real.slices.mean(axis=1).rank(ascending=False, method="first")
    assert rank_error(equal, real.true_ranks) == pytest.approx(0.152, abs=5e-4)


@pytest.mark.parametrize("solver", ["newton", "ordinalNet"])
def test_the_papers_ordinal_fit(real, solver):
    fit = fit_weights(real.slices, real.references(), uvcb.SHARES, "ordinal", ties="first", solver=solver)
    np.testing.assert_allclose(fit.weights, [0, 0.873297, 0, 0, 0.126703, 0], atol=1e-4)
    assert fit.log_likelihood == pytest.approx(-12.61551, abs=1e-5)
    assert real.measure({"": fit}).iloc[0, 6:].tolist() == pytest.approx([44, 0.8879, 10.48, 98], rel=5e-4)


def test_the_ga_matches_the_paper_over_100_seeds(real):
    settings = {"shares": uvcb.SHARES, "method": "ga", "patience": 2000, "ties": "first"}
    runs = real.measure(
        {n: fit_weights(real.slices, real.references(), seed=n, **settings) for n in range(100)}
    )
    assert runs["error (%)"].median() <= 9.7
    assert runs.fitness.min() <= 31


def test_fresh_references_are_proportional_and_have_some_pac():
    practice = uvcb.load("practice")
    references = practice.references(20, (0.25, 0.75), draw=3)
    assert references.tolist() == [1] * 5 + [2] * 15 and references.index.is_unique
    assert (
        practice.contents.loc[references.index].any(axis=1).all() and not practice.contents.any(axis=1).all()
    )
    assert not references.equals(practice.references(20, (0.25, 0.75), draw=4))
    with pytest.raises(ValueError, match="Level 3 must give 70 references"):
        practice.references(140)


def test_only_auto_falls_back_on_practice_data(monkeypatch):
    def missing(name):
        raise FileNotFoundError(name)

    monkeypatch.setattr(catalogue, "at_hand", lambda name: False)
    monkeypatch.setattr(catalogue, "files", missing)
    assert uvcb.load("auto").simulated
    with pytest.raises(FileNotFoundError):
        uvcb.load("uvcb")


def test_figure_10_has_every_substance_and_rank_1_at_the_top_right(real):
    fits = [
        fit_weights(real.slices, real.references(), uvcb.SHARES, m, 2000, "first") for m in ("ordinal", "ga")
    ]
    (axes,) = rank_plots.rank_shifts(*fits, real.true_ranks, real.classes).axes
    points = {tuple(point) for line in axes.lines[1:-3] for point in line.get_xydata()}
    assert points == set(zip(fits[1].ranks, real.true_ranks, strict=True))
    assert axes.xaxis_inverted() and axes.yaxis_inverted()
    assert [text.get_text().split()[0] for text in axes.texts] == ["98", "111"]
