"""The commands that start from a saved model, and monitor."""

import os
import shutil
from pathlib import Path

import pytest
from cli_helpers import PLUGIN, attempt, labelled, refusal, run, trips, write_csv

import minitrees as mt
from minitrees.cli import COMMANDS


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("fit", labelled("d.csv", "aaabbbccc" * 2), "--no-score", "-o", "m.json")


def test_predict_finds_columns_by_name_and_ignores_others():
    write_csv("new.csv", [["note", "X", "y"], ["", 2.5, ""], ["?", 0.5, "whatever"]])
    assert run("predict", "m.json", "new.csv").out == "prediction\nc\na\n"
    header, first, _ = run("predict", "m.json", "new.csv", "--proba").rows
    assert header == ["prediction", "p(a)", "p(b)", "p(c)"]
    assert list(map(float, first[1:])) == mt.load("m.json").predict_proba([[2.5]])[0]
    assert run("predict", "m.json", "new.csv", "-o", "out.csv").out == ""
    assert Path("out.csv").read_bytes() == b"prediction\nc\na\n"


def test_predicted_numbers_keep_every_digit():
    run("fit", labelled("n.csv", [-1 / 3, 0.1, 1e20] * 9), "--set", "prune=false", "-o", "n.json")
    expected = mt.load("n.json").predict(mt.read_table("n.csv"))
    assert [float(row[0]) for row in run("predict", "n.json", "n.csv").rows[1:]] == expected
    assert "numbers" in refusal("predict", "n.json", "n.csv", "--proba")


def test_a_model_of_series_remembers_its_columns():
    run("fit", trips("t.csv"), "--id", "trip", "--time", "t", "--no-score", "-o", "t.json")
    header, *lines = Path("t.csv").read_text().splitlines()
    Path("reversed.csv").write_text("\n".join([header, *reversed(lines)]))
    expected = [[f"t{trip:02}", "failed" if trip % 2 else "fine"] for trip in range(12)]
    assert run("predict", "t.json", "reversed.csv").rows == [["trip", "prediction"], *expected]
    out = run("explain", "t.json", "t.csv", "--series", "t03").out
    assert out.startswith("Series t03\n") and "failed" in out
    assert "t99" in refusal("explain", "t.json", "t.csv", "--series", "t99")
    assert run("show", "t.json", "--format", "svg", "--data", "t.csv").out.count("<svg")


@pytest.mark.parametrize("label", ["=1+1", "+A1", "-A1", "@SUM(A1)", "-1-2", '=A("b,c")'])
def test_a_cell_that_a_spreadsheet_would_run_stays_text(label):
    run("fit", labelled("d.csv", [label, "plain"] * 6), "-o", "m.json")
    assert run("predict", "m.json", "d.csv").rows[1:3] == [["'" + label], ["plain"]]


@pytest.mark.parametrize("label", ["+", "-", "--", "-5", "-1.5e-3", "<=50K", 'a,"b"', "a\nb", "猫"])
def test_other_cells_are_written_unchanged(label):
    run("fit", labelled("d.csv", [label, "plain"] * 6), "-o", "m.json")
    assert run("predict", "m.json", "d.csv").rows[1:3] == [[label], ["plain"]]


def test_control_characters_never_come_out_raw():
    loud = "\x1b[31m\x07\x9b\u202e"
    rows = [[f"{loud}{row % 2}", f"{loud}{'ab'[row % 2]}"] for row in range(12)]
    write_csv("d.csv", [[f"x{loud}", f"y{loud}"], *rows])
    commands = [
        "fit d.csv -o m.json --trace --importances",
        "fit d.csv --target absent",
        "predict m.json d.csv --proba",
        "explain m.json d.csv",
        *(f"show m.json --format {name}" for name in ("text", "rules", "dot", "mermaid", "svg")),
        *(f"export m.json --to {language}" for language in ("python", "c")),
    ]
    for command in commands:
        status, out, err = attempt(*command.split())
        assert status == 2 * ("absent" in command)
        assert "31m" in out + err and not set(out + err) & set("\x1b\x07\x9b\u202e"), command


