import math

import pytest

import minitrees as mt

LOG = {
    "a": [0, 0, 5, 0, 0, 0, 1, 0],
    "b": [1, 1, 1, 1, -3, 1, None, 1],
    "door": [False, True, True, False, True, True, True, False],
    "mode": ["idle"] * 2 + ["run"] * 6,
}


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("G[2,5](a < 1)", "a is always below 1 from step 2 to 5"),
        ("not G(a < 1)", "a is not always below 1"),
        ("not F[3,inf](a >= 1)", "a is never at least 1 from step 3 on"),
        ("not (a < 1)", "a is not below 1 at the first step"),
        (
            "F(a > 3 and F[1,5](b < -2))",
            "at some step, a is above 3 and then b is below -2 within the next 5 steps",
        ),
        (
            "G(door -> F[0,2](mode == 'run'))",
            'whenever door is true, mode is "run" then or within the next 2 steps',
        ),
        (
            "F(door and F[3,3](a > 1))",
            "at some step, door is true and then 3 steps later a is above 1",
        ),
        ("F(stays(door, 5))", "at some step, door is true for 5 steps in a row"),
        (
            "F(G[0,4](door))",
            "at some step, door is always true from then to 4 steps later (or to the end)",
        ),
        ("not (count(not door) > 7)", "(door is not true) for at most 7 steps in all"),
        (
            "not (share[2,9](a > 1) >= 0.25)",
            "it is not so that a is above 1 for at least 25% of the steps from step 2 to 9",
        ),
        ("sd[0,3](a - b) > 1", "the standard deviation of (a minus b) from step 0 to 3 is above 1"),
        ("F(change_over(a, 4) < 0)", "the 4-step change in a is below 0 at some step"),
        ("door U a > 1", "door is true from the start until, at some step, a is above 1"),
        ("F(`x\\u{1b}` > 1)", "x\\x1b is above 1 at some step"),
    ],
)
def test_english(text, english):
    assert mt.Formula(text).english() == english


@pytest.mark.parametrize(
    ("text", "holds", "why"),
    [
        ("F(a > 0.5)", True, "a is 5 at step 2"),
        ("F[3,9](a > 2)", False, "a is 1 at step 6, its highest from step 3 to 7"),
        ("G(b > -9)", False, "b is missing at step 6"),
        ("F(a > 3 and F[1,5](b < -2))", True, "a is 5 at step 2; b is -3 at step 4"),
        (
            "F(a > 0 and F[3,5](b < 0))",
            False,
            "a > 0 at 2 steps (2, 6), and F[3,5](b < 0) holds at none of them",
        ),
        ("F(stays(door, 3))", True, "door holds at every step from step 4 to 6"),
        ("F(stays(door, 4))", False, "door holds for at most 3 steps in a row"),
        ("mean[1,2](a) > 2", True, "the mean of a from step 1 to 2 is 2.5"),
        ("mean[0,2](a) < 1.6668", True, "the mean of a from step 0 to 2 is 1.6666666666666667"),
        ("door U[1,2] mode == 'run'", False, "door is False at step 0; mode is run at step 2"),
        ("G[20,30](a > 9)", True, "the window has no steps; the series ends at step 7"),
        ("a > 1 or b > 0", True, "b is 1 at step 0"),
    ],
)
def test_evidence(text, holds, why):
    assert mt.Formula(text).evidence(LOG)[:2] == (holds, why)


def test_traces_have_what_a_picture_needs():
    spike, dip = mt.Formula("F[1,2](a > 3 and F[1,3](b < -2))").evidence(LOG).traces
    assert spike[:6] == ("a", LOG["a"], (1, 2), ">", 3, [2])
    assert (dip.label, dip.window, dip.threshold, dip.steps) == ("b", (2, 5), -2, [4])
    (spread,) = mt.Formula("range[3,20](a) > 2").evidence(LOG).traces
    assert spread[2:8] == ((3, 7), ">", None, [], "range", 1)
    assert [t.label for t in mt.Formula("F(stays(door, 6))").evidence(LOG).traces] == ["door"]


