"""Every script in examples/ does what its docstring says."""

import math
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parent.parent
NEED_OUTSIDE_DATA = {"auslan"}  # tests/peers runs these


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def output_of(name):
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-W", "error", ROOT / "examples" / f"{name}.py"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def words_in(picture):
    root = ElementTree.parse(picture).getroot()
    assert root.tag.endswith("svg")
    return " ".join(root.itertext())


def test_every_example_has_a_test():
    names = {path.stem for path in ROOT.glob("examples/*.py")} - NEED_OUTSIDE_DATA
    assert names and not {name for name in names if f"test_{name}" not in globals()}


def test_crabs():
    out = output_of("crabs")
    assert "with no priors: -161.209" in out  # as in the tutorial of GaussianProcesses.jl
    scores = re.findall(r"accuracy ([\d.]+), log loss ([\d.]+)", out)
    assert len(scores) == 2
    assert all(float(right) >= 0.9 and float(loss) < 0.4 for right, loss in scores)
    assert "length_scale" in words_in("crabs_traces.svg") and "CW" in words_in("crabs_model.svg")
    assert words_in("crabs_draws.svg").strip()


def test_event_logs():
    out = output_of("event_logs")
    assert float(re.search(r"Accuracy on new logs: (\S+)", out)[1]) >= 0.98
    for cause in "overheating", "door opened in a spin", "leak":
        assert re.search(rf"\] {{'{cause}': \d+}}", out), f"no node has only {cause}"
    assert "Prediction: failed" in out and re.search(r"water is \S+ at step", out)


def test_make_loans():
    output_of("make_loans")
    outcomes = [line.split(",")[-1] for line in Path("loans.csv").read_text().splitlines()[1:]]
    assert len(outcomes) == 8000 and 25 < 8000 / outcomes.count("bad") < 35


def test_make_washes():
    output_of("make_washes")
    rows = [line.split(",") for line in Path("washes.csv").read_text().splitlines()[1:]]
    outcomes = [outcome for _, outcome in {(row[0], row[-1]) for row in rows}]
    assert len(outcomes) == 300 and 120 < outcomes.count("failed") < 180


def test_readme_picture():
    leaves = set(re.findall(r"=> (\w+)", output_of("readme_picture")))
    assert leaves == {"Badminton", "Running", "Standing", "Walking"}
    assert all(leaf in words_in("tree.svg") for leaf in leaves)


def test_symbolic_regression():
    found = dict(re.findall(r"(\w+): (.+), loss", output_of("symbolic_regression")))
    assert list(found) == ["MonteCarlo", "Genetic", "CrossEntropy"]
    names = {"add": lambda a, b: a + b, "mul": lambda a, b: a * b, "sin": math.sin}
    for formula in found.values():
        for x in -7.3, 0.4, 11:  # none is among the points that the search saw
            assert eval(formula, {**names, "x": x}) == pytest.approx(2 * x + math.sin(x))


def test_pump_log():
    output_of("pump_log")
    for name in "pump.csv", "pump_later.csv":
        assert Path(name).read_text() == (ROOT / "examples" / name).read_text()
