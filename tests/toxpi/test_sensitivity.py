import pandas as pd
import pytest

from rankwise import toxpi


def test_only_ranks_that_depend_on_the_weights_move():
    # B stays above C unless Kidney weighs five times as much as Liver, and the ratio is at most four.
    slices = {"Liver": [1, 0.9, 0.4, 0.3, 0, 0], "Kidney": [1, 0.5, 0.6, 0, 0.25, 0]}
    model = toxpi.Model.from_slices(pd.DataFrame(slices, list("ABCDEF")).iloc[::-1])
    found = toxpi.rank_sensitivity(model, top=5)
    assert found.index.tolist() == list("ABCDE")
    assert found.to_numpy().tolist() == [[1, 1, 1], [2, 2, 2], [3, 3, 3], [4, 4, 5], [5, 4, 5]]
    with pytest.raises(ValueError, match="`top` must be a whole number of at least 1; got -3"):
        toxpi.rank_sensitivity(model, top=-3)
