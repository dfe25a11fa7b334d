"""Models in other processes: copies, workers and executors, with the standard library alone."""

import copy
import multiprocessing
import os
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from cli_helpers import GRAMMAR, PLUGIN, run, trips

import minitrees as mt

ENSEMBLES = [
    (mt.ForestClassifier(n_estimators=7, oob_score=True), "wine"),
    (mt.ForestRegressor(n_estimators=3, max_depth=4), "diabetes"),
    (mt.BaggingClassifier(n_estimators=3), "iris"),
    (mt.GrammarForestClassifier(n_estimators=3, search=mt.MonteCarlo(20)), "basicmotions"),
]
SINGLES = [
    (mt.TreeClassifier(), "crabs"),
    (mt.TreeRegressor(regularization=0.5, max_depth=4), "diabetes"),
    (mt.ID3Classifier(), "crabs"),
    (mt.RulesetClassifier(), "iris"),
    (mt.GrammarTreeClassifier(search=mt.MonteCarlo(20)), "basicmotions"),
]


def spawning(workers):
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))


def everything(model, X):
    return (
        str(model),
        getattr(model, "predict_proba", model.predict)(X),
        model.predict_one(X.row(0)),
    )


@pytest.mark.parametrize("model, data", ENSEMBLES + SINGLES, ids=repr)
def test_a_model_in_use_survives_pickle_and_deepcopy(model, data):
    X, y = mt.load_dataset(data)
    fitted = mt.clone(model).fit(X, y)
    expected = everything(fitted, X)  # which fills its caches
    for twin in pickle.loads(pickle.dumps(fitted)), copy.deepcopy(fitted):
        assert everything(twin, X) == expected


def test_a_very_deep_tree_survives_too():
    X, y = [[row] for row in range(1200)], [row % 2 for row in range(1200)]
    tree = mt.TreeClassifier(prune=False).fit(X, y)
    assert tree.predict_one([7]) == 1
    assert pickle.loads(pickle.dumps(tree)).predict(X) == copy.deepcopy(tree).predict(X) == y


@pytest.mark.parametrize("model, data", ENSEMBLES, ids=repr)
def test_any_number_of_workers_gives_the_same_model(model, data):
    X, y = mt.load_dataset(data)
    alone = mt.clone(model).fit(X, y)
    with ThreadPoolExecutor(3) as threads:
        others = [
            mt.clone(model, n_jobs=2).fit(X, y),
            mt.clone(model, n_jobs=3).fit(X, y, None, threads),
        ]
    for other in others:
        assert everything(other, X) == everything(alone, X)
        assert str(other.rules()) == str(alone.rules())


def test_folds_in_workers():
    assert run("fit", "iris", "--cv", 3, "--jobs", 2).out == run("fit", "iris", "--cv", 3).out


def test_the_data_goes_once_per_batch():
    class Weighing(ThreadPoolExecutor):
        def submit(self, *job):
            sizes.append(len(pickle.dumps(job)))
            return super().submit(*job)

    sizes, (X, y) = [], mt.load_dataset("breast_cancer")
    with Weighing(1) as executor:
        mt.ForestClassifier(n_estimators=20, n_jobs=2).fit(X, y, executor=executor)
    assert len(sizes) == 2 and max(sizes) < 5 * len(pickle.dumps(X))


def test_spawned_workers_get_a_plugin(tmp_path):
    (tmp_path / "spikes.py").write_text(PLUGIN)
    grammar = mt.Grammar.parse(GRAMMAR, plugins=[mt.Plugin.load(tmp_path / "spikes.py")])
    X, y = mt.read_series(trips(tmp_path / "d.csv"), id="trip")
    forest = mt.GrammarForestClassifier(grammar=grammar, n_estimators=4, n_jobs=2)
    with spawning(2) as executor:
        forest.fit(X, y, executor=executor)
    alone = mt.clone(forest, n_jobs=1).fit(X, y)
    assert "jumps" in str(forest.rules())
    assert everything(pickle.loads(pickle.dumps(forest)), X) == everything(alone, X)


def test_a_dead_worker_is_an_error_and_the_earlier_fit_stays():
    X, y = mt.load_dataset("iris")
    forest = mt.ForestClassifier(n_estimators=4).fit(X, y)
    before = everything(forest, X)
    doomed = ProcessPoolExecutor(2, initializer=os._exit, initargs=(1,))
    with doomed, pytest.raises(mt.MinitreesError, match="worker died"):
        forest.fit(X, y, executor=doomed)
    assert everything(forest, X) == before
