"""Gaussian processes. `python -m benchmarks.gp` runs the published sampler on all five splits."""

from __future__ import annotations

import functools
import math
import random
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import minitrees as mt
from minitrees import gp

from .harness import Row, megabytes, peer, process, seconds, yard


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def split(name: str, size: int, seed: int) -> tuple[Any, ...]:
    X, y = mt.load_dataset(name)
    order = random.Random(seed).sample(range(len(y)), len(y))
    train, test = order[:size], order[size:]
    return X.take(train), [y[row] for row in train], X.take(test), [y[row] for row in test]


def standardised(X: Any, like: Any) -> list[tuple[float, ...]]:
    columns = []
    for column, reference in zip(X.columns, like.columns):
        mean, sd = statistics.fmean(reference.values), statistics.pstdev(reference.values)
        columns.append([(value - mean) / sd for value in column.values])
    return list(zip(*columns))


def scores(model: Any, X: Any, y: list[Any]) -> tuple[float, float]:
    """Accuracy and log loss."""
    pairs = [(list(p), list(model.classes_).index(c)) for p, c in zip(model.predict_proba(X), y)]
    accuracy = statistics.fmean(p[truth] == max(p) for p, truth in pairs)
    return accuracy, -statistics.fmean(math.log(p[truth]) for p, truth in pairs)


def fitted_and_scored(model: Any, X: Any, y: Any, new: Any, truth: Any) -> tuple[Any, ...]:
    _, fitting = timed(model.fit, X, y)
    (accuracy, loss), predicting = timed(scores, model, new, truth)
    return model, fitting, fitting + predicting, accuracy, loss


@functools.cache
def crabs(seed: int, quick: bool) -> tuple[Any, ...]:
    return fitted_and_scored(mt.GPClassifier(quick=quick), *split("crabs", 100, seed))


def laplace(X: Any, y: Any, new: Any, truth: Any) -> tuple[Any, ...] | None:
    if not (theirs := peer("sklearn.gaussian_process")):
        return None
    model = theirs.GaussianProcessClassifier(1 * theirs.kernels.RBF(len(X.columns) ** 0.5))
    return fitted_and_scored(model, standardised(X, X), y, standardised(new, X), truth)


def beside_laplace(job: str, ours: list[Any], theirs: list[Any]) -> Row:
    def means(runs: list[Any]) -> list[float]:
        return [statistics.fmean(figures) for figures in list(zip(*runs))[2:]]

    spent, accuracy, loss = means(ours)
    result = f"accuracy {accuracy:.3f}, log loss {loss:.3f}, {spent / yard():.0f} yards"
    if None in theirs:
        return Row(job, spent, result=result)
    their_time, accuracy, loss = means(theirs)
    name = f"scikit-learn Laplace ({accuracy:.3f}, {loss:.3f})"
    return Row(job, spent, name, their_time, result=result)


def mixing(splits: int) -> Row:
    """The worst effective size per second, against the published settings with the same priors."""
    ratios, sizes = [], []
    for seed in range(splits):
        (model, fitting, *_), (_, y, _, _) = crabs(seed, False), split("crabs", 100, seed)
        priors = model.posteriors_[0].draws[0].process.kernel.priors
        labels = [label == model.classes_[1] for label in y]
        same = gp.GP(model.points_, labels, gp.Matern52([1] * 5, priors=priors), gp.Bernoulli())
        sampler = gp.MALA(step_size=0.1, iterations=5000, burn_in=1000, thin=5, chains=1)
        posterior, spent = timed(same.sample, sampler, whitened=True, keep=1)
        runs = model.diagnostics_, posterior.diagnostics
        ours, published = (min(run.effective_size.values()) for run in runs)
        ratios.append((ours / fitting) / (published / spent))
        sizes.append(f"{ours:.1f} in {fitting:.1f} s against {published:.1f} in {spent:.0f} s")
    job = f"Crabs: worst effective size per second over the published run's ({splits} of 5 splits)"
    return Row(job, result=f"median {statistics.median(ratios):.0f}×: {'; '.join(sizes)}")


def wave(rows: int, columns: int, seed: int = 0) -> tuple[list[list[float]], list[float]]:
    rng = random.Random(seed)
    X = [[rng.uniform(-2, 2) for _ in range(columns)] for _ in range(rows)]
    return X, [math.sin(2 * x[0]) + x[1] * x[2] / 2 + rng.gauss(0, 0.3) for x in X]


