from rankwise.reports.controls import Shares


def test_the_last_level_takes_the_rest():
    control = Shares(3)
    control.value = [0.2, 0.3, 0.5]
    assert [slider.value for slider in control.children] == [0.2, 0.3]
    control.children[0].value = 0.35
    assert control.value == [0.35, 0.3, 0.35]