def test_channels_windows_and_rounding():
    formula = mt.Formula("F[2,4](change(a) > 0.126 and stays(b < 3, 3)) or G(a < 9)")
    assert formula.channels() == ["a", "b"]
    assert formula.windows() == [("a", 1, 4), ("b", 2, 6), ("a", 0, math.inf)]
    assert "change(a) > 0.13 " in str(formula.rounded(2))


@pytest.mark.parametrize(
    ("text", "simple"),
    [
        ("not not F(F(a > 1 and a > 2))", "F(a > 2)"),
        ("G(not (a < 1))", "not F(a < 1)"),
        ("not (a < 1)", "not (a < 1)"),
        ("G(a <= a)", "G(a <= a)"),  # false where a is missing
        ("F(a < a or door)", "F(door)"),
        ("count(door) > 2.5", "count(door) >= 3"),
        ("G[1,2](false)", "G[1,2](false)"),  # true for a series of one step
        ("G[0,0](stays(door, 1))", "door"),
    ],
)
def test_simplified(text, simple):
    assert str(mt.Formula(text).simplified()) == simple


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("a->b->c", "a -> b -> c"),
        ("(a -> b) -> c", "(a -> b) -> c"),
        ("(a or (b and ((not c) U d)))", "a or b and not c U d"),
        ("not x<1 U[0,inf] y>-1e-3", "not (x < 1) U y > -0.001"),
        ("(x) - (y - -1) > 0.0", "x - (y - -1) > 0"),
        ("`not` and `U` and `a\\`b` == 'it\\'s'", '`not` and `U` and `a\\`b` == "it\'s"'),
        ("always(implies(x > 1.0, TRUE))", "G(x > 1 -> true)"),
    ],
)
def test_precedence_and_quoting(text, printed):
    assert str(mt.Formula(text)) == printed
    assert mt.Formula(printed) == mt.Formula(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("G(a > 1", r"line 1, column 8: expected '\)', but found the end\n  G\(a > 1\n {9}\^"),
        ("a && b", "write 'and'"),
        ("a = 1", "write '=='"),
        ("1 < a < 2", "do not chain"),
        ("F[3,1](door)", "ends before it starts"),
        ("F[5](door)", r"write a window as \[first,last\]"),
        ("g(a > 1)", "did you mean G"),
        ("a - 1", "needs a condition, not a signal"),
        ("G(a > 1, b)", "takes a condition, but was given 2"),
        ("stays(door, 2.5)", "whole number .* not 2.5"),
        ("a > ?", "belongs in a grammar"),
        ("mode == idle", "no channel 'idle'.*needs quotes"),
        ("mode > 1", "holds categories"),
        ("F(mode)", "holds categories"),
        ("door == 'true'", "without quotes"),
        ("G(mode == 'Run' -> door)", "letter case matters"),
        ("a == 'x'", "is numeric"),
        ("F[0,1e10](door)", "1,000,000,000"),
        ("not " * 51 + "door", "limit of 50 levels"),
        ("(" * 5000, "limit of 50 levels"),
        (" -> ".join(["door"] * 5000), "limit of 50 levels"),
        (" " * 100_001, "limit of 100,000 characters"),
        ("`\\" * 45_000, "never closed"),
        (None, "must be text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors(text, message):
    with pytest.raises(mt.MinitreesError, match=message):
        mt.Formula(text).holds([LOG])


def test_wide_windows_are_cheap():
    series = mt.SeriesSet([{"x": [0.0] * 20_000 + [1.0]}])
    assert mt.Formula("G(F[0,1000000000](x > 0)) and mean(x) > 0").holds(series) == [True]
    assert mt.Formula("F(stays(x < 1, 1000000000))").holds(series) == [False]
    assert mt.Formula("G(mean(x) > 0 and range(x) <= 1 and sd(x) <= 0.5)").holds(series) == [True]


def test_missing_values_and_absent_categories_get_a_note():
    notes = []
    with mt.listen(lambda event: notes.append(event.text), "note"):
        for text in "G(a < 9)", "not F(b >= 9)", "G(b < 9)", "F(mode == 'alarm')":
            mt.Formula(text).holds([LOG])
    assert (
        len(notes) == 2 and "missing values in 'b'" in notes[0] and "only 'idle', 'run'" in notes[1]
    )
