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
    "tree,extras": "mt.TreeRegressor(regularization='auto').fit(X, X['x']).predict(X), "
    "mt.TreeClassifier(extreme=True, penalty=0.2).fit(mt.Table(X), y).importances()",
    "tree,listen": "(heard := mt.listen(lambda event: print(event.text))).__enter__(), " + TREE,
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


def test_trees_and_rules_stay_small_enough_to_audit(tmp_path):
    vendor(tmp_path / "trees.py", "tree,rules")
    assert (tmp_path / "trees.py").read_bytes().count(b"\n") < 4000  # as the manual says


# Coarse values make many exact ties, which the plain and the quick searches must break alike.
MANY_MODELS = """
import random
rng = random.Random(0)
def column(draw):
    return [None if rng.random() < 0.1 else draw() for _ in range(300)]
X = {
    "few": column(lambda: rng.randrange(12)),
    "many": column(lambda: round(rng.gauss(0, 1), 3)),
    "town": column(lambda: rng.choice("ABCDEFGH")),
    "day": column(lambda: f"2020-03-{rng.randint(1, 28)}"),
}
amount = [(a or 5) / 4 + (b or 0) + (c == "A") + rng.gauss(0, 1) for a, b, c, _ in zip(*X.values())]
two, three = [a > 2 for a in amount], [(a > 1) + (a > 2) for a in amount]
for weights in None, [rng.choice([0, 0.1, 1, 3]) for _ in amount]:
    for model, y in [
        (mt.TreeClassifier(threshold=0.3), two),
        (mt.TreeClassifier(criterion="entropy", prune=False), two),
        (mt.TreeClassifier(criterion="gain_ratio", prune=False, max_bins=8), three),
        (mt.TreeRegressor(max_leaves=9), amount),
        (mt.RulesetClassifier(), two),
    ]:
        model.fit(X, y, weights)
        print(model, model.rules(), model.predict(X), model.score(X, y))
        print(model.predict_one([3, None, "a", None]))
print(model.set_params(threshold=0.1).predict(X))
"""


@pytest.mark.parametrize("parts", ["tree,rules", "tree,rules,speed"])
def test_speed_changes_no_model(parts, tmp_path):
    vendor(tmp_path / "one.py", parts)
    assert ("def bisect_codes" in (tmp_path / "one.py").read_text("utf-8")) == ("speed" in parts)
    expected = output(f"import minitrees as mt\n{MANY_MODELS}", tmp_path, ROOT)
    assert output(f"import one as mt\n{MANY_MODELS}", tmp_path) == expected


def test_a_small_copy_names_the_part_that_an_option_needs(tmp_path):
    vendor(tmp_path / "one.py", "tree,rules")
    code = f"""import one as mt\n{DATA}
for model in [
    mt.RulesetClassifier(method="plain"),
    mt.RulesetClassifier(estimator=mt.TreeClassifier()),
    mt.TreeRegressor(regularization=0.5),
    mt.TreeClassifier(max_features=1),
    mt.TreeClassifier(extreme=True),
    mt.TreeClassifier(penalty=0.5),
    mt.TreeClassifier(criterion=max),
]:
    try:
        model.fit(X, X["x"])
    except mt.MinitreesError as error:
        print(str(error).split("'")[1])
"""
    assert output(code, tmp_path).split() == ["id3"] + ["extras"] * 6


def test_nothing_of_the_users_is_replaced(tmp_path, capsys):
    (tmp_path / "mine.py").write_text("mine")
    for path in tmp_path, tmp_path / "mine.py":
        assert main(["vendor", "-o", str(path), "--only", "tree"]) == 2
        assert "is already there" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert main(["vendor", "-o", str(tmp_path / "x.py"), "--only", "trie"]) == 2
    assert "must be one of 'tree'" in capsys.readouterr().err
