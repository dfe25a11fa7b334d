"""Robustness equals rtamt's at every step, for formulas typed in rtamt's own spelling."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minitrees as mt

rtamt = pytest.importorskip("rtamt")


def filled(templates, *parts):
    return st.builds(str.format, st.sampled_from(templates), *parts)


BOUNDS = st.just("") | st.builds(lambda a, n: f"[{a}:{a + n}]", *[st.integers(0, 4)] * 2)
SIGNALS = st.recursive(
    st.sampled_from(["a", "b"]),
    lambda s: filled(["({} + {})", "({} - {})", "({} * {})", "({} / 4)", "abs({})"], s, s),
    max_leaves=3,
)
ATOMS = filled(
    ["({} < {})", "({} <= {})", "({} > {})", "({} >= {})", "({} == {})"],
    SIGNALS,
    SIGNALS | st.sampled_from(["0.5", "2"]),
)
UNARY = [
    f"({word}{{}}({{}}))" for word in ["always", "eventually", "once", "historically", "G", "F"]
]
FORMULAS = st.recursive(
    ATOMS,
    lambda p: st.one_of(
        filled(["(not {})", "(next {})", "(prev {})"], p),
        filled(["({} and {})", "({} or {})", "({} implies {})"], p, p),
        filled(UNARY, BOUNDS, p),
        filled(["({} until{} {})", "({} since{} {})"], p, BOUNDS, p),
    ),
    max_leaves=5,
)
STEPS = st.lists(st.tuples(*[st.floats(-9, 9, width=16)] * 2), min_size=2, max_size=14)


@given(FORMULAS, STEPS)
@settings(max_examples=max(300, settings().max_examples), deadline=None)
def test_robustness_equals_rtamts(text, steps):
    series = dict(zip("ab", map(list, zip(*steps))))
    spec = rtamt.StlDiscreteTimeOfflineSpecification()
    for name in series:
        spec.declare_var(name, "float")
    spec.spec = text
    spec.parse()
    expected = [margin for _, margin in spec.evaluate({"time": list(range(len(steps))), **series})]
    for step, margin in enumerate(expected):
        formula = mt.Formula(f"F[{step},{step}]({text})")
        assert formula.robustness([series]) == [margin]
        assert not margin or formula.holds([series]) == [margin > 0]
