"""Windows that reach back or are in real time, arithmetic, other spellings, and margins."""

import math
import random
import statistics
from datetime import datetime, timedelta

import pytest

import minitrees as mt
from minitrees.cli import main
from minitrees.temporal.evaluator import Evaluator
from minitrees.temporal.language import OPERATORS


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("G[-7,0](x > 1)", "x is always above 1 in the last 8 steps"),
        ("not F[-8min,0](x > 1)", "x is never above 1 in the last 8 minutes"),
        ("mean[-1h,0](x) > 3 and p", "the mean of x in the last hour is above 3 and p is true"),
        ("F[-5,-1](p)", "p is true at some step in the 5 steps before"),
        ("G[-inf,0](p)", "p is always true so far"),
        ("F[-2,3](p)", "p is true at some step from 2 steps earlier to 3 steps later"),
        (
            "p since[0,90s] q",
            "p is true ever since a step in the last 90 seconds at which q is true",
        ),
        ("G(p -> F[0,2h](q))", "whenever p is true, q is true then or within the next 2 hours"),
        ("F[0,1d](p)", "p is true at some step in the first day"),
        ("F[29,29](x > 1)", "x is above 1 at step 29"),
        ("mean[29,29](x) > 1", "the mean of x at step 29 is above 1"),
        ("F(x / (y + 1) > 2)", "x divided by (y plus 1) is above 2 at some step"),
    ],
)
def test_english(text, english):
    assert mt.Formula(text).english() == english
    assert str(mt.Formula(text)) == text


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("always[0:5](a implies b until[1:2] c)", "G[0,5](a -> b U[1,2] c)"),
        ("once[1:5] a and historically b > 1", "F[-5,-1](a) and G[-inf,0](b > 1)"),
        ("next a or prev(b)", "G[1,1](a) or G[-1,-1](b)"),
        ("once[0:1.5h](a)", "F[-90min,0](a)"),
        ("F[0s,0.25s](a)", "F[0,250ms](a)"),
        ("a + b * c > -d", "(a + (b * c)) > (0 - d)"),
        ("a-1 > 2*-3", "a - 1 > 2 * -3"),
    ],
)
def test_other_spellings(text, same):
    assert mt.Formula(text) == mt.Formula(same)


