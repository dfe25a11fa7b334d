import math
from array import array

from hypothesis import given
from hypothesis import strategies as st

from minitrees.core.bits import from_flags, members, to_flags
from minitrees.core.planes import Planes
from minitrees.core.text import exact, short_between

floats = st.floats() | st.sampled_from([0.0, -0.0, 1.0, -1.0, 0.5, math.nan])
finite = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(st.booleans()))
def test_flags_round_trip(flags):
    bits = from_flags(flags)
    assert list(to_flags(bits, len(flags))) == flags
    assert members(bits) == [i for i, flag in enumerate(flags) if flag]


@given(st.lists(floats, max_size=40), floats)
def test_planes_compare_like_floats(values, extra):
    planes = Planes(array("d", values))
    assert planes.present == from_flags(v == v for v in values)
    for threshold in (t for t in [extra, *values] if t == t):
        below, equal = planes.compare(threshold)
        assert below == from_flags(v < threshold for v in values)
        assert equal == from_flags(v == threshold for v in values)


@given(finite, finite)
def test_a_short_threshold_separates_any_two_numbers(a, b):
    for low, high in [sorted([a, b]), (a, math.nextafter(a, math.inf))]:
        if low < high < math.inf:
            threshold = short_between(low, high)
            assert low <= threshold < high
            assert float(exact(threshold)) == threshold


def test_thresholds_are_short_and_central():
    assert short_between(1, 2) == 1.5
    assert short_between(0.123456, 0.987654) == 0.6
    assert 1.2e308 < short_between(1.2e308, 1.6e308) < 1.6e308
