"""The rules that keep the package small, layered and safe to copy."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

import minitrees as mt

PACKAGE = Path(__file__).parent.parent / "minitrees"
SOURCES = {
    path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")
}

# Each folder imports only from those before it.
LAYERS = [
    *("core", "data", "grammar", "temporal", "graph", "gp"),
    *("tree", "explain", "render", "models", "output", "cli"),
]
STRANGERS = {"grammar": {"data"}, "graph": {"data", "grammar", "temporal"}, "tree": {"gp"}}

# Debian's python3-minimal has all of these. Others come through `core.compat.require`.
MINIMAL = """
    __future__ _thread abc argparse array ast base64 bisect codecs collections contextlib copy csv
    datetime enum functools gc heapq importlib inspect io itertools keyword math operator os
    pkgutil random re signal string struct subprocess sys textwrap threading time types typing
    unicodedata zlib
"""
REQUIRED = {"json", "concurrent", "subprocess"}
BY_NAME = {"sklearn.utils"}  # only when scikit-learn itself asks for a model's tags


class Import(NamedTuple):
    place: str
    folder: str
    module: str  # from the package's root, if it is ours
    names: list
    ours: bool
    lazy: bool


def imports():
    for path, tree in SOURCES.items():
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        inner = {node for function in functions for node in ast.walk(function)}
        for node in ast.walk(tree):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                names, level = [alias.name for alias in node.names], getattr(node, "level", 0)
                base = list(path.parts[:-level]) if level else []
                for module in names if isinstance(node, ast.Import) else [node.module]:
                    if not module and not base:  # from the root: a folder, or a public name
                        module = names[0]
                    module = ".".join(base + [module] * bool(module))
                    place = f"{path}:{node.lineno}"
                    yield Import(place, path.parts[0], module, names, level > 0, node in inner)


def calls(*functions):
    for path, tree in SOURCES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) in functions:
                yield path, node


def test_each_folder_imports_only_from_those_before_it():
    assert {path.parts[0] for path in SOURCES if len(path.parts) > 1} == set(LAYERS)
    faults = []
    for found in imports():
        used = found.module.partition(".")[0]
        if not found.ours or found.folder not in LAYERS or found.folder == "cli":
            continue
        excused = used == "__version__" or (found.lazy and used == "render")  # a display hook
        allowed = set(LAYERS[: LAYERS.index(found.folder) + 1]) - STRANGERS.get(found.folder, set())
        if used not in allowed and not excused:
            faults.append(f"{found.place} imports {found.module}")
    assert not faults


def test_commands_use_no_private_names():
    ours = [found for found in imports() if found.ours and found.folder == "cli"]
    assert not [f.place for f in ours for name in f.names if re.match("_[a-z]", name)]


def test_only_modules_of_a_minimal_python_are_imported():
    allowed = MINIMAL.split()
    outside = [found for found in imports() if not found.ours]
    assert not [(f.place, f.module) for f in outside if f.module.partition(".")[0] not in allowed]
    for path, call in calls("require", "__import__"):
        name = getattr(call.args[0], "value", None)
        if isinstance(name, str) and not any(word.arg == "level" for word in call.keywords):
            assert name.partition(".")[0] in [*allowed, *REQUIRED] or name in BY_NAME, path


def test_nothing_runs_text_as_code_or_prints():
    assert not [path for path, _ in calls("eval", "exec", "compile")]
    assert not [path for path, _ in calls("print") if path.parts[0] != "cli"]


def test_no_result_comes_from_the_global_generator():
    from_random = [found for found in imports() if not found.ours and found.module == "random"]
    assert {name for found in from_random for name in found.names} == {"Random"}


def test_the_source_parses_as_python_3_9():
    for path in SOURCES:
        assert ast.parse((PACKAGE / path).read_bytes(), str(path), feature_version=(3, 9))


def test_type_checkers_see_every_public_name():
    stub = ast.parse((PACKAGE / "__init__.pyi").read_bytes())
    froms = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    assert {alias.asname: node.module for node in froms for alias in node.names} == mt._HOMES
    assert all(getattr(mt, name) is not None for name in mt.__all__)


def test_a_copy_of_the_folder_has_the_licence():
    assert (PACKAGE / "LICENSE").read_text() == (PACKAGE.parent / "LICENSE").read_text()


def python(folder, *arguments):
    environment = {**os.environ, "PYTHONPATH": ""}
    command = [sys.executable, "-S", *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_importing_the_package_imports_nothing_else():
    code = "import sys; old = {*sys.modules}; import minitrees; print({*sys.modules} - old)"
    assert python(PACKAGE.parent, "-c", code).stdout == "{'minitrees'}\n"


FIT_AND_PRINT = """
import trimmed as mt
for model in mt.TreeClassifier(), mt.ID3Classifier(), mt.RulesetClassifier(), mt.ForestClassifier():
    print(model.fit([[1], [2], [8], [9]] * 5, list("aabb") * 5), model.rules())
print(mt.TreeRegressor().fit([[1], [9]] * 5, [1.5, 7.5] * 5))
model = mt.GrammarTreeClassifier().fit([{"x": [0, 0]}, {"x": [0, 9]}] * 5, ["calm", "spike"] * 5)
print(model, model.explain({"x": [0, 9]}))
"""


@pytest.mark.parametrize("deleted", [["gp", "output", "cli", "data/bundled"], ["gp"], ["output"]])
def test_a_trimmed_and_renamed_copy_fits_and_prints_trees(deleted, tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "trimmed")
    for folder in deleted:
        shutil.rmtree(tmp_path / "trimmed" / folder)
    if "cli" in deleted:
        done = python(tmp_path, "-c", FIT_AND_PRINT)
        assert all(text in done.stdout for text in ("x0 <= 5", "7.5", "spike")), done.stderr
        return
    assert "=> setosa" in python(tmp_path, "-m", "trimmed", "fit", "iris").stdout
    gone = ["--model", "gp"] if deleted == ["gp"] else ["-o", "model.json"]
    done = python(tmp_path, "-m", "trimmed", "fit", "iris", *gone)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert f"trimmed.{deleted[0]}" in done.stderr
