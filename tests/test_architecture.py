"""The rules that keep the package small, layered and safe to copy."""

import ast
import importlib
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

# Each folder of the core imports only from those before it.
CORE = ["core", "data", "tree", "models"]
# What else an optional folder may import. Anything more goes through `core.parts.optional`.
OPTIONAL = {
    "grammar": ["core"],
    "graph": ["core"],
    "io": CORE,
    "temporal": [*CORE, "grammar"],
    "explain": [*CORE, "graph"],
    "gp": CORE,
    "scorecard": CORE,
    "exports": CORE,
    "vendoring": ["core"],
    "scoring": CORE,
    "render": [*CORE, "scoring"],
    "cli": [*CORE, "scoring"],
}
# Modules that join two optional folders. The rest of their folder reaches them by `optional`.
BRIDGES = {
    "explain/layout.py": ["render"],
    "explain/nearest_date.py": ["io"],
    "explain/pictures.py": ["render"],
    "explain/report.py": ["render"],
    "gp/explanation.py": ["explain"],
    "gp/pictures.py": ["render"],
    "gp/saved.py": ["io"],
    "render/gp_pictures.py": ["gp"],
    "scorecard/explanation.py": ["explain"],
    "scorecard/ladders.py": ["temporal"],
    "scorecard/pictures.py": ["render"],
    "temporal/alarm_pictures.py": ["render"],
    "temporal/pictures.py": ["render"],
    "temporal/to_c.py": ["exports"],
    "temporal/to_python.py": ["exports"],
}

# Debian's python3-minimal has all of these. Others come through `core.compat.require`.
MINIMAL = """
    __future__ _thread abc argparse array ast base64 bisect builtins codecs collections contextlib
    copy csv
    datetime enum errno functools gc heapq importlib inspect io itertools keyword math operator os
    pkgutil random re signal string struct subprocess sys textwrap threading time types typing
    unicodedata zlib
"""
REQUIRED = {"contextvars", "multiprocessing", "json", "concurrent", "subprocess"}
BY_NAME = {"sklearn.utils", "sklearn.utils.metadata_routing"}  # only when scikit-learn itself asks


class Import(NamedTuple):
    path: Path
    line: int
    module: str  # from the package's root, if it is ours
    names: list
    ours: bool

    @property
    def place(self):
        return f"{self.path}:{self.line}"


def imports(sources=SOURCES):
    for path, tree in sources.items():
        for node in running_nodes(tree):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                names, level = [alias.name for alias in node.names], getattr(node, "level", 0)
                base = list(path.parts[:-level]) if level else []
                for module in names if isinstance(node, ast.Import) else [node.module]:
                    module = ".".join(base + [module] * bool(module))
                    yield Import(path, node.lineno, module, names, level > 0)


def running_nodes(node):
    """All but what only a type checker reads."""
    yield node
    if not (isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from running_nodes(child)


def calls(*functions):
    for path, tree in SOURCES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) in functions:
                yield path, node


def layer_faults(sources):
    faults = []
    for found in imports(sources):
        folder = found.path.parts[0]
        if not found.ours or len(found.path.parts) == 1:
            continue
        allowed = [folder, *(OPTIONAL.get(folder) or CORE[: CORE.index(folder)])]
        allowed += BRIDGES.get(found.path.as_posix(), [])
        # A public name from the root is an import of its home.
        modules = [found.module] if found.module else [mt._HOMES.get(n, n) for n in found.names]
        for module in modules:
            if module.partition(".")[0] not in [*allowed, "__version__", "_HOMES"]:
                faults.append(f"{found.place} imports {module}")
    return faults


def private_names(sources):
    """Where cli/ uses a private name that it did not define."""
    for path, tree in sources.items():
        for node in ast.walk(tree) if path.parts[0] == "cli" else ():
            names = [alias.name for alias in node.names] if isinstance(node, ast.ImportFrom) else []
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") != "self":
                names = [node.attr] if node.attr not in ("_replace", "_asdict", "_exit") else []
            yield from (f"{path}: {name}" for name in names if re.match("_[a-z]", name))


def test_each_folder_imports_only_what_it_may():
    assert {path.parts[0] for path in SOURCES if len(path.parts) > 1} == {*CORE, *OPTIONAL}
    assert not layer_faults(SOURCES)


def test_commands_use_no_private_names():
    assert not list(private_names(SOURCES))


