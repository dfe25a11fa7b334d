"""Scores, decisions, kept columns and comparisons, from the command line."""

import random
import re
from datetime import date, timedelta

import pytest
from cli_helpers import refusal, run, start, trips, write_csv

import minitrees as mt
from minitrees.cli.training import KINDS


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def figures(title, result):
    return [float(text) for text in re.findall(rf"{title} (\d\.\d+)", result.out)]


def loans(path="loans.csv"):
    """Of the high rates 30% go bad, and of the low ones 2%."""
    rows = [[20, "bad" if n < 60 else "good"] for n in range(200)]
    rows += [[5, "bad" if n < 4 else "good"] for n in range(200)]
    return write_csv(path, [["rate", "status"], *rows])


def patients():
    rng, rows = random.Random(0), []
    for patient in range(60):
        centre, label = rng.random(), rng.choice("ab")
        rows += [[f"P{patient}", centre + visit * 1e-5, label] for visit in range(6)]
    return write_csv("p.csv", [["patient", "x", "y"], *rows])


FULL, STUMP = ["--set", "prune=false"], ["--set", "prune=false", "--set", "max_depth=1"]


def test_a_cost_sets_the_threshold_that_is_scored_and_saved():
    result = run("fit", loans(), *STUMP, "--cost", 10, "--test", "loans.csv", "-o", "m.json")
    auc = (60 * 196 + (60 * 140 + 4 * 196) / 2) / (64 * 336)
    assert result.out.partition("loans.csv:\n")[2].startswith(f"  AUC {auc:.3f}")
    assert "bad at threshold 0.0909: precision 0.300, recall 0.938 (60 of 64 found)" in result.out
    assert run("predict", "m.json", "loans.csv").out.count("bad") == 200
    assert run("predict", "m.json", "loans.csv", "--threshold", 0.4).out.count("bad") == 0
    other = ["--positive", "good", "--threshold", 0.99]
    assert run("predict", "m.json", "loans.csv", *other).out.count("bad") == 400


def test_a_metric_that_is_asked_for_leads():
    result = run("fit", loans(), *STUMP, "--metric", "brier", "--test", "loans.csv")
    assert f"loans.csv:\n  Brier score {(0.3 * 0.7 + 0.02 * 0.98) / 2:.3f}" in result.out


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("fit iris --cost 3", "--positive"),
        ("fit iris --positive rose", "setosa"),
        ("fit diabetes --threshold 0.2", "not for numbers"),
        ("fit crabs --threshold 10", "--threshold"),
        ("fit crabs --cost 0", "--cost"),
        ("fit crabs --cost 2 --threshold 0.1", "not allowed with"),
        ("fit diabetes --metric auc", "r_squared"),
        ("fit iris --group patient", "no column 'patient'"),
        ("compare iris --metric best", "auc"),
    ],
)
def test_bad_options_are_named(arguments, cause):
    assert cause in refusal(*arguments.split())


def test_groups_are_held_out_whole_when_named_and_found_when_not():
    (grouped,) = figures("AUC", run("fit", patients(), *FULL, "--cv", 5, "--group", "patient"))
    assert grouped < 0.7
    for options in [], ["--drop", "patient"]:
        shuffled, whole = figures("AUC", run("fit", "p.csv", *FULL, "--cv", 5, *options))
        assert shuffled > 0.95 and whole < 0.7


def test_series_are_grouped_too(tmp_path):
    rows = [line.split(",") for line in trips(tmp_path / "t.csv").read_text().split()]
    write_csv(
        "g.csv", [[*row, "driver" if row[0] == "trip" else int(row[0][1:]) // 2] for row in rows]
    )
    assert "whole groups" in run("fit", "g.csv", "--id", "trip", "--group", "driver").out
    assert "one value in each series" in refusal("fit", "t.csv", "--id", "trip", "--group", "t")
    run("fit", "t.csv", "--id", "trip", "--step", 0.5, "-o", "m.json")
    kept = run("predict", "m.json", "g.csv", "--keep", "driver", "--reasons", 1).rows
    assert [row[1] for row in kept[1:]] == [str(trip // 2) for trip in range(12)]


@pytest.mark.parametrize("options", [[], ["--drop", "day"], ["--cv", 3]])
def test_a_drifting_log_is_scored_on_its_latest_rows(options):
    rows = [[date(2020, 1, 1) + timedelta(n), n * n / 7, "ab"[n // 20 % 2]] for n in range(320)]
    result = run("fit", write_csv("log.csv", [["day", "wear", "y"], *rows]), *FULL, *options)
    latest, shuffled = figures("AUC", result)
    assert "the latest by day" in result.out and latest == 0.5 and shuffled > 0.9


def test_kept_columns_come_back_as_written_beside_their_reasons():
    run("fit", loans(), *STUMP, "--cost", 10, "-o", "m.json")
    ids = ["007", "NA", "", "1e3", "8944100000000000011", "a,b", "=1+1"]
    write_csv("new.csv", [["loan", "rate"], *([id, "20.00"] for id in ids), ["x", "5"]])
    head, *rows = run("predict", "m.json", "new.csv", "--keep", "loan,rate", "--reasons", 2).rows
    assert head == ["loan", "rate", "prediction", "reason 1", "reason 2"]
    assert [row[0] for row in rows] == [*ids[:-1], "'=1+1", "x"]
    assert rows[0][1:3] == ["20.00", "bad"] and re.fullmatch(r"rate > [\d.]+", rows[0][3])
    assert rows[-1][1:] == ["5", "good", "", ""]
    with open("new.csv") as piped:
        out, _ = start("predict", "m.json", "-", "--keep", "loan", stdin=piped).communicate()
    assert out.decode().startswith("loan,prediction\n007,bad\n")


def test_compare_scores_every_kind_on_the_folds_of_cross_validate():
    rng = random.Random(0)
    rows = [[x := rng.random(), "ab"[x + rng.random() / 9 > 0.6]] for _ in range(2001)]
    lines = run("compare", write_csv("d.csv", [["x", "y"], *rows]), "--cv", 2).out.splitlines()
    table = {line.split()[0]: line.split()[1:] for line in lines if line}
    assert {word for word, kind in KINDS.items() if kind.classes} <= table.keys()
    X, y = mt.read_data("d.csv")
    for word, model in ("tree", mt.TreeClassifier()), ("forest", mt.ForestClassifier()):
        assert table[word][0] == f"{mt.cross_validate(model, X, y, 2, metric='auc').score:.3f}"
        assert table[word][2] == f"{model.fit(X, y).n_leaves_:,}"