def regression() -> Row:
    X, y, new, truth = split("diabetes", 200, 0)
    model, spent = timed(mt.GPRegressor().fit, X, y)
    covered = statistics.fmean(a < v < b for (a, b), v in zip(model.predict_interval(new), truth))
    result = f"R² {model.score(new, truth):.3f}; 95% intervals cover {covered:.1%}"
    row = Row("GPRegressor: fit diabetes, 200 × 10", spent, result=result)
    if not (theirs := peer("sklearn.gaussian_process")):
        return row
    kernel = 1 * theirs.kernels.Matern([1] * 10, nu=2.5) + theirs.kernels.WhiteKernel()
    other = theirs.GaussianProcessRegressor(kernel, normalize_y=True)
    _, spent = timed(other.fit, standardised(X, X), y)
    name = f"scikit-learn, the same kernel (R² {other.score(standardised(new, X), truth):.3f})"
    return row._replace(peer=name, peer_seconds=spent)


def using_a_model() -> Iterator[Row]:
    model, (_, _, new, _) = crabs(0, False)[0], split("crabs", 100, 0)
    yield Row("Sampled crabs model: predict 100 rows", seconds(lambda: model.predict(new)))
    yield Row("... predict one", seconds(lambda: model.predict_one(new.row(0))))
    yield Row("... explain one", seconds(lambda: model.explain(new.row(0))))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "gp.json")
        spent = seconds(lambda: mt.save(model, path))
        yield Row("... save", spent, result=f"{path.stat().st_size / 1000:.0f} kB")

        def first_use() -> None:
            mt.load(path).predict_one(new.row(0))

        yield Row("... load and predict one", seconds(first_use), megabytes=megabytes(first_use))


def shapes() -> Iterator[Row]:
    small, large = (timed(mt.GPRegressor().fit, *wave(rows, 5))[1] for rows in (30, 300))
    yield Row("GPRegressor: 30 × 5", small, growth=large / small)
    small, large = (timed(mt.GPRegressor().fit, *wave(40, width))[1] for width in (200, 2000))
    yield Row("GPRegressor: 40 × 200 (ten times the columns)", small, growth=large / small)
    X, y = wave(50, 3)
    labels = [sorted(y).index(value) // 5 for value in y]
    yield Row("Quick: 50 rows of 10 classes", timed(mt.GPClassifier(quick=True).fit, X, labels)[1])


def many_rows() -> Iterator[Row]:
    """5,000 rows by default, beside a fit in full on 500 of them."""
    (X, y), (new, truth) = wave(5000, 10), wave(1000, 10, seed=1)
    signs = [value > 0 for value in y], [value > 0 for value in truth]
    for model, known, wanted in (mt.GPRegressor(), y, truth), (mt.GPClassifier(quick=True), *signs):
        _, spent = timed(model.fit, X, known)
        few = mt.clone(model, max_rows=500).fit(X[:500], known[:500])
        result = f"score {model.score(new, wanted):.3f}; on 500 rows {few.score(new, wanted):.3f}"
        yield Row(f"{type(model).__name__}: fit 5,000 × 10", spent, result=result)


def small_sample_coverage() -> Row:
    covered = []
    for seed in range(100):
        X, y = wave(115, 5, seed)
        intervals = mt.GPRegressor().fit(X[:15], y[:15]).predict_interval(X[15:])
        covered += [low < value < high for (low, high), value in zip(intervals, y[15:])]
    return Row("GPRegressor: 15 × 5", result=f"95% intervals cover {statistics.fmean(covered):.1%}")


def run(data: Path | None) -> Iterator[Row]:
    warnings.simplefilter("ignore")  # the peers' optimisers are talkative
    theirs = [laplace(*split("crabs", 100, seed)) for seed in range(5)]
    for quick in False, True:
        ours = [crabs(seed, quick) for seed in range(5)]
        job = f"GPClassifier({'quick=True' * quick}): fit and predict crabs, mean of 5 splits"
        yield beside_laplace(job, ours, theirs)
    yield mixing(1)
    for name in "wine", "breast_cancer":
        parts = split(name, 100, 0)
        ours = [fitted_and_scored(mt.GPClassifier(quick=True), *parts)]
        yield beside_laplace(
            f"Quick: fit 100 rows of {name}, predict the rest", ours, [laplace(*parts)]
        )
    yield regression()
    yield from using_a_model()
    yield from shapes()
    yield from many_rows()
    yield small_sample_coverage()
    command = "fit iris --model gp --set quick=True --no-score"
    spent, peak = process("-m", "minitrees", *command.split())
    yield Row(f"`minitrees {command}`", spent, megabytes=peak)


if __name__ == "__main__":
    print(mixing(5).result)
