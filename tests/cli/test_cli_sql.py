"""From a file with a rare class to decisions and probabilities in a database, with no glue."""

import csv
import sqlite3
from random import Random

import pytest
from cli_helpers import attempt


@pytest.fixture
def loans(tmp_path):
    rng, lines = Random(0), ["income,home,status"]
    for _ in range(600):
        income, home = rng.choice([-999, *range(5, 120, 9)]), rng.choice(["own", "Rent", ""])
        is_bad = rng.random() < (0.35 if income == -999 or income > 99 else 0.02)
        lines.append(f"{income},{home},{'bad' if is_bad else 'good'}")
    (tmp_path / "loans.csv").write_text("\n".join(lines))
    return tmp_path / "loans.csv"


@pytest.mark.parametrize("dialect", [[], ["--dialect", "sqlite"]])
def test_the_query_gives_what_predict_does(loans, dialect):
    model, sql = loans.with_suffix(".json"), loans.with_suffix(".sql")
    wishes = ["--proba", "--table", "loans", *dialect]
    fit = ["fit", loans, "--cost", 10, "--missing=-999", "--no-score", "-o", model, "-o", sql]
    assert attempt(*fit, *wishes).status == 0
    assert attempt("export", model, "--to", "sql", *wishes).out == sql.read_bytes().decode()

    database = sqlite3.connect(":memory:")  # as `.import --csv` leaves it
    database.execute("CREATE TABLE loans (income TEXT, home TEXT, status TEXT)")
    rows = list(csv.reader(loans.read_text().splitlines()))[1:]
    database.executemany("INSERT INTO loans VALUES (?, ?, ?)", rows)
    answers = database.execute(sql.read_text("utf-8"))
    header, *expected = attempt("predict", model, loans, "--proba").rows
    assert [column[0] for column in answers.description][3:] == header
    answers = [(label, bad) for *_, label, bad, _ in answers]
    assert answers == [(label, pytest.approx(float(bad), abs=1e-4)) for label, bad, _ in expected]
    assert any(label == "bad" and risk < 0.5 for label, risk in answers)


def test_options_that_cannot_be_met_are_refused_before_the_fit(tmp_path):
    result = attempt("fit", "iris", "--proba")
    assert "-o model.sql" in result.err and not result.out
    result = attempt("fit", "diabetes", "--proba", "-o", tmp_path / "m.sql")
    assert "predicts numbers" in result.err and not result.out
