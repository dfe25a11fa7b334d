"""Predicting many rows that do not repeat, from each kind of input, against scikit-learn."""

import random
from functools import partial

import minitrees as mt

from .harness import Row, peer, seconds

TRAINING, ROWS, COLUMNS = 2000, 20_000, 20


def made_up(mixed):
    """Rows and a noisy number for each. If `mixed`, with gaps and five columns of categories."""
    rng = random.Random(0)
    rows = [[rng.gauss(0, 1) for _ in range(COLUMNS)] for _ in range(TRAINING + ROWS)]
    y = [r[0] * r[1] + r[2] + abs(r[3]) + r[-1] + rng.gauss(0, 0.5) for r in rows]
    for row in rows if mixed else ():
        row[:5] = [None if rng.random() < 0.1 else x for x in row[:5]]
        row[-5:] = [f"kind {round(2 * x)}" for x in row[-5:]]
    return rows, y


def jobs(y):
    trees, forests = peer("sklearn.tree"), peer("sklearn.ensemble")
    two, five = [int(v > 1) for v in y], [min(4, max(0, round(v + 1))) for v in y]
    for name, labels in ("2 classes", two), ("5 classes", five):
        yield f"forest, {name}", mt.ForestClassifier(), forests.RandomForestClassifier(), labels
    yield (
        "regression forest",
        mt.ForestRegressor(),
        forests.RandomForestRegressor(max_features=1 / 3),
        y,
    )
    yield "default tree", mt.TreeClassifier(), trees.DecisionTreeClassifier(), two
    yield "full tree", mt.TreeClassifier(prune=False), trees.DecisionTreeClassifier(), five


def run(data):
    if not (pandas := peer("pandas")) or not peer("sklearn"):
        return
    for mixed in False, True:
        rows, y = made_up(mixed)
        frame = pandas.DataFrame(rows)
        # scikit-learn gets its categories as ready-made codes, and the others as we do.
        coded = frame.apply(lambda c: c if c.dtype == float else c.astype("category").cat.codes)
        array = coded.to_numpy(float)[TRAINING:].copy()
        new_rows, new_frame = rows[TRAINING:], frame[TRAINING:]
        inputs = {"Table": (mt.Table(new_rows), array), "frame": (new_frame, coded[TRAINING:])}
        inputs["rows"] = new_rows, array.tolist()
        if not mixed:
            inputs["array"] = array, array
        for name, ours, theirs, target in jobs(y):
            ours.fit(rows[:TRAINING], target[:TRAINING])
            theirs.set_params(random_state=0).fit(coded[:TRAINING], target[:TRAINING])
            for method in ["predict", "predict_proba"][: 1 + ("classes" in name)]:
                for kind, (X, their_X) in inputs.items():
                    job = f"{method}, {name}, {kind}{' with categories and gaps' * mixed}"
                    times = [
                        seconds(partial(getattr(m, method), x), 2)
                        for m, x in ((ours, X), (theirs, their_X))
                    ]
                    yield Row(job, times[0], "scikit-learn", times[1])