@pytest.mark.parametrize(
    "path, source",
    [
        ("tree/x.py", "from ..models.base import Model"),
        ("models/x.py", "def f():\n    from ..render.draw import draw"),
        ("models/x.py", "from .. import save"),
        ("grammar/x.py", "from ..temporal.formula import Formula"),
        ("render/x.py", "from .. import gp"),
        ("io/x.py", "from ..cli import main"),
        ("cli/x.py", "from ..gp.kernels import Kernel"),
        ("cli/x.py", "from ..models.base import _secret"),
        ("cli/x.py", "model._ensemble()"),
    ],
)
def test_a_broken_rule_is_noticed(path, source):
    sources = {Path(path): ast.parse(source)}
    assert layer_faults(sources) or list(private_names(sources))


def test_grammars_know_nothing_of_time():
    for path, tree in SOURCES.items():
        texts = {getattr(node, "value", None) for node in ast.walk(tree)}
        assert path.parts[0] != "grammar" or not texts & {"G", "F", "U", "always", "until"}, path


def test_each_optional_part_that_is_asked_for_exists():
    asked = {getattr(call.args[0], "value", None) for _, call in calls("optional")}
    for name in (name for name in asked if isinstance(name, str)):
        assert importlib.import_module(f"minitrees.{name}")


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
for model in (
    mt.TreeClassifier(), mt.ID3Classifier(), mt.RulesetClassifier(), mt.ForestClassifier(),
    mt.BaggingClassifier(),
):
    print(model.fit([[1], [2], [8], [9]] * 5, list("aabb") * 5), model.rules())
print(mt.TreeRegressor(regularization=0.1).fit([[1], [9]] * 5, [1.5, 7.5] * 5))
print(mt.cross_validate(model, [[1], [9]] * 10, list("ab") * 10).score)
assert not hasattr(mt, "save")
try:
    model.explain([1])
except mt.MinitreesError as error:
    print(error)
"""
SERIES = 'fit([{"x": [0, 0]}, {"x": [0, 9]}] * 5, ["calm", "spike"] * 5)'
TREE = 'mt.TreeClassifier().fit([[1], [9]] * 5, ["calm", "spike"] * 5)'
# A job for each optional folder, and the other optional folders that it needs.
JOBS = {
    "temporal": (f"print(mt.GrammarTreeClassifier().{SERIES})", ["grammar"]),
    "io": (f"mt.save({TREE}, 'm.json'); print(mt.load('m.json'))", []),
    "explain": (f"print({TREE}.explain([9]), mt.PredicateGraph({TREE}, [[9]]))", ["graph"]),
    "gp": ("print(mt.GPClassifier(quick=True).fit([[1], [9]], ['a', 'spike']).predict([[9]]))", []),
    "scorecard": ("print(mt.ScorecardClassifier().fit([[1], [9]], ['a', 'spike']))", []),
    "exports": (f"print(*(mt.export({TREE}, to) for to in ('python', 'sql', 'c')))", []),
    "render": (f"print(mt.draw({TREE}, format='svg'))", []),
}


def trimmed_copy(folder, deleted):
    shutil.copytree(PACKAGE, folder / "trimmed", ignore=shutil.ignore_patterns("__pycache__"))
    for name in deleted:
        shutil.rmtree(folder / "trimmed" / name)


def test_the_core_runs_alone_under_another_name(tmp_path):
    trimmed_copy(tmp_path, OPTIONAL)
    done = python(tmp_path, "-c", FIT_AND_PRINT)
    expected = "x0 <= 5", "7.5", "\n1.0\n", "trimmed.explain"
    assert all(text in done.stdout for text in expected), done.stderr


@pytest.mark.parametrize("kept", JOBS)
def test_each_optional_folder_runs_with_just_what_it_needs(kept, tmp_path):
    job, needed = JOBS[kept]
    trimmed_copy(tmp_path, OPTIONAL.keys() - {kept, *needed})
    done = python(tmp_path, "-c", f"import trimmed as mt; {job}")
    assert "spike" in done.stdout, done.stderr


@pytest.mark.parametrize(
    "deleted, options",
    [("gp", ["--model", "gp"]), ("exports", ["-o", "m.sql"]), ("render", ["--report", "r.html"])],
)
def test_a_command_names_the_folder_that_it_lacks(deleted, options, tmp_path):
    trimmed_copy(tmp_path, [deleted])
    assert "=> setosa" in python(tmp_path, "-m", "trimmed", "fit", "iris").stdout
    done = python(tmp_path, "-m", "trimmed", "fit", "iris", *options)
    assert done.returncode == 2
    assert f"trimmed.{deleted}" in done.stderr.splitlines()[-1]
