"""A case per row: windows, early warning, episodes and numbers as targets."""

import io
import random
import re
from itertools import accumulate, groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minitrees as mt
from minitrees.temporal.looking_back import evaluator_for
from minitrees.temporal.splitter.candidates import Candidate


def pump(seed, size=600):
    """A log whose label is that the heat has passed 9 in the last 4 steps."""
    rng = random.Random(seed)
    heat = [rng.uniform(10, 12) if rng.random() < 0.05 else rng.uniform(0, 8) for _ in range(size)]
    log = {"heat": heat, "flow": [rng.gauss(4, 3) for _ in heat]}
    return log, [int(max(heat[max(at - 3, 0) : at + 1]) > 9) for at in range(size)]


def read(text, **options):
    return mt.read_series(io.StringIO(text.replace(" / ", "\n") + "\n"), **options)


def root(model):
    return str(model.ensemble_.members[0].predicates[1])


def test_a_planted_rule_is_found_with_its_real_window(tmp_path):
    (log, y), (later, truth) = pump(0), pump(1)
    model = mt.GrammarTreeClassifier().fit(mt.Steps(log, 12), y)
    assert root(model) == "F[-3,0](heat > 9)" and model.n_leaves_ == 2
    mt.save(model, tmp_path / "m.json")
    loaded = mt.load(tmp_path / "m.json")
    assert loaded.predict(later) == truth and str(loaded) == str(model)
    assert "in the last 4 steps" in str(model) and "600 cases" in str(model)
    case, hot = mt.Steps(later, 12).row(truth.index(1, 50)), loaded.rules()[0]
    assert loaded.predict_one(case) == loaded.explain(case).prediction == hot.prediction == 1
    assert hot.premises[0].holds(case)


@pytest.mark.parametrize(
    "model",
    [
        mt.GrammarForestClassifier(n_estimators=10),
        mt.RulesetClassifier(),
        mt.BaggingClassifier(n_estimators=2),
        mt.BaggingClassifier(n_estimators=2, estimator=mt.GrammarForestClassifier(n_estimators=3)),
        mt.GrammarTreeRegressor(),
        mt.GrammarForestRegressor(n_estimators=10),
    ],
    ids=repr,
)
def test_every_series_model_learns_from_steps(model, tmp_path):
    (log, y), (later, truth) = pump(0, 300), pump(1, 300)
    mt.save(model.fit(mt.Steps(log, 12), y), tmp_path / "m.json")
    loaded = mt.load(tmp_path / "m.json")
    assert loaded.score(later, truth) > 0.9 and loaded.predict(later) == model.predict(later)
    assert loaded.explain(mt.Steps(later, 12).row(40)).prediction == loaded.predict(later)[40]


GRAMMARS = [
    "temporal",
    "classic",
    mt.Grammar.parse(
        "t = F(c and F[1,?(2)](c)) | c U c | F(stays(c, 2)) | G[$half](c) | mean(change(`a`)) > ?"
        " c = `a` > ? | `b` < ?(0.3)"
    ),
]


@pytest.fixture(scope="module", params=[(g, 6) for g in GRAMMARS] + [("temporal", "9s")])
def overgrown(request):
    """A tree with many kinds of test, since it is fitted to noise."""
    (grammar, window), rng = request.param, random.Random(0)
    log = {name: [rng.randint(0, 9) for _ in range(120)] for name in "ab"}
    log["t"] = list(accumulate(rng.randint(1, 4) for _ in range(120)))
    model = mt.GrammarTreeClassifier(grammar=grammar, prune=False, n_candidates=200)
    return model.fit(mt.Steps(mt.SeriesSet(log, time="t"), window), rng.choices("xy", k=120))


ROWS = st.lists(
    st.tuples(st.integers(0, 9), st.none() | st.integers(0, 9), st.integers(0, 5)),
    min_size=1,
    max_size=16,
)


@settings(max_examples=25)
@given(ROWS, ROWS)
def test_a_step_depends_on_its_window_and_on_no_other_rows(overgrown, rows, later):
    def answers(rows):
        a, b, gaps = zip(*rows)
        log = {"a": a, "b": b, "t": list(accumulate(gaps))}
        steps = mt.Steps(mt.SeriesSet(log, time="t"), overgrown.schema_.window)
        return steps, overgrown.predict_proba(steps)

    overgrown.schema_ = overgrown.schema_._replace(spacing=None)
    steps, expected = answers(rows)
    assert overgrown.n_leaves_ > 5
    assert answers(rows + later)[1][: len(rows)] == expected
    assert answers(rows[-len(steps.row(-1)["a"]) :])[1][-1] == expected[-1]


