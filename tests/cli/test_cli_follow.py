"""`--follow` against the same commands on a finished file, and against answers worked by hand."""

import gzip
import json
import subprocess

import pytest

import minitrees as mt
from tests.cli.cli_helpers import attempt, refusal, run, start, write_csv
from tests.temporal.streams import log_of, rows_of

RULE = "G(heat > 90 -> F[0,1](fan))"


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    """A log of two machines, whose rows alternate, and a model of it."""
    folder, rows = tmp_path_factory.mktemp("machines"), []
    for name, (log, levels) in enumerate([log_of(0, 200), log_of(1, 200)]):
        rows += [[f"m{name}", *row.values(), level > 0] for row, level in zip(rows_of(log), levels)]
    rows = [row for pair in zip(rows[:200], rows[200:]) for row in pair]
    path = write_csv(folder / "log.csv", [["machine", *log, "unwell"], *rows])
    options = "--id", "machine", "--target", "unwell", "--no-score"
    for name, window in ("steps", 8), ("timed", "9s"):
        run("fit", path, *options, "--window", window, "-o", folder / f"{name}.json")
    return folder


def followed(tmp_path, text, *arguments):
    (tmp_path / "log").write_bytes(text if isinstance(text, bytes) else text.encode())
    return attempt(*arguments[:2], tmp_path / "log", "--follow", *arguments[2:])


@pytest.mark.parametrize("model", ["steps.json", "timed.json"])
@pytest.mark.parametrize("options", [[], ["--proba", "--keep", "time", "--threshold", "0.9"]])
def test_each_id_gets_its_offline_answers(machines, model, options):
    arguments = "predict", machines / model, machines / "log.csv", *options
    streamed = run(*arguments, "--follow")
    assert streamed.out == run(*arguments).out and not streamed.err
    assert len(streamed.rows) == 401


@pytest.mark.parametrize("options", [[], ["--proba", "--reasons", "2", "--keep", "n"]])
@pytest.mark.parametrize("kind", [mt.TreeClassifier(), mt.ForestClassifier(n_estimators=3)])
def test_a_model_of_a_table(tmp_path, kind, options):
    X, y = mt.load_dataset("crabs")
    mt.save(kind.fit(X, y), tmp_path / "model.json")
    rows = [["n", *X.names[::-1]], *([n, *[*X.row(n).values()][::-1]] for n in range(0, 200, 9))]
    arguments = "predict", tmp_path / "model.json", write_csv(tmp_path / "new.csv", rows), *options
    assert run(*arguments, "--follow").out == run(*arguments).out


def test_each_answer_comes_before_the_next_row_is_written():
    with start("monitor", "F[-1,0](x > 5)", "--follow", stdin=subprocess.PIPE) as process:
        process.stdin.write(b"x\n")
        for line, (x, answer) in enumerate([(9, True), (0, True), ("?!", ""), (0, False)], 2):
            process.stdin.write(f"{x}\n".encode())
            process.stdin.flush()
            assert line > 2 or process.stdout.readline() == b"line,holds\n"
            assert process.stdout.readline().decode() == f"{line},{answer}\n"
        process.stdout.close()  # A reader that leaves ends the run, though the input goes on.
        process.stdin.write(b"1\n")
        process.stdin.flush()
        assert process.wait(20) == 0


def test_bad_rows_keep_their_place_and_pending_answers_come_at_the_end(tmp_path):
    text = b'heat,fan\n95,false\nhot,true\n80\n\xff,1\n"80,1\n,\nheat,fan\n85,false\n99,false\n'
    result = followed(tmp_path, text, "monitor", RULE, "--margin", "--check")
    blanks = [[line, "", ""] for line in "3456"]
    assert result.rows[1:] == [
        ["2", "False", "-5.0"],
        *blanks,
        ["9", "True", "5.0"],
        ["10", "False", "-9.0"],
    ]
    assert result.status == 2 and result.err.count("has no answer") == 4
    assert "line 3: column 'heat': 'hot' is not a number" in result.err
    assert "line 4: this row has 1 cell, but the header has 2" in result.err
    assert followed(tmp_path, "heat,fan\n95,0\n80,1\n", "monitor", RULE, "--check").status == 0
    assert followed(tmp_path, "heat,fan\n95,0\n", "monitor", RULE, "--check").status == 1


