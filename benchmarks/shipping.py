"""Saving, loading, explaining and exporting. The peer for files is pickle of the same model."""

from __future__ import annotations

import pickle
import sqlite3
import tempfile
from pathlib import Path
from random import Random
from time import process_time

import minitrees as mt

from .harness import Row, peer, process, seconds


def run(data):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        X, y = mt.load_dataset("iris")
        yield from files("iris tree", mt.TreeClassifier().fit(X, y), path)
        tree = mt.load(path)
        yield Row("export the iris tree as python, first call", seconds_once(mt.export, tree))
        yield Row("export the iris tree as python", seconds(lambda: mt.export(tree), calls=100))
        cpu, peak = process("-m", "minitrees", "export", path)
        yield Row("command: export the iris tree", cpu, megabytes=peak)
        yield from growth(path)
        if data:
            X, y = mt.read_data(Path(data, "tables", "adult.csv"))
            for model in mt.TreeClassifier(), mt.RulesetClassifier():
                yield explaining(model.fit(X, y), X)
            forest = mt.ForestClassifier().fit(X, y)
            yield explaining(forest, X)
            yield from files("adult forest", forest, path)
            yield from exports("adult forest", forest, X)
    yield from against_decision_path()


def seconds_once(function, *arguments):
    start = process_time()
    function(*arguments)
    return process_time() - start


def files(name, model, path):
    other = path.with_suffix(".pickle")
    ours = seconds(lambda: mt.save(model, path))
    theirs = seconds(lambda: other.write_bytes(pickle.dumps(model)))
    nodes = sum(len(member.stats) for member in model.ensemble_.members)
    sizes = f"{path.stat().st_size / 1e3:,.0f} kB against {other.stat().st_size / 1e3:,.0f}"
    yield Row(f"save {name}", ours, "pickle", theirs, result=f"{nodes:,} nodes, {sizes}")
    ours, theirs = seconds(lambda: mt.load(path)), seconds(lambda: pickle.loads(other.read_bytes()))
    yield Row(f"load {name}", ours, "pickle", theirs)


def explaining(model, X):
    cases = [X.row(at) for at in range(50)]
    each = seconds(lambda: [str(model.explain(case)) for case in cases]) / len(cases)
    return Row(f"explain a row of adult, {type(model).__name__}", each)


def exports(name, model, X):
    sources = {}
    for language in "python", "sql", "c":
        time = seconds(lambda to=language: sources.update({to: mt.export(model, to)}))
        yield Row(f"export {name} as {language}", time, result=f"{len(sources[language]):,} bytes")
    cases = [X.row(at) for at in range(200)]
    expected, module = model.predict(cases), {}
    yield Row(f"import exported {name}", seconds(lambda: exec(sources["python"], module)))
    ours = seconds(lambda: list(map(module["predict"], cases))) / len(cases)
    theirs = seconds(lambda: list(map(model.predict_one, cases))) / len(cases)
    same = list(map(module["predict"], cases)) == expected
    yield Row(
        f"predict a row, exported {name}", ours, "predict_one", theirs, result=f"same: {same}"
    )
    database, answers = sqlite3.connect(":memory:"), []
    database.execute("CREATE TABLE t ({})".format(", ".join(f'"{name}"' for name in X.names)))
    marks = ", ".join("?" * len(X.names))
    database.executemany(f"INSERT INTO t VALUES ({marks})", [list(c.values()) for c in cases])
    time = seconds(
        lambda: answers.append(list(database.execute(f"SELECT {sources['sql']} FROM t")))
    )
    same = [answer for (answer,) in answers[0]] == expected
    yield Row(f"200 rows through {name} in SQLite", time, result=f"same: {same}")


def noisy(size):
    rng = Random(0)
    X = [[rng.random() for _ in range(5)] for _ in range(size)]
    return X, [row[0] * row[1] + rng.random() / 10 for row in X]


def growth(path):
    """A fully grown regression tree is the awkward case: no two of its nodes share anything."""
    jobs = {
        "save": lambda model: mt.save(model, path),
        "load": lambda model: mt.load(path),
        "explain": lambda model: model.explain([0.5] * 5),
        **{f"export as {to}": lambda m, to=to: mt.export(m, to) for to in ("python", "sql", "c")},
    }
    times = []
    for size in 2_000, 20_000:
        model = mt.TreeRegressor(regularization=0, prune=False).fit(*noisy(size))
        times.append([seconds(lambda job=job, m=model: job(m)) for job in jobs.values()])
    for name, small, large in zip(jobs, *times):
        yield Row(f"{name}, regression tree of 2,000 leaves", small, growth=large / small)


def against_decision_path():
    """scikit-learn gives only the nodes on the path: no words, and no counterfactual."""
    if trees := peer("sklearn.tree"):
        X, y = mt.load_dataset("breast_cancer")
        rows = [list(X.row(at).values()) for at in range(len(X))]
        ours, theirs = mt.TreeClassifier().fit(rows, y), trees.DecisionTreeClassifier().fit(rows, y)
        yield Row(
            "explain a row of breast_cancer",
            seconds(lambda: ours.explain(rows[0]), calls=100),
            "scikit-learn decision_path",
            seconds(lambda: theirs.decision_path(rows[:1]), calls=100),
        )