@pytest.mark.parametrize(
    "rule",
    [
        "F(`a` > ?)",
        "G(`a` < ?)",
        "not F(`b` > 4 and G[1,2](`a` > ?))",
        "G(`a` > ? -> `b` < 5)",
        "`b` > 2 U `a` < ?",
        "sd(`a`) > ?",
    ],
)
@pytest.mark.parametrize("window", [4, 60])
def test_critical_values_agree_with_evaluating_each_threshold(rule, window):
    rng = random.Random(1)
    log = [{name: [rng.gauss(4, 2) for _ in range(70)] for name in "ab"} for _ in range(2)]
    steps, grammar = mt.Steps(log, window), mt.Grammar.parse(f"test = {rule}")
    evaluator = evaluator_for(steps, grammar.operators, 10)
    candidate = Candidate.of(evaluator, grammar.sample(1)[0])
    for threshold in 1.5, 2.01, 4, 6, 7.5:
        text = grammar.operators.show(candidate.expression).replace("?", str(threshold))
        held = evaluator.members(mt.Formula(text).expression)
        found = [score > candidate.sign * threshold for score in candidate.scores]
        assert found == [bool(held >> case & 1) for case in range(140)]


def test_a_formula_that_leaves_the_window_is_refused():
    steps = mt.Steps({"x": [1, 2, 3, 4]}, 3)
    with pytest.raises(mt.MinitreesError, match=r"try G\[-2,0\]\(x > 0\)"):
        mt.Formula("G(x > 0)").holds(steps)
    grammar = mt.Grammar.parse("test = change_over(`x`, 5) > ?")
    with pytest.raises(mt.MinitreesError, match="outside the window of 3 steps"):
        mt.GrammarTreeClassifier(grammar=grammar).fit(steps, [0, 0, 1, 1])


@pytest.mark.parametrize("window", [0, -3, 2.5, "soon", "5 parsecs", None, True, "30min"])
def test_a_bad_window_is_refused(window):
    with pytest.raises(mt.MinitreesError, match="window"):
        mt.Steps({"x": [1, 2]}, window)


def test_cases_are_in_the_files_order_and_see_their_own_series():
    text = "m,t,x,y / b,2,20,1 / a,1,1,0 / b,1,10, / a,3,3,1 / a,2,2,0"
    for step in None, 0.5:
        X, y = read(text, id="m", time="t", window="1s", step=step)
        seen = [[x for x in X.row(case)["x"] if x] for case in range(4)]
        assert (seen, y, X.ids) == ([[10, 20], [1], [2, 3], [1, 2]], [1, 0, 1, 0], list("baaa"))
    with pytest.raises(mt.MinitreesError, match="--window"):
        read(text, id="m", time="t", target="y")


def test_a_horizon_leaves_out_the_rows_whose_answer_is_not_known():
    states = ["ok", "ok", "ok", "bad", "ok", "ok", "ok", "ok"]
    text = "t,x,state / " + " / ".join(f"{t * 60},{t % 3},{s}" for t, s in enumerate(states))
    for horizon in 2, "2min":
        X, y = read(text, time="t", window=3, horizon=horizon)
        assert y == ["ok", "bad", "bad", "bad", "ok", "ok"] and list(X.at) == list(range(6))
    with pytest.raises(mt.MinitreesError, match="--window"):
        read(text, time="t", horizon=2)


def test_the_end_of_a_series_as_the_event():
    text = "m,t,x / a,0,1 / a,10,3 / a,30,2 / b,5,7 / b,6,4"
    options = {"id": "m", "time": "t", "window": 2, "failure_at_end": True}
    assert read(text, **options)[1] == [30, 20, 0, 1, 0]
    assert read(text, horizon=1, **options)[1] == [0, 1, 1, 1, 1]
    assert read(text, horizon=0, **options)[1] == [0, 0, 1, 0, 1]


def drifting(seed):
    """Runs of one label, which only `light` explains. The other channels wander."""
    rng = random.Random(seed)
    y = [run % 2 for run in range(30) for _ in range(rng.randint(20, 60))]
    log = {name: list(accumulate(rng.gauss(0, 1) for _ in y)) for name in "abc"}
    runs = [run for run, (_, rows) in enumerate(groupby(y)) for _ in rows]
    log["light"] = [100 * (label or run == 8) + rng.gauss(0, 5) for label, run in zip(y, runs)]
    return mt.Steps(log, 10), y, runs


@pytest.mark.parametrize("prune", [None, False])
def test_no_leaf_rests_on_one_episode(prune):
    X, y, runs = drifting(0)
    model = mt.GrammarTreeClassifier(prune=prune).fit(X, y)
    for leaf in model.ensemble_.members[0].leaves:
        assert len({runs[row] for row in model.node_members(X)[leaf + 1]}) > 1
    assert prune is False or (model.n_leaves_ == 2 and "light" in root(model))


def wandering(rng, size, memory):
    return list(accumulate((rng.gauss(0, 1) for _ in range(size)), lambda x, e: memory * x + e))


