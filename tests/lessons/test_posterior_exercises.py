"""Each check passes the right answer, and catches plausible wrong ones."""

import numpy as np
import pytest

from rankwise.lessons.exercises import posterior_exercises as checks

ANSWERS = {  # the first of each is right
    checks.check_metropolis_step: [
        lambda here, new, f, u: new if np.log(u) < f(new) - f(here) else here,
        lambda here, new, f, u: new if f(new) > f(here) else here,
        lambda here, new, f, u: new if u < f(new) / f(here) else here,
        lambda here, new, f, u: new if np.log(u) < f(here) - f(new) else here,
        lambda here, new, f, u: new if np.log(u) < f(new) else here,
    ],
    checks.check_r_hat: [
        lambda chains: np.sqrt(1 + chains.mean(axis=1).var() / chains.var(axis=1).mean()),
        lambda chains: np.sqrt(1 + chains.mean(axis=0).var() / chains.var(axis=0).mean()),
        lambda chains: 1 + chains.mean(axis=1).var() / chains.var(axis=1).mean(),
    ],
    checks.check_chance_of_first: [
        lambda x, draws: np.bincount((x @ draws.T).argmax(axis=0), minlength=len(x)) / len(draws),
        lambda x, draws: np.bincount((x @ draws.T).argmax(axis=0), minlength=len(x)),
        lambda x, draws: np.eye(len(x))[(x @ draws.mean(axis=0)).argmax()],
    ],
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("check", ANSWERS)
def test_a_check_tells_right_from_wrong(check, capsys):
    for answer in ANSWERS[check]:
        check(answer)
    right, *wrong = capsys.readouterr().out.splitlines()
    assert right.startswith("Correct") and len(wrong) >= 2
    assert all(line.startswith("Not right yet. With") and "expected" in line for line in wrong)