CLEAN = "time,heat,mode\n2024-01-31 10:00,1.5,on\n2024-01-31 10:01,1200,off\n2024-01-31 10:09,,on\n"
HEAD, *BODY = CLEAN.splitlines()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n").replace("heat", "Heat"),
        CLEAN.replace(",", "\t").replace("\t\t", "\tNA\t"),
        CLEAN.replace(",", ";").replace("1.5", "1,5").replace("1200", "1.200"),
        CLEAN.replace("1200", '"1,200"').replace("2024-01-31", "31/01/2024"),
        "Boiler 7\n# exported at noon\n\n" + CLEAN.replace("time", "logged at"),
        '"time","heat","mode"\n' + "".join(f'"{n}",{row}\n' for n, row in enumerate(BODY, 1)),
        "".join(json.dumps(dict(zip(HEAD.split(","), row.split(",")))) + "\n" for row in BODY),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
    ids=["clean", "excel", "tabs", "commas", "thousands", "title", "R", "json", "gzip"],
)
def test_files_as_people_save_them(tmp_path, text):
    result = followed(
        tmp_path, text, "monitor", 'mean[-5min,0](heat) > 1 and mode != "up"', "--margin"
    )
    assert [row[1:] for row in result.rows[1:]] == [
        ["True", "0.5"],
        ["True", "599.75"],
        ["False", "-inf"],
    ]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", [], "is empty"),
        ("a,b\n" + "1,2\n" * 30, [], "'heat'"),
        (CLEAN, ["--id", "car"], "no column 'car'"),
        (CLEAN, ["--why"], "--why cannot"),
        ("heat\n1\n", [], "--time"),
    ],
)
def test_a_stream_that_cannot_be_followed_is_refused(tmp_path, text, options, cause):
    (tmp_path / "log").write_text(text)
    assert cause in refusal("monitor", "F[-1s,0](heat > 1)", tmp_path / "log", "--follow", *options)


def test_a_formula_is_exported_from_the_command_line():
    assert run("export", "--formula", RULE, "--to", "c").out == mt.export(mt.Formula(RULE), "c")
    assert "not as sql" in refusal("export", "--formula", RULE, "--to", "sql")
    assert "DATA" in refusal("monitor", RULE)


def test_a_stream_at_another_rate_gets_no_answers(tmp_path):
    log = [["time", "x", "y"], *([10 * n, n % 7, n % 7 > 4] for n in range(60))]
    model = tmp_path / "model.json"
    run("fit", write_csv(tmp_path / "log.csv", log), "--window", 3, "--no-score", "-o", model)
    lines = (f"{id},{gap * n},0\n" for n in range(6) for id, gap in [("a", 10), ("b", 1)])
    stream = tmp_path, "id,time,x\n" + "".join(lines), "predict", model, "--id", "id"
    result = followed(*stream)
    assert result.err.count("are 1 apart, but in training they were 10 apart") == 3
    assert [id for id, answer in result.rows if not answer] == ["b"] * 3
    assert not followed(*stream, "--no-time").err
    monitor = mt.Monitor(mt.load(model))
    with pytest.raises(mt.MinitreesError, match="are 1 apart"):
        for second in range(4):
            monitor.update({"x": 0}, time=second)


def test_a_table_is_followed_as_it_is_read_from_a_file(tmp_path):
    table = [["share", "y"], *([f"{n}%", "ab"[n > 40]] for n in range(0, 100, 3))]
    model = tmp_path / "model.json"
    run("fit", write_csv(tmp_path / "table.csv", table), "--no-score", "-o", model)
    result = followed(tmp_path, "share\n70%\n\n0.7\n1%\n\n", "predict", model)
    assert ["".join(row) for row in result.rows] == ["prediction", "b", "b", "", "a"]
    assert "line 4: column 'share' had percentages" in result.err


