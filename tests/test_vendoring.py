"""Copies that `minitrees vendor` writes: each part must give the package's own results."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

import minitrees as mt
from minitrees.cli import main

ROOT = Path(__file__).parent.parent
DATA = """
X = {"x": [n % 17 for n in range(60)], "c": ["red", None, "blue"] * 20}
y = ["hot" if x > 9 or c == "red" else "cold" for x, c in zip(*X.values())]
"""
TREE = "mt.TreeClassifier().fit(X, y)"
SERIES = "[{'x': [0, n % 2 * 9, 0]} for n in range(10)]"
# Each job's parts, and what it prints.
JOBS = {
    "tree": f"{TREE}, mt.TreeRegressor().fit(X, X['x']).predict(X)",
    "tree,extras": f"{TREE}, mt.TreeRegressor(regularization='auto').fit(X, X['x']).predict(X)",
    "id3": "mt.ID3Classifier().fit(X, y)",
    "rules": "mt.RulesetClassifier().fit(X, y)",
    "rules,id3": "mt.RulesetClassifier(method='plain').fit(X, y)",
    "bagging": "mt.BaggingClassifier(n_estimators=2).fit(X, y).predict_proba(X)",
    "forest": "mt.ForestClassifier(n_estimators=3).fit(X, y).predict_proba(X)",
    "scorecard": "mt.ScorecardClassifier().fit(X, y)",
    "temporal": f"mt.GrammarTreeClassifier(n_candidates=50).fit({SERIES}, [0, 1] * 5)",
    "gp": "mt.GPRegressor().fit([[1], [2], [4]], [1, 2, 3]).predict([[3]]), mt.gp.Matern32()",
    "graph": "__import__(mt.__name__, fromlist=['graph']).graph.betweenness.__name__",
    "validation,tree": "mt.cross_validate(mt.TreeClassifier(), X, y, metric='auc')",
    "io,tree": f"mt.save({TREE}, 'm.json'), mt.load('m.json')",
    "explain,tree": f"{TREE}.explain([3, 'red']), mt.PredicateGraph({TREE}, X)",
    "export,tree": f"[mt.export({TREE}, to) for to in ('python', 'sql', 'c')]",
    "render,tree": f"mt.draw({TREE}, format='svg')",
}


def output(code, folder, package=""):
    environment = {**os.environ, "PYTHONPATH": str(package)}
    command = [sys.executable, "-S", "-c", code]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def vendor(path, parts=None):
    assert main(["vendor", "-o", str(path), *(["--only", parts] if parts else [])]) == 0


@pytest.mark.parametrize("parts", JOBS)
def test_a_part_alone_gives_the_packages_results(parts, tmp_path):
    vendor(tmp_path / "one.py", parts)
    vendor(tmp_path / "folder", parts)
    job = f"{DATA}\nprint({JOBS[parts]})"
    expected = output(f"import minitrees as mt\n{job}", tmp_path, ROOT)
    for name in "one", "folder":
        assert output(f"from {name} import *\nimport {name} as mt\n{job}", tmp_path) == expected


EVERYTHING = f"""{DATA}
series = {SERIES}
for model, cases in [
    (mt.ForestClassifier(n_estimators=2, threshold=0.3).fit(X, y), [{{"x": 3, "c": "RED"}}]),
    (mt.GrammarTreeClassifier(n_candidates=50).fit(series, [0, 1] * 5), series),
]:
    mt.save(model, "m.json")
    print(model, model.explain(cases[0]), mt.export(mt.load("m.json")), mt.export(model, "c"))
    print(mt.draw(model, format="svg"))
mt.report({TREE}, "r.html", (X, y))
"""


def test_all_parts_work_together_in_one_file(tmp_path):
    vendor(tmp_path / "one.py")
    expected = output(f"import minitrees as mt\n{EVERYTHING}", tmp_path, ROOT)
    assert output(f"import one as mt\n{EVERYTHING}", tmp_path) == expected


def test_a_folder_can_have_the_command_line(tmp_path):
    vendor(tmp_path / "trees", "cli,tree,datasets")
    code = "from trees.cli import main; main(['fit', 'iris', '--no-score'])"
    assert "=> setosa" in output(code, tmp_path)
    assert (tmp_path / "trees/LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    assert not (tmp_path / "trees/gp").exists()


def test_one_file_is_plain_and_always_the_same(tmp_path):
    vendor(tmp_path / "trees.py", "tree,rules")
    text = (tmp_path / "trees.py").read_text("utf-8")
    again = "from minitrees.cli import main; main(['vendor', '--only', 'rules,tree', '-o', 'b.py'])"
    output(again, tmp_path, ROOT)  # another process has another hash seed
    assert (tmp_path / "b.py").read_text("utf-8") == text
    tree = ast.parse(text, feature_version=(3, 9))
    assert ast.get_docstring(tree).startswith(f"minitrees {mt.__version__}: tree, rules.")
    assert "Permission is hereby granted" in text and "Breiman" in text
    assert not {getattr(node, "id", "") for node in ast.walk(tree)} & {"exec", "eval", "compile"}
    names = [node.name for node in tree.body if hasattr(node, "name")]
    assert len(names) == len(set(names)) and "ForestClassifier" not in names


def test_nothing_of_the_users_is_replaced(tmp_path, capsys):
    (tmp_path / "mine.py").write_text("mine")
    for path in tmp_path, tmp_path / "mine.py":
        assert main(["vendor", "-o", str(path), "--only", "tree"]) == 2
        assert "is already there" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert main(["vendor", "-o", str(tmp_path / "x.py"), "--only", "trie"]) == 2
    assert "must be one of 'tree'" in capsys.readouterr().err
