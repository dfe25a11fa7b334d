"""Going past one machine, shown on a real Dask cluster that listens on loopback alone."""

import pytest

import minitrees as mt

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def executor():
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}  # its status routes
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **loopback
    )
    with cluster, distributed.Client(cluster) as client:
        yield client.get_executor(pure=False)


@pytest.mark.parametrize(
    "model, data",
    [
        (mt.ForestClassifier(n_estimators=10), "wine"),
        (mt.BaggingClassifier(n_estimators=3), "wine"),
        (mt.GrammarForestClassifier(n_estimators=2), "basicmotions"),
    ],
    ids=repr,
)
def test_an_ensemble_from_the_cluster_is_the_one_from_here(model, data, executor):
    X, y = mt.load_dataset(data)
    here, there = mt.clone(model).fit(X, y), mt.clone(model).fit(X, y, executor=executor)
    assert str(there.rules()) == str(here.rules())
    assert there.predict_proba(X) == here.predict_proba(X)


def test_cross_validation_on_the_cluster(executor):
    job = mt.TreeClassifier(), *mt.load_dataset("iris")
    assert mt.cross_validate(*job, executor=executor) == mt.cross_validate(*job)
