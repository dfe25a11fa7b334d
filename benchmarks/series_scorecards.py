"""Scorecards of formulas and one tree: accuracy, speed against MiniRocket, and growth."""

from __future__ import annotations

import time
from functools import partial
from statistics import mean

import minitrees as mt

from .harness import Row, peer, seconds
from .series_data import waves

MODELS = {
    "One tree": mt.GrammarTreeClassifier,
    "Scorecard": mt.ScorecardClassifier,
    "Scorecard, all terms": partial(mt.ScorecardClassifier, max_terms="all"),
}


def splits(folder):
    for path in sorted(folder.glob("*_TRAIN.ts*")):
        test = path.with_name(path.name.replace("TRAIN", "TEST"))
        yield *mt.read_series(path), *mt.read_series(test)


def fit_and_score(make, sets):
    """The mean test accuracy, and the seconds to fit and predict."""
    start = time.process_time()
    accuracy = mean(float(make().fit(X, y).score(new, truth)) for X, y, new, truth in sets)
    return accuracy, time.process_time() - start


def minirocket_seconds(folder):
    aeon, numpy = peer("aeon.classification.convolution_based"), peer("numpy")
    if not aeon or not numpy:
        return None

    def cube(X):
        return numpy.array([list(X.row(at).values()) for at in range(len(X))])

    sets = [(cube(X), numpy.array(y), cube(n), numpy.array(t)) for X, y, n, t in splits(folder)]
    fit_and_score(aeon.MiniRocketClassifier, sets[:1])  # so that it is compiled
    return fit_and_score(aeon.MiniRocketClassifier, sets)[1]


def engines(data, part, target):
    path, other = data / "logs" / f"engines_{part}.csv.gz", {"life", "fail30"} - {target}
    return mt.read_series(path, id="engine", time="cycle", target=target, window=30, drop=[*other])


def on_engines(data):
    alarm = mt.ScorecardClassifier().fit(*engines(data, "train", "fail30"))
    X, y = engines(data, "test", "fail30")
    precision = mt.average_precision(y, alarm.predict_proba(X))
    life = mt.ScorecardRegressor().fit(*engines(data, "train", "life"))
    X, y = engines(data, "test", "life")
    last = [end - 1 for end in X.starts[1:]]
    error = mt.rms_error([y[at] for at in last], life.predict(X.take(last)))
    return f"average precision {precision:.3f}; life RMS {error:.1f}"


def run(data):
    for name, make in list(MODELS.items())[1:]:
        small, large = (seconds(partial(make().fit, *waves(n, 40, 1))) for n in (1_000, 10_000))
        yield Row(f"{name}, 1,000 × 40 × 1", small, growth=large / small)
    if not data:
        return
    yield Row("Scorecard, engines", result=on_engines(data))
    for folder in data / "archive", data / "series":
        for name, make in MODELS.items():
            accuracy, ours = fit_and_score(make, list(splits(folder)))
            rival = ("MiniRocket", minirocket_seconds(folder)) if "all" in name else ()
            yield Row(f"{name}, {folder.name}/", ours, *rival, result=f"{accuracy:.3f}")
