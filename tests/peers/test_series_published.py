"""Published results and accuracy floors, on data that is not bundled."""

import pytest

import minitrees as mt
from benchmarks.harness import folds
from benchmarks.series_accuracy import MINIROCKET, classic_tree, default_tree
from benchmarks.series_data import read_auslan
from examples import auslan


def test_the_published_tree_of_gbdts(shared, capsys):
    path = shared / "data/series/auslan_youtube8.zip"
    assert auslan.apply_published_tree(*auslan.read_zip(path)) == {
        1: (216, 162, 75.4),
        2: (162, 135, 67.07),
        3: (135, 27, 60.4),
        5: (108, 54, 50.4),
        6: (54, 27, 0.8),
        9: (54, 27, 0.4),
        13: (54, 27, 0.4),
    }
    auslan.main(path)
    assert "Training accuracy: 1.000" in capsys.readouterr().out


@pytest.mark.parametrize(("make", "floor"), [(classic_tree, 0.975), (default_tree, 0.98)])
def test_auslan_in_five_folds(shared, make, floor):
    X, y = read_auslan(shared / "data")
    right = 0
    for train, test in folds(y):
        tree = make(0).fit(X.take(train), [y[row] for row in train])
        right += tree.score(X.take(test), [y[row] for row in test]) * len(test)
        assert tree.n_leaves_ <= 10
    assert right / len(y) >= floor


@pytest.mark.parametrize(
    ("kind", "floor"), [(mt.GrammarTreeClassifier, 0.84), (mt.GrammarForestClassifier, 0.935)]
)
def test_mean_accuracy_on_the_archive(shared, kind, floor):
    def part(name, which):
        return mt.read_series(shared / f"data/series/{name}_{which}.ts")

    scores = [kind().fit(*part(name, "TRAIN")).score(*part(name, "TEST")) for name in MINIROCKET]
    assert sum(scores) / len(scores) >= floor
