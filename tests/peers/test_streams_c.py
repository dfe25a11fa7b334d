"""Formulas and models of series as compiled C, against the package's own answers."""

import csv
import gzip
import shutil
import subprocess
import tempfile
from datetime import datetime, timezone
from pathlib import Path

import pytest
from hypothesis import given, settings

import minitrees as mt
from minitrees.temporal.stepwise import deviation, mean
from tests.cli.cli_helpers import run as command
from tests.cli.cli_helpers import start
from tests.temporal.stepwise import FORMULAS, SERIES, holds
from tests.temporal.streams import STREAMABLE, formula_of, log_of, rows_of, run, step_models

COMPILER = shutil.which("cc") or shutil.which("gcc") or shutil.which("clang")
pytestmark = pytest.mark.skipif(not COMPILER, reason="needs a C compiler")
few = settings(max_examples=max(settings().max_examples // 5, 15), deadline=None)


def literal(value, is_text):
    if is_text:
        return "NULL" if value is None else '"' + "".join(f"\\x{b:x}" for b in value.encode()) + '"'
    return "NAN" if value is None or value != value else float(value).hex()


def output(source, series, statements, *flags):
    """What the statements print for each series, which they know as `rows` and `steps`."""
    members = source.partition("struct row {\n")[2].partition("};")[0].splitlines()
    fields = {
        line.split(";")[0].split()[-1].lstrip("*"): "const char" in line[:18] for line in members
    }
    fields.pop("unused", None)
    main = ""
    for rows in series:
        cells = (", ".join(literal(row[name], fields[name]) for name in fields) for row in rows)
        table = ",\n".join(f"{{{row or 0}}}" for row in cells)
        main += f"{{ static const struct row rows[] = {{{table}}}; long steps = {len(rows)};\n"
        main += f"{statements} }}\n"
    with tempfile.TemporaryDirectory() as folder:
        path, program = Path(folder, "model.c"), Path(folder, "model")
        path.write_text(f"{source}#include <stdio.h>\nint main(void) {{\n{main}}}\n", "ascii")
        strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O1", *flags]
        subprocess.run([COMPILER, *strict, path, "-o", program, "-lm"], check=True)
        return subprocess.run([program], capture_output=True, check=True).stdout.decode().split()


def each_step(show, extra=0):
    return f"""static struct predict_state state;
    for (long at = 0; at < steps + {extra}; at++) {{
        int fault = predict_update(&state, at < steps ? rows + at : NULL);
        if (fault) printf("fault{"%d"} ", fault); else {show};
    }}"""


@few
@given(FORMULAS, SERIES)
def test_a_formula_on_whole_series(expression, series):
    source = mt.export(formula_of(expression), "c")
    answers = output(source, map(rows_of, series), 'printf("%d ", predict_series(rows, steps));')
    assert answers == [str(int(holds(expression, one))) for one in series]


@few
@given(STREAMABLE, SERIES)
def test_a_formula_step_by_step(expression, series):
    monitor = mt.Monitor(formula := formula_of(expression))
    loop = each_step('printf("%d ", predict(&state))', monitor.delay)
    expected = [a for one in series for a in [-1] * monitor.delay + run(monitor, rows_of(one))]
    answers = output(mt.export(formula, "c"), map(rows_of, series), loop)
    assert list(map(int, answers)) == expected


@pytest.mark.parametrize("scale", [1e-170, 0.1, 1e150, 1e307])
def test_means_and_deviations_are_the_same_to_the_last_bit(scale):
    xs = [
        (heat or 1e-9) / 9 * scale * (-1) ** (at // 7)
        for at, heat in enumerate(log_of(2)[0]["heat"])
    ]
    formula = mt.Formula("mean[-6,0](x) == m and (sd[-6,0](x) == s or not s == s)")
    windows = [xs[max(at - 6, 0) : at + 1] for at in range(len(xs))]
    rows = [{"x": w[-1], "m": mean(w), "s": deviation(w)} for w in windows]
    answers = output(mt.export(formula, "c"), [rows], each_step('printf("%d ", predict(&state))'))
    assert answers == [str(int(row["m"] == row["m"])) for row in rows]


def test_overflow_and_a_time_that_goes_back_are_reported():
    source = mt.export(mt.Formula("count[-10s,0](x > 0) > 1"), "c")
    rows = [{"x": 1, "time": time} for time in (0, 5, 4, None, 20, 21, 22, 23, 24, 99)]
    answers = output(source, [rows], each_step('printf("%d ", predict(&state))'), "-DMT_CAPACITY=3")
    assert answers == ["0", "1", "fault2", "fault2", "0", "1", "1", "1", "fault1", "fault1"]


def test_a_window_has_room_for_the_densest_stretch_of_training(tmp_path):
    times = [*range(0, 6000, 10), *range(6000, 8000)]
    log = {"x": [at * 7 % 11 + 2 * (at // 400 % 2) for at in range(len(times))], "time": times}
    steps = mt.Steps(mt.SeriesSet([log], time="time"), "10min")
    labels = mt.Formula("mean[-10min,0](x) > 6").holds(steps)
    mt.save(mt.GrammarTreeClassifier(max_depth=2).fit(steps, labels), tmp_path / "model.json")
    model = mt.load(tmp_path / "model.json")
    source = mt.export(model, "c")
    assert "#define MT_CAPACITY 1202 " in source  # twice the 601 rows of ten minutes at 1 Hz
    answers = output(source, [rows_of(log)], each_step('printf("%s ", predict(&state))'))
    assert answers == list(map(str, model.predict(steps)))


@pytest.mark.parametrize("name", ["tree", "forest", "timed", "numbers"])
def test_a_model_of_steps(name):
    model, log = step_models(name)
    show = f'printf("%{"a" if name == "numbers" else "s"} ", predict(&state))'
    answers = output(mt.export(model, "c"), [rows_of(log)], each_step(show))
    expected = list(model.predict(mt.SeriesSet([log], time="time")))
    assert (list(map(float.fromhex, answers)) if name == "numbers" else answers) == expected


@pytest.mark.parametrize(
    "kind", [mt.GrammarTreeClassifier(), mt.GrammarForestClassifier(n_estimators=4)]
)
def test_a_model_of_whole_series(kind):
    logs, labels = [], []
    for seed in range(80):
        log, levels = log_of(seed, 9)
        log["age"] = [None] * (seed % 9) + [seed % 7] + [None] * (8 - seed % 9)
        logs.append({name: cells for name, cells in log.items() if name != "time"})
        labels.append("old" if seed % 7 > 4 else f"level{max(levels)}")
    model = mt.clone(kind).fit(logs[:50], labels[:50])
    answers = output(
        mt.export(model, "c"), map(rows_of, logs), 'printf("%s ", predict(rows, steps));'
    )
    assert answers == list(model.predict(logs))
    exec(mt.export(model), module := {})
    assert answers == list(map(module["predict"], logs))


def test_text_stays_text_and_two_exports_share_a_file():
    text = '*/ #error "??/ \\ {0} é MT_OWN(slide)'
    formula = formula_of(("F", ("window", -1, 0), ("==", "int", ("text", text))))
    other = mt.export(mt.Formula("mean[-1s,0](x) > 1"), "c").replace("row {", "row{")
    renamed = f"#define predict other\n#define row other_row\n{other}#undef predict\n#undef row\n"
    rows = [{"int_2": cell} for cell in ("a", text, None, "a")]
    loop = each_step('printf("%d ", predict(&state))')
    assert output(renamed + mt.export(formula, "c"), [rows], loop) == ["0", "1", "1", "0"]


def test_occupancy_from_the_published_file_to_a_stream_and_a_device(tmp_path, shared):
    logs = shared / "data/logs"
    model, later = tmp_path / "room.json", logs / "occupancy_test.txt.gz"
    options = "--target", "Occupancy", "--window", 30, "--no-score", "-o", model
    command("fit", logs / "occupancy_train.txt.gz", *options)
    offline = command("predict", model, later)
    published = gzip.decompress(later.read_bytes())
    streamed, errors = start("predict", model, "--follow", stdin=subprocess.PIPE).communicate(
        published
    )
    assert streamed.decode() == offline.out and not errors

    names, *cells = csv.reader(published.decode().splitlines())
    rows = [dict(zip(map(str.lower, names), row[1:])) for row in cells]
    for row in rows:
        row["date"] = datetime.fromisoformat(row["date"]).replace(tzinfo=timezone.utc).timestamp()
    source = command("export", model, "--to", "c").out
    answers = output(source, [rows], each_step('printf("%s ", predict(&state))'))
    assert answers == [row[-1] for row in offline.rows[1:]] and set(answers) == {"0", "1"}
