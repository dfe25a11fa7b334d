"""The job that every copy of the package must do on every Python: `main_job.py [PACKAGE]`.

It runs the commands in the current folder and fits each kind of tree. It prints a checksum for
each, so that two runs can be compared line by line. It needs nothing that python3-minimal lacks.
"""

import contextlib
import importlib
import io
import random
import sys
import zlib


def command(package, *arguments):
    """A command's exit status, output and notes."""
    output, notes = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(notes):
        status = importlib.import_module(f"{package}.cli").main(list(arguments))
    return status, output.getvalue(), notes.getvalue()


def untidy_table():
    """Gaps, categories, uneven weights and many near ties, where rounding would show."""
    draw = random.Random(1).random
    rows, amounts = [], []
    for _ in range(300):
        a, b, kind = int(draw() * 30) / 10, draw(), "pqrstu"[int(draw() * 6)]
        rows.append({"a": None if draw() < 0.1 else a, "b": b, "twice b": 2 * b, "kind": kind})
        amounts.append(int(10 * (a * b + (kind in "pt") + draw())) / 10)
    weights = [(1 + int(draw() * 9)) / 10 for _ in rows]
    return rows, amounts, [f"c{int(amount)}" for amount in amounts], weights


def fitted_models(mt):
    rows, amounts, labels, weights = untidy_table()
    tables = {
        "TreeClassifier": [{}, {"criterion": "entropy", "prune": False}, {"max_bins": 8}],
        "ID3Classifier": [{}, {"criterion": "gain_ratio"}],
        "RulesetClassifier": [{}],
        "BaggingClassifier": [{"n_estimators": 3}],
        "ForestClassifier": [{"n_estimators": 5}, {"n_estimators": 5, "extreme": True}],
        "TreeRegressor": [{}, {"prune": False}, {"regularization": "auto"}],
        "ForestRegressor": [{"n_estimators": 5}],
    }
    for name, settings in tables.items():
        y = amounts if "Regressor" in name else labels
        for setting in settings:
            yield getattr(mt, name)(**setting).fit(rows, y)
            yield getattr(mt, name)(**setting).fit(rows, y, sample_weight=weights)
    yield mt.TreeClassifier(prune=False).fit(*mt.load_dataset("digits"))
    yield mt.TreeRegressor(prune=False).fit(*mt.load_dataset("diabetes"))
    X, y = mt.load_dataset("basicmotions")
    yield mt.GrammarForestClassifier(n_estimators=2).fit(X, y)
    for search in mt.MonteCarlo(200), mt.Genetic(60, 3), mt.CrossEntropy(60, 3):
        yield mt.GrammarTreeClassifier(grammar="classic", search=search).fit(X, y)


def main(package="minitrees"):
    def record(name, text):
        print(f"{zlib.crc32(text.encode()):08x} {name}")

    for arguments in (
        ["fit", "basicmotions", "-o", "motions.py"],
        ["fit", "iris", "--model", "rules", "--cv", "3", "-o", "iris.sql"],
        ["monitor", "G(accel_x < 3)", "basicmotions", "--why"],
    ):
        status, output, notes = command(package, *arguments)
        assert status == 0 and output, notes
        record(" ".join(arguments), output)
    for model in fitted_models(importlib.import_module(package)):
        record(repr(model), f"{model}\n{model.rules()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