@pytest.mark.parametrize(
    "word",
    ["implies", "until", "once", "historically", "since", "next", "prev", "seconds", "h", "min"],
)
def test_every_word_can_name_a_channel_or_a_plugins_operator(word):
    formula = mt.Formula(f"F({word} > 1 and {word} since {word}) and {word} - 1 < 1")
    assert formula.channels() == [word] and formula.holds([{word: [1, 2]}]) == [True]
    assert mt.Formula(str(formula)) == formula

    def double(x: mt.Signal) -> mt.Signal:
        return [2 * value for value in x]

    plugin, double.__name__ = mt.Plugin("mine"), word
    plugin.operator("twice {0}")(double)
    formula = mt.Formula(f"{word}(x) == 4", [plugin])
    assert str(formula) == f"{word}(x) == 4" and formula.holds([{"x": [2]}]) == [True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("F[1,2h](p)", "both ends a unit"),
        ("F[0,5m](p)", "the units are .*min.*, not m"),
        ("F[1h,5min](p)", "ends before it starts"),
        ("x > 5s", "not a duration"),
        ("once[-3,0](p)", r"once\[0,5\]"),
        ("p since[-3,0] p", "from 0 up"),
        ("F[0,1h](p)", "needs time stamps"),
        ("G(change(x) < 5)", r"G\[1,inf\]"),
        ("G[1,9](p and abs(change_over(x, 3)) < 5)", r"G\[3,inf\]"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(mt.MinitreesError, match=message):
        mt.Formula(text).holds([{"x": [1, 1], "p": [True, True]}])


def test_a_formula_about_the_past_says_that_step_0_has_none():
    notes = []
    with mt.listen(lambda event: notes.append(event.text), "note"):
        assert mt.Formula("G[-2,0](x < 5)").holds([{"x": [1, 9]}]) == [True]
        assert mt.Formula("G(G[-2,0](x < 5))").holds([{"x": [1, 9]}]) == [False]
    assert len(notes) == 1 and "G(...)" in notes[0]


@pytest.mark.parametrize("terms", [17, 51, 2000])
def test_a_row_of_terms_may_be_long(terms):
    text = " or ".join(f"x == {k}" for k in range(terms))
    formula = mt.Formula(text)
    assert str(formula) == text and "(" not in formula.english()
    assert formula.holds([{"x": [terms - 1]}, {"x": [terms]}]) == [True, False]


def test_a_wide_window_loses_no_precision():
    rng = random.Random(0)
    x = [1e18] + [rng.gauss(1e9, 1e-3) for _ in range(29_999)]
    evaluator = Evaluator(mt.SeriesSet([{"x": x}]), OPERATORS)
    for step in 1, 20_000, 29_990:
        seen = x[step : step + 9001]
        assert evaluator.values(("mean", ("window", 0, 9000), "x"))[step] == statistics.fmean(seen)
        deviation = evaluator.values(("sd", ("window", 0, 9000), "x"))[step]
        assert deviation == pytest.approx(statistics.pstdev(seen), rel=1e-9)
    assert mt.Formula("G(sd[0,9000](x) < 9)").holds([{"x": x}, {"x": x[1:]}]) == [False, True]


@pytest.mark.parametrize(
    ("text", "margin", "truth"),
    [
        ("G(x < 10)", 2, True),
        ("F(x > 10)", -2, False),
        ("F(x >= 8)", 0, True),
        ("F(x > 8)", 0, False),
        ("x != 5", 2, True),
        ("G(gap < 5)", -math.inf, False),
        ("not F(gap >= 5)", 4, True),
        ("x / (x - 7) > 0", -math.inf, False),
        ("G[5,6](x < 0)", math.inf, True),
        ("stays(x > 1, 2)", 6, True),
        ("stays(x > 1, 3)", -math.inf, False),
        ("G(mode == 'run' -> x < 9)", 1, True),
    ],
)
def test_margins(text, margin, truth):
    X = [{"x": [7, 8], "gap": [1, None], "mode": ["idle", "run"]}] * 2
    assert mt.Formula(text).robustness(X) == [margin] * 2
    assert mt.Formula(text).holds(X) == [truth] * 2


START = datetime(2024, 1, 1)
LATER = [timedelta(minutes=minutes) for minutes in (0, 60, 61)]
SOON = mt.Formula("F[0,1h](x == 2) and not F[0,1h](x == 3)")


@pytest.mark.parametrize(
    "stamps",
    [[0, 3600, 3660], LATER, [START + d for d in LATER], [f"{START + d}Z" for d in LATER]],
)
def test_stamps_from_python_stay_with_their_series(stamps):
    X = mt.SeriesSet([{"x": [9], "at": stamps[:1]}, {"x": [1, 2, 3], "at": stamps}], time="at")
    assert X.names == ["x"] and [t - X.times[0] for t in X.times] == [0, 0, 3600, 3660]
    assert SOON.holds(X) == [False, True] and SOON.holds(X.take([1, 0])) == [True, False]
    assert SOON.holds([X.row(1)]) == [True]


def test_bad_stamps_are_refused():
    for stamps, message in ([2, 1], "step 1: 1 is before"), ([1, None], "None is not a time"):
        with pytest.raises(mt.MinitreesError, match=message):
            mt.SeriesSet([{"x": [1, 2], "at": stamps}], time="at")
    with pytest.raises(mt.MinitreesError, match="no channel 'at'"):
        mt.SeriesSet([{"x": [1, 2]}], time="at")


def test_a_model_that_needs_no_times_overlooks_bad_ones():
    X = mt.SeriesSet([{"x": [x, x], "at": [0, 1]} for x in (0, 0, 9, 9)], time="at")
    model = mt.GrammarTreeClassifier(n_candidates=50, prune=False).fit(X, list("aabb"))
    assert model.predict([{"x": [9, 9], "at": ["Monday", "Tuesday"]}]) == ["b"]


def test_a_model_with_a_window_in_time_is_saved_explained_and_exported(tmp_path):
    cases = [{"x": [0, 1], "at": [0, delay]} for delay in (10, 20, 30, 100, 200, 300)]
    labels = ["quick"] * 3 + ["slow"] * 3
    model = mt.GrammarTreeClassifier(grammar=mt.Grammar.parse("t = F[0,d](x > 0)  d = 1min | 1h"))
    mt.save(model.fit(X := mt.SeriesSet(cases, time="at"), labels), tmp_path / "m.json")
    assert mt.load(tmp_path / "m.json").predict(cases) == labels
    assert "in the first minute" in str(model.explain(X.row(0)))
    exec(mt.export(model), exported := {})
    assert list(map(exported["predict"], cases)) == labels


def test_a_fit_keeps_no_formula_that_could_not_be_read_back():
    grammar = mt.Grammar.parse("t = F[1,1](`p` since[n,1] `p`)  n = -2")
    model = mt.GrammarTreeClassifier(grammar=grammar)
    assert "since" not in str(model.fit([{"p": [True] * 2}, {"p": [False] * 2}] * 4, [0, 1] * 4))


EVENTS = """case,time,event,dose
a,2024-01-01 10:00,ask,1
a,2024-01-01 10:00,answer,2
b,2024-01-01 10:00,answer,3
b,2024-01-01 10:00,ask,4
b,2024-01-01 11:01,answer,5
"""


def test_monitor_keeps_the_order_of_ties_and_can_fail_a_check(tmp_path, capsys):
    (path := tmp_path / "log.csv").write_text(EVENTS)

    def monitor(text, *options):
        status = main(["monitor", text, str(path), "--id", "case", *options])
        return status, capsys.readouterr().out.replace('"', "").split()[1:]

    answered = "G(event == 'ask' -> F[0,1h](event == 'answer'))"
    assert monitor(answered) == (0, ["a,True", "b,False"])
    assert monitor(answered, "--check") == (1, ["a,True", "b,False"])
    assert monitor("G(dose < 5.1)", "--check", "--margin") == (0, ["a,True,3.1", "b,True,0.1"])
