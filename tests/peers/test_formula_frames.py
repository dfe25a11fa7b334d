"""Formulas on pandas' frames."""

import pytest

import minitrees as mt
from tests.temporal.test_temporal_past_and_time import LATER, SOON, START


def test_a_frame_is_one_recording():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"x": [1, 2, 3], "y": 0}, index=[START + d for d in LATER])
    assert SOON.holds(frame) == [True]
    assert mt.Formula("F(x > 2)").holds(frame.reset_index(drop=True)) == [True]
    frame = frame.assign(run=["a", None, "a"])
    with pytest.raises(mt.MinitreesError, match="no series id"):
        SOON.holds(frame.set_index(["run", frame.index]))
    with pytest.raises(mt.MinitreesError, match="two levels"):
        SOON.holds(frame.set_index(["y", "run", frame.index]))


def test_a_frame_of_many_machines_is_learned_and_answered_in_its_own_order():
    pd = pytest.importorskip("pandas")
    heat = [(7 * n * n + 3 * n) % 11 for n in range(400)]
    index = pd.MultiIndex.from_product([range(200), ["a", "b"]]).swaplevel()
    frame = pd.DataFrame({"heat": heat}, index=index)
    y = frame.groupby(level=0).heat.transform(lambda own: own.rolling(2, 1).max()) > 6
    grammar = mt.Grammar.parse("test = F(`heat` > ?)")
    model = mt.GrammarTreeClassifier(grammar=grammar).fit(mt.Steps(frame, 2), y)
    assert model.n_leaves_ == 2 and list(model.predict(frame)) == list(y)


@pytest.mark.parametrize("unit", ["s", "ms", "ns"])
def test_a_monitor_takes_numpys_times_in_any_unit(unit):
    monitor, np = mt.Monitor("F[-1min,0](x > 5)"), pytest.importorskip("numpy")
    times = [np.datetime64(f"1970-01-01T00:{clock}", unit) for clock in ("00:00", "00:10", "01:10")]
    assert [monitor.update({"x": x}, at) for x, at in zip([9, 0, 0], times)] == [True, True, False]
