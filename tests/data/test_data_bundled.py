import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from data_helpers import refusal

import minitrees as mt

PACKAGE = Path(mt.__file__).parent
SHAPES = {  # cases, columns, classes
    "basicmotions": (80, 6, 4),
    "iris": (150, 4, 3),
    "wine": (178, 13, 3),
    "breast_cancer": (569, 30, 2),
    "digits": (1797, 64, 10),
    "diabetes": (442, 10, None),
    "crabs": (200, 5, 2),
    "ames": (2930, 12, None),
}


@pytest.mark.parametrize("name", mt.DATASETS)
def test_each_set_has_its_published_shape(name):
    X, y = mt.load_dataset(name)
    classes = len(Counter(y)) if mt.DATASETS[name].task == "classify" else None
    assert (len(X), len(X.names), classes) == SHAPES[name] and len(y) == len(X)
    by_name, labels = mt.read_data(name)
    assert (by_name.schema, labels, X.notes) == (X.schema, y, [])
    assert mt.read_data(name, schema=X.schema)[1] == y


def test_an_unknown_name_gets_the_list():
    assert "'iris'" in refusal(mt.load_dataset, "irises")


def test_the_sets_are_small():
    assert sum(path.stat().st_size for path in (PACKAGE / "io/bundled").iterdir()) < 600_000


def test_the_package_works_without_them(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "trimmed", ignore=shutil.ignore_patterns("bundled"))
    code = "import trimmed; print(len(trimmed.read_table('-'))); trimmed.load_dataset('iris')"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, input="a\n1\n", capture_output=True, text=True
    )
    assert done.stdout == "1\n" and "has no bundled data set 'iris'" in done.stderr
