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