def test_a_short_cause_is_found_in_a_generous_window():
    x = [round(value) for value in wandering(random.Random(0), 1000, 0.95)]
    y = [int(min(x[max(at - 6, 0) : at + 1]) > 2) for at in range(1000)]
    model = mt.GrammarTreeClassifier().fit(mt.Steps({"x": x}, 200), y)
    assert root(model) == "F[-6,0](x < 2.5)" and model.n_leaves_ == 2


@pytest.mark.parametrize("window, ends", [(30, "-20,-15"), ("1h", "-40min,-30min")])
def test_both_ends_of_a_window_are_fitted(window, ends):
    rng = random.Random(0)
    valve = [rng.random() < 0.02 for _ in range(1000)]
    y = [int(any(valve[max(at - 20, 0) : max(at - 14, 0)])) for at in range(1000)]
    log = mt.SeriesSet([{"valve": valve, "t": range(0, 120_000, 120)}], time="t")
    model = mt.GrammarTreeClassifier().fit(mt.Steps(log, window), y)
    assert root(model) == f"F[{ends}](valve)" and model.n_leaves_ == 2
    for written, found in ("12,22", "-22,-12"), ("?(0),?(25)", "-20,-15"), ("$recent", "-20,-15"):
        own = mt.GrammarTreeClassifier(grammar=mt.Grammar.parse(f"test = F[{written}](`valve`)"))
        assert root(own.fit(mt.Steps(log, 30), y)) == f"F[{found}](valve)"


def test_the_start_of_a_series_is_not_told_by_noise():
    rng = random.Random(0)
    fleet = [{"oil": [rng.gauss(5, 1) for _ in range(40)]} for _ in range(12)]
    y = [rng.gauss(10 * (at < 9), 3) for _ in fleet for at in range(40)]
    assert root(mt.GrammarTreeRegressor().fit(mt.Steps(fleet, 10), y)) == "count[-9,0](true) >= 10"


def test_no_summary_stands_for_having_a_value():
    rng = random.Random(0)
    x = [rng.uniform(50, 200) if at % 20 == 19 else None for at in range(400)]
    grammar = mt.Grammar.parse("test = sd(`x`) > ? | F(`x` > ?)")
    y = [int(at > 18 and (at + 1) % 20 < 5) for at in range(400)]
    assert root(mt.GrammarTreeClassifier(grammar=grammar).fit(mt.Steps({"x": x}, 5), y))[0] == "F"


def test_a_few_episodes_at_random_get_no_rule():
    for seed in range(6):
        rng = random.Random(seed)
        log = {name: wandering(rng, 400, 0.9) for name in "ab"}
        starts = rng.sample(range(0, 400, 40), 3)
        y = [int(any(0 <= at - start < 25 for start in starts)) for at in range(400)]
        assert mt.GrammarTreeClassifier().fit(mt.Steps(log, 10), y).n_leaves_ == 1


def test_unrelated_channels_are_subtracted_only_if_their_levels_overlap():
    rng, levels = random.Random(0), {"vibration": 2, "inflow": 10, "outflow": 11}
    log = {name: [rng.gauss(level, 1) for _ in range(200)] for name, level in levels.items()}
    grammar = mt.Grammar.parse("v = $difference").for_data(mt.Steps(log, 5))
    assert list(map(str, grammar.enumerate())) == ["inflow - outflow"]


def test_a_long_log_is_thinned_but_its_counts_are_true():
    log, y = pump(2, 9000)
    model = mt.GrammarTreeClassifier().fit(mt.Steps(log, 12), y)
    counts = [stats.counts for stats in model.ensemble_.members[0].stats]
    assert counts == [(y.count(0), sum(y)), (0, sum(y)), (y.count(0), 0)]


@pytest.mark.parametrize("n_series", [1, 8])
@pytest.mark.parametrize("count", [1, 3])
def test_no_window_reaches_from_a_test_row_to_a_training_row(n_series, count):
    steps = mt.Steps([{"x": range(at * 100, at * 100 + 60)} for at in range(n_series)], 5)
    folds, _ = steps.own_folds(count, 0)
    assert len(folds) == count
    for train, test in folds:
        seen = [{x for case in part for x in steps.row(case)["x"]} for part in (train, test)]
        assert all(seen) and seen[0].isdisjoint(seen[1])


