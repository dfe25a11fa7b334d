"""A formula holds exactly when rtamt's robustness at the first step is positive."""

import random

import pytest

import minitrees as mt

rtamt = pytest.importorskip("rtamt")


@pytest.mark.parametrize(
    "text",
    [
        "G((a > 0.7) -> F[0,5](b < 0.4))",
        "F[2,6]((a > 0.5) and G[1,3](b < 0.6))",
        "(a < 0.8) U[1,4] (b > 0.7)",
        "G[0,3]((a < 0.9) U (not (b <= a)))",
    ],
)
def test_truth_agrees_with_robustness(text):
    rng = random.Random(0)
    lengths = [rng.randint(2, 20) for _ in range(60)]
    X = [{name: [rng.random() for _ in range(n)] for name in "ab"} for n in lengths]
    expected = []
    for series, length in zip(X, lengths):
        spec = rtamt.StlDiscreteTimeOfflineSpecification()
        for name in series:
            spec.declare_var(name, "float")
        spec.spec = text
        spec.parse()
        expected.append(spec.evaluate({"time": list(range(length)), **series})[0][1] > 0)
    assert mt.Formula(text).holds(X) == expected and len(set(expected)) == 2