def test_an_option_may_come_before_the_data(machines):
    model, log = machines / "steps.json", machines / "log.csv"
    assert run("predict", model, "--proba", log).out == run("predict", model, log, "--proba").out


@pytest.mark.parametrize("name", ["steps.json", "timed.json"])
def test_python_tells_the_machines_apart_as_the_command_does(machines, name):
    model, table = mt.load(machines / name), mt.read_table(machines / "log.csv")
    lines = run("predict", machines / name, machines / "log.csv").out.split()[1:]
    columns = {column.name: column.cells() for column in table.columns}
    for X in table, columns:
        assert list(map(str, model.predict(X))) == [line.split(",")[1] for line in lines]
    with pytest.raises(mt.MinitreesError, match="sort the steps"):
        model.predict({name: cells[::-1] for name, cells in columns.items()})


def test_an_empty_row_of_a_log_gets_an_answer(machines, tmp_path):
    lines = (machines / "log.csv").read_text().splitlines()[:9]
    lines.insert(5, "," * lines[0].count(","))
    (tmp_path / "gap.csv").write_text("\n".join(lines))
    for options in [], ["--follow"]:
        done = attempt("predict", machines / "steps.json", tmp_path / "gap.csv", *options)
        assert len(done.out.splitlines()) == 10


def test_a_stamp_far_ahead_costs_only_a_few_answers(tmp_path):
    times = [*range(5), 10**7, *range(6, 20)]
    text = "time,x\n" + "".join(f"{time},{int(time == 12)}\n" for time in times)
    lines = followed(tmp_path, text, "monitor", "F[-2s,0](x > 0)").out.split()[1:]
    expected = ["False"] * 6 + [""] * 4 + ["False"] * 2 + ["True"] * 3 + ["False"] * 5
    assert [line.split(",")[1] for line in lines] == expected


@pytest.mark.parametrize(
    "formula, text, status",
    [
        ('G(mode != "error")', "time,mode 1,ok 2,Error", 1),
        ('G(mode == "idle")', "time,mode 1,Idle 2,idle 3,idle", 0),
        ("G(change(x) < 5)", "time,x 1,1 2,1", 2),
        ("G(F[-1min,0](x > 0))", "date,time,x 2025-01-01,23:59,1 2025-01-02,00:00,0", 0),
        ("G(F[-1d,0](x > 0))", "time,x 31/01/2025,1 01/02/2025,0", 0),
        ("G(F[-1min,0](x > 0))", "ts,x 1735689600000,1 1735689630000,0", 0),
        ("G(F[-1min,0](x > 0))", "time_ms,x 0,1 30000,0", 2),
    ],
)
def test_a_stream_is_checked_as_its_file_is(tmp_path, formula, text, status):
    done = followed(tmp_path, text.replace(" ", "\n"), "monitor", formula, "--check")
    assert done.status == status
    assert bool(attempt("monitor", formula, tmp_path / "log", "--check").status) == bool(status)


def test_a_window_that_holds_no_other_row_is_refused(tmp_path):
    rows = [["t", "x", "y"], *([60_000 * n, n % 7, n % 2] for n in range(50))]
    path = write_csv(tmp_path / "log.csv", rows)
    assert "count as seconds" in refusal("fit", path, "--window", "30min")


def test_a_saved_threshold_is_not_moved_to_another_class(machines, tmp_path):
    mt.save(mt.load(machines / "steps.json").set_params(threshold=0.1), tmp_path / "m.json")
    other = not mt.load(tmp_path / "m.json").positive_
    command = "predict", tmp_path / "m.json", machines / "log.csv", "--positive"
    assert "--threshold or --cost" in refusal(*command, other)
    assert run(*command, not other).out == run(*command[:-1]).out