def test_a_difference_is_used_only_where_it_is_needed_and_allowed():
    rng = random.Random(3)
    drift = list(accumulate(rng.gauss(0, 1) for _ in range(600)))
    y = [at // 20 % 2 for at in range(600)]
    inlet = [level + rng.gauss(0, 0.1) for level in drift]
    steps = mt.Steps({"inlet": inlet, "outlet": [d + label for d, label in zip(drift, y)]}, 5)
    assert "inlet - outlet" in root(mt.GrammarTreeClassifier().fit(steps, y))
    assert " - " not in str(mt.GrammarTreeClassifier(differences=False).fit(steps, y))
    far = mt.Steps({"inlet": inlet, "outlet": [900 + d for d in drift]}, 5)
    assert "-" not in {
        e[0] for e in mt.Grammar.parse("v = $difference | 1").for_data(far).enumerate() if e != 1
    }


def test_numbers_for_whole_series():
    def data(seed):
        rng = random.Random(seed)
        peaks = [rng.uniform(5, 15) for _ in range(80)]
        series = [[peak, *(rng.random() for _ in range(11))] for peak in peaks]
        return [{"x": rng.sample(values, 12)} for values in series], [3 * peak for peak in peaks]

    tree = mt.GrammarTreeRegressor(n_candidates=200)
    assert tree.fit(*data(0)).score(*data(1)) > 0.85
    assert (
        mt.GrammarForestRegressor(n_estimators=10, n_candidates=200).fit(*data(0)).score(*data(1))
        > 0.95
    )
    assert tree.set_params(max_leaves=3).fit(*data(0)).n_leaves_ == 3


def test_from_a_file_to_an_answer_for_each_row(tmp_path, capsys):
    from minitrees.cli import main

    (log, y), file, model = pump(0), str(tmp_path / "log.csv"), str(tmp_path / "m.json")
    rows = [
        f"{t},{heat},{flow},{label}" for t, heat, flow, label in zip(range(600), *log.values(), y)
    ]
    (tmp_path / "log.csv").write_text("\n".join(["time,heat,flow,alarm", *rows]))
    assert not main(["fit", file, "--window", "12", "-o", model])
    assert re.search(r"later than the training rows.*F\[-3,0\]", capsys.readouterr().out, re.S)
    assert not main(["predict", model, file])
    assert capsys.readouterr().out.split() == ["prediction", *map(str, y)]
    assert not main(["fit", file, "--window", "3", "--failure-at-end", "--no-score"])
    assert "GrammarTreeRegressor" in capsys.readouterr().out


@pytest.mark.parametrize("window, noted", [(3, True), ("3", True), ("5min", False)])
def test_uneven_times_matter_only_to_a_window_that_counts_steps(window, noted):
    X, _ = read("time,x,y / 0,1,a / 60,2,b / 400,3,a", window=window)
    assert any("counts as one step" in note for note in X.steps.notes) == noted


@pytest.mark.parametrize(
    "formula, reason",
    [
        ("heat > 9", "heat is 5 now"),
        ("F[-3,0](heat > 9)", "3 steps ago, heat was 11"),
        ("F[-1,0](heat > 9)", "heat is 5 now, its highest in the last 2 steps"),
        ("F[-2,-1](heat > 9)", "2 steps ago, heat was 4, its highest from 2 to 1 step ago"),
        ("mean[-1,0](heat) > 9", "the mean of heat in the last 2 steps is 3.5 now"),
        ("F[-2,0](door)", "door holds at no step in the last 3 steps"),
        (
            "F[-2,0](heat > 3 and door)",
            "heat > 3 at 2 steps (2 steps ago, now), and door holds at none of them",
        ),
    ],
)
def test_the_evidence_for_a_row_counts_back_from_it(formula, reason):
    log = {"heat": [0, 0, 3, 11, 4, 2, 5, 1], "door": [False] * 8}
    assert mt.Formula(formula).evidence(mt.Steps(log, window=5).take([6])).text == reason


def test_groups_within_one_recording_keep_the_gap_at_each_cut():
    X = mt.Steps([{"x": list(range(40))}], window=5)
    days = [step // 10 for step in range(40)]
    train, test, _, _ = mt.train_test_split(X, list(map(float, range(40))), groups=days)
    assert len(test) == 10
    assert list(train.at) == [s for s in range(40) if all(abs(s - t) >= 5 for t in test.at)]


def test_a_value_on_each_machines_first_row_holds_for_all_its_rows():
    rng, kinds = random.Random(0), ["old", "new"] * 4
    log = [{"pump": [kind] + [None] * 79, "x": [rng.random() for _ in range(80)]} for kind in kinds]
    y = [kind == "old" and x > 0.7 for kind, one in zip(kinds, log) for x in one["x"]]
    model = mt.GrammarTreeClassifier(n_candidates=200).fit(mt.Steps(log, 5), y)
    assert 'pump == "' in str(model) and model.score(log, y) > 0.99
    exported = {}
    exec(mt.export(model, "python"), exported)
    for monitor in mt.Monitor(model), exported["Monitor"]():
        rows = (dict(zip(log[0], cells)) for cells in zip(*log[0].values()))
        assert list(map(monitor.update, rows)) == model.predict(log[:1])
