"""Drawing models, and writing reports."""

import random
import tempfile
from pathlib import Path

import minitrees as mt

from .harness import Row, megabytes, peer, process, seconds


def noisy_table(rows, classes=2):
    rng = random.Random(0)
    X = mt.Table([[rng.random() for _ in range(10)] for _ in range(rows)])
    first = X.column(0).values
    return X, [int((value + rng.gauss(0, 0.2)) * classes) % classes for value in first]


def walks(count, steps):
    rng = random.Random(0)
    X = [{"x": [rng.gauss(0, 1 + case % 2) for _ in range(steps)]} for case in range(count)]
    return mt.SeriesSet(X), [case % 2 for case in range(count)]


def whole_tree(rows):
    model = mt.TreeClassifier(prune=False).fit(*noisy_table(rows))
    return model, seconds(lambda: mt.draw(model, format="svg", max_depth=1000))


def trees():
    X, y = mt.load_dataset("breast_cancer")
    model = mt.TreeClassifier(prune=False).fit(X, y)
    sklearn = peer("sklearn.tree")
    if sklearn:
        rows = [list(X.row(row).values()) for row in range(len(X))]
        theirs = sklearn.DecisionTreeClassifier(random_state=0).fit(rows, y)
    rivals = {"text": "export_text", "dot": "export_graphviz"} if sklearn else {}
    for format in "text", "dot", "svg":
        row = Row(f"draw a tree of {model.n_leaves_} leaves as {format}")
        row = row._replace(seconds=seconds(lambda f=format: mt.draw(model, format=f), calls=20))
        if format in rivals:
            rival = getattr(sklearn, rivals[format])
            taken = seconds(lambda rival=rival: rival(theirs), calls=20)
            row = row._replace(peer=f"scikit-learn's {rivals[format]}", peer_seconds=taken)
        yield row
    (small, quick), (large, slow) = whole_tree(2000), whole_tree(20_000)
    result = f"then {large.n_leaves_:,} leaves"
    yield Row(
        f"draw all {small.n_leaves_} leaves as svg", quick, growth=slow / quick, result=result
    )
    folded = seconds(lambda: mt.draw(large, format="svg"))
    yield Row(f"draw {large.n_leaves_:,} leaves as svg, folded", folded)


def series():
    short, long = walks(40, 2000), walks(40, 20_000)
    model = mt.GrammarTreeClassifier().fit(*short)
    quick, slow = (
        seconds(lambda data=data: mt.draw(model, format="svg", data=data)) for data in (short, long)
    )
    size = len(mt.draw(model, format="svg", data=long)) / 1000
    job, result = "draw a test with series of 2,000 steps", f"{size:.0f} KB at 20,000 steps"
    yield Row(job, quick, growth=slow / quick, result=result)


def report(job, model, train, path):
    fitting = seconds(lambda: model.fit(*train), repeats=1)
    writing = seconds(lambda: mt.report(model, path, train=train), repeats=1)
    return Row(job, writing, "our own fit", fitting, result=f"{path.stat().st_size / 1e6:.2f} MB")


def run(data):
    yield from trees()
    yield from series()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        tree, train = mt.TreeClassifier(), noisy_table(5000, classes=50)
        row = report("report on a tree, 5,000 rows, 50 classes", tree, train, path)
        yield row._replace(megabytes=megabytes(lambda: mt.report(tree, path, train=train)))
        taken, memory = process("-m", "minitrees", "fit", "iris", "--report", path)
        yield Row("minitrees fit iris --report, whole process", taken, megabytes=memory)
        if data:
            train = mt.read_table(Path(data, "tables", "adult.csv")).split_target()
            yield report("report on a forest, adult.csv", mt.ForestClassifier(), train, path)