def test_show():
    model = mt.load("m.json")
    assert run("show", "m.json").out == f"{model}\n"
    assert run("show", "m.json", "--rules").out == f"{model.rules()}\n"
    assert run("show", "m.json", "--format", "DOT").out == mt.draw(model, format="dot") + "\n"
    assert run("show", "m.json", "--max-depth", 1).out != f"{model}\n"
    assert run("show", "m.json", "--importances").out == f"{model.importances()}\n"
    shuffled = mt.permutation_importances(model, *mt.read_table("d.csv").split_target())
    arguments = "show", "m.json", "--importances", "permutation"
    assert run(*arguments, "--data", "d.csv").out == f"{shuffled}\n"
    assert "--data" in refusal(*arguments)
    run("show", "m.json", "-o", "m.svg")
    assert Path("m.svg").read_text("utf-8").rstrip() == mt.draw(model, format="svg")


def test_explain():
    model = mt.load("m.json")
    first = run("explain", "m.json", "d.csv")
    assert first.out == f"Row 1\n{model.explain({'x': 0.5})}\n" and "--row" in first.err
    assert run("explain", "m.json", "d.csv", "--row", "4,7").out == (
        f"Row 4\n{model.explain({'x': 1.5})}\n\nRow 7\n{model.explain({'x': 2.5})}\n"
    )
    assert run("explain", "m.json", "d.csv", "--all").out.count("Row ") == 18
    for row in 0, 19, "x":
        assert "from 1 to 18" in refusal("explain", "m.json", "d.csv", "--row", row)


def test_export():
    model = mt.load("m.json")
    assert run("export", "m.json").out == mt.export(model, "python")
    assert run("export", "m.json", "--to", "c").out == mt.export(model, "c")
    run("export", "m.json", "-o", "m.SQL")
    assert Path("m.SQL").read_text("utf-8") == mt.export(model, "sql")


def test_monitor():
    result = run("monitor", "F(speed > 5)", trips("t.csv"), "--id", "trip")
    assert result.rows[:3] == [["trip", "holds"], ["t00", "False"], ["t01", "True"]]
    assert result.err.endswith("holds for 6 of 12 series\n")
    Path("spikes.py").write_text(PLUGIN)
    more = "--id", "trip", "--target", "outcome", "--why", "--plugin", "spikes.py"
    header, _, second, *_ = run("monitor", "F(jumps(speed, 5))", "t.csv", *more).rows
    assert header == ["trip", "holds", "outcome", "why"]
    assert second[:3] == ["t01", "True", "failed"] and "step 1" in second[3]
    assert run("monitor", "G(x < 3)", "d.csv").rows[1][1] == "True"  # the whole file is one series
    broken = attempt("monitor", "F(speed >", "t.csv")
    assert broken.status == 2 and "^" in broken.err


@pytest.mark.parametrize(
    "command",
    [
        "fit d.csv -o ./d.csv",
        "fit d.csv -o soft.csv",
        "fit d.csv --report hard.csv",
        "fit iris --test d.csv --report d.csv",
        "fit basicmotions --grammar classic --plugin p.py -o p.py",
        "predict m.json d.csv -o d.csv",
        "predict m.json d.csv -o m.json",
        "show m.json -o m.json",
        "show m.json --data d.csv -o d.csv",
        "export m.json --plugin p.py -o p.py",
        "monitor x>0 d.csv -o d.csv",
    ],
)
def test_no_output_overwrites_an_input(command):
    os.symlink("d.csv", "soft.csv")
    os.link("d.csv", "hard.csv")
    Path("p.py").write_text(PLUGIN)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "is an input" in refusal(*command.split())
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_file_that_is_no_model_is_named():
    shutil.copy("d.csv", "other.json")
    assert "other.json" in refusal("predict", "other.json", "d.csv")
    assert "absent.json" in refusal("show", "absent.json")


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command, capsys):
    assert command in run("--help").out
    with pytest.raises(SystemExit, match="0"):
        mt.cli.main([command, "--help"])
    assert capsys.readouterr().out.startswith(f"usage: minitrees {command}")


@pytest.mark.parametrize("separator", ";\t")
def test_text_is_quoted_where_a_spreadsheet_would_split_it_before_a_formula(separator):
    run("fit", labelled("d.csv", [f"a{separator}=1+1", "plain"] * 6), "-o", "m.json")
    assert run("predict", "m.json", "d.csv").out.splitlines()[1] == f'"a{separator}=1+1"'


@pytest.mark.parametrize("command", ["show m.json --format jpeg", "export m.json --to java"])
def test_an_unknown_format_gets_the_library_s_list(command):
    assert ("mermaid" if "show" in command else "sql") in refusal(*command.split())
