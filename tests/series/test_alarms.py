"""Events, false alarms and lead times; folds that share no step; and the picture."""

import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import minitrees as mt
from minitrees.cli import main

PAIRS = st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=12)


def runs(flags):
    return [range(*match.span()) for match in re.finditer("1+", "".join(f"{f:d}" for f in flags))]


@given(st.lists(PAIRS, min_size=1, max_size=3), st.randoms())
def test_the_scores_follow_their_definitions_in_any_order_of_rows(log, random):
    events, alarms, false_alarms, leads = 0, 0, 0, []
    for series in log:
        true, raised = map(runs, zip(*series))
        events, alarms = events + len(true), alarms + len(raised)
        false_alarms += sum(all(not set(a) & set(e) for e in true) for a in raised)
        for event in true:
            for alarm in [alarm for alarm in raised if set(alarm) & set(event)][:1]:
                is_old = any(series[row][0] for row in range(alarm[0], event[0]))
                leads.append(0 if is_old else event[0] - alarm[0])
    pairs = [pair for series in log for pair in series]
    order = random.sample(range(len(pairs)), len(pairs))
    X = mt.Steps([{"x": [0] * len(series)} for series in log], 2).take(order)
    scores = mt.alarm_scores(X, *zip(*(pairs[row] for row in order)), positive=True)
    assert scores[1:5] == (events, alarms, false_alarms, leads)
    assert scores.share_on == pairs.count((False, True)) / max(1, sum(not t for t, _ in pairs))


def log_file(folder, size=200):
    """A row a minute. It is hot from 4 minutes before each trip, which lasts for 2."""
    rows = (
        f"2024-01-01 {t // 60:02}:{t % 60:02}:00,{90 if 10 <= t % 20 < 16 else 20 + t % 3},"
        f"{'trip' if t % 20 in (14, 15) else 'ok'}\n"
        for t in range(size)
    )
    (folder / "log.csv").write_text("time,heat,state\n" + "".join(rows))
    return folder / "log.csv"


def read(folder, **options):
    return mt.read_series(log_file(folder), time="time", target="state", window=3, **options)


def test_with_a_horizon_the_lead_is_to_the_event_itself(tmp_path):
    X, y = read(tmp_path, horizon="12min", event="trip")  # so trip is the commoner label
    predicted = ["trip" if heat > 50 else "ok" for heat in X.steps.column("heat").cells()]
    scores = mt.alarm_scores(X, y, [predicted[step] for step in X.at])
    assert (scores.caught, scores.events, scores.false_alarms) == (10, 10, 0)
    assert scores.lead_times == [240] * 10
    assert "lead time: 4 minutes early" in str(scores)


def test_a_failure_at_the_end_is_the_last_row(tmp_path):
    path = tmp_path / "engines.csv"
    path.write_text("id,cycle,x\n" + "".join(f"{n // 10},{n},{n % 4}\n" for n in range(20)))
    X, y = mt.read_series(path, id="id", time="cycle", window=2, horizon=3, failure_at_end=True)
    scores = mt.alarm_scores(X, y, [0] * 4 + [1] * 6 + [0] * 9 + [1])
    assert (scores.lead_times, scores.in_seconds) == ([5, 0], False)


@pytest.mark.parametrize(
    ("command", "caught"),
    [("fit", 3), ("fit --cv 3", 8), ("fit --test log.csv", 10)],
)
def test_the_command_scores_alarms(tmp_path, monkeypatch, capsys, command, caught):
    monkeypatch.chdir(log_file(tmp_path).parent)
    options = "log.csv --time time --target state --window 3 --horizon 4 --set n_candidates=30"
    assert main(f"{command} {options}".split()) == 0
    printed = capsys.readouterr().out
    assert f"events caught: {caught} of {caught}" in printed and "4 minutes early" in printed


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(("horizon", "ahead"), [(None, 0), (5, 5), ("5min", 5)])
def test_no_training_label_looks_into_a_test_window(tmp_path, count, horizon, ahead):
    X, _ = read(tmp_path, horizon=horizon)
    for train, test in X.own_folds(count, 0)[0]:
        assert X.at[max(train)] + ahead + 1 == X.at[min(test)] - 2


def test_the_size_of_a_test_is_the_one_asked_for():
    for series in [{"x": range(100)}], [{"x": range(10)}] * 10:
        assert len(mt.train_test_split(mt.Steps(series, 3), [0, 1] * 50, 0.4)[3]) == 40


def test_a_report_scores_the_latest_stretch_and_draws_it(tmp_path):
    X, y = read(tmp_path, horizon=4)
    model = mt.GrammarTreeClassifier(n_candidates=30).fit(X, y)
    for test, caught in (None, "3 of 3"), ((X, y), "10 of 10"):
        mt.report(model, tmp_path / "page.html", (X, y), test)
        page = (tmp_path / "page.html").read_text()
        assert f"{caught} (an event is a run of trip)" in page and "4 minutes early" in page
        assert "Events and alarms over time" in page


def test_a_long_log_makes_no_larger_a_picture():
    def log(size):
        heat = [None if t % 7 == 3 else 90 * (t % 10 < 2) for t in range(size)]
        return mt.Steps({"<heat>": heat}, 2), ["<on>" if value else "off" for value in heat]

    model = mt.GrammarTreeClassifier(n_candidates=30).fit(*log(200))
    pictures = [mt.draw(model, format="svg", data=log(size)) for size in (2_000, 20_000)]
    assert len(pictures[1]) < len(pictures[0]) < 100_000
    assert "<heat>: 0 to 90" in "".join(ElementTree.fromstring(pictures[1]).itertext())
