"""Run the main job on other Pythons, and compare their trees with this one's.

python scripts/check_runtimes.py [3.9 ... 3.14 newest pypy pyodide minimal]

CPython comes from conda-forge through micromamba, Pyodide from npm, and python3-minimal from
Debian. They are kept in .venv-runtimes/. PyPy is the `pypy3` on the PATH.
"""

import shutil
from functools import partial

from checking import MAIN_JOB, ROOT, SCRIPTS, copy_package, main, run, same_as_here, tool

RUNTIMES = ROOT / ".venv-runtimes"
QUICK_GP = ["fit", "crabs", "--model", "gp", "--set", "quick=true", "--no-score"]
# Everything else that a whole Python can do.
MORE_COMMANDS = [
    ["fit", "iris", "--model", "forest", "-o", "m.json", "--report", "m.html"],
    ["predict", "m.json", "iris", "--proba"],
    ["explain", "m.json", "iris"],
    ["show", "m.json", "-o", "m.svg"],
    ["export", "m.json", "--to", "c"],
    ["dpg", "--ds", "iris", "--plot"],
    [*QUICK_GP, "-o", "gp.json"],
]
SPIKES = ROOT / "grammars/spikes"
OWN_GRAMMAR = ["--grammar", f"{SPIKES}.grammar", "--plugin", f"{SPIKES}.py", "--no-score"]
TWO_JOBS = ["fit", "iris", "--model", "forest", "--jobs", "2"]


def whole_python(python, folder):
    same_as_here(run(python, "-W", "error", MAIN_JOB, cwd=folder, path=ROOT))
    in_workers = "fit basicmotions --model forest --set n_estimators=2 --jobs 2"
    for arguments in [*MORE_COMMANDS, TWO_JOBS, [*in_workers.split(), *OWN_GRAMMAR]]:
        run(python, "-m", "minitrees", *arguments, cwd=folder, path=ROOT)
    return f"({' '.join(run(python, '--version').split())})"


def cpython(version, folder):
    home = RUNTIMES / version
    if not (home / "bin/python").exists():
        wanted = "python" if version == "newest" else f"python={version}"
        run(tool("micromamba"), "create", "-qy", "-p", home, "-c", "conda-forge", wanted)
    return whole_python(home / "bin/python", folder)


def pyodide(folder):
    home = RUNTIMES / "pyodide"
    if not (home / "node_modules/pyodide").exists():
        run(tool("npm"), "install", "--prefix", home, "--no-audit", "--no-fund", "pyodide")
    shutil.copy(SCRIPTS / "in_pyodide.mjs", home)  # beside node_modules, where its import looks
    copy_package(folder / "minitrees")
    shutil.copy(MAIN_JOB, folder)
    (folder / "job.py").write_text(
        "import main_job, sys\n"
        "main_job.main()\n"
        f"for arguments in {MORE_COMMANDS!r}:\n"
        "    status, _, notes = main_job.command('minitrees', *arguments)\n"
        "    assert status == 0, notes\n"
        f"status, _, notes = main_job.command('minitrees', *{TWO_JOBS!r})\n"
        "assert status == 2 and 'n_jobs' in notes, notes\n"
        "status, _, notes = main_job.command('minitrees', 'show', 'm.json', '-o', 'm.png')\n"
        "assert status == 2 and 'svg' in notes.lower(), notes\n"
        "print(sys.version.split()[0])\n"
    )
    *lines, version = run(tool("node"), home / "in_pyodide.mjs", folder).splitlines(keepends=True)
    same_as_here("".join(lines))
    return f"(Python {version.strip()})"


def minimal(folder):
    python = [unpacked_minimal(), "-S"]
    assert "ModuleNotFoundError" in run(*python, "-c", "import json", status=1)
    same_as_here(run(*python, MAIN_JOB, cwd=folder, path=ROOT))
    minitrees = partial(run, *python, "-m", "minitrees", cwd=folder, path=ROOT)
    minitrees("fit", "--help")
    minitrees(*QUICK_GP)
    minitrees("fit", "basicmotions", *OWN_GRAMMAR)
    minitrees("dpg", "--ds", "iris", "--plot")
    minitrees("fit", "basicmotions", "--no-score", "--report", "m.html")
    minitrees("fit", "iris", "--model", "forest", "--report", "m.html", "-o", "m.py", "-o", "m.c")
    case = dict.fromkeys(["sepal_length", "sepal_width", "petal_length", "petal_width"], 0.5)
    assert run(*python, "-c", f"import m; print(m.predict({case}))", path=folder) == "setosa\n"
    # These are all the features that need more, and each must say so in one line.
    (folder / "m.json").write_text("{}")
    for arguments, advice in (
        (["fit", "iris", "-o", "new.json"], "model.py"),
        (["predict", "m.json", "iris"], "model.py"),
        (TWO_JOBS, "n_jobs"),
    ):
        message = minitrees(*arguments, status=2)
        assert advice in message and message.count("\n") == 1, message
    return f"({run(*python, '--version').strip()})"


def unpacked_minimal():
    home = RUNTIMES / "minimal"
    if not (home / "usr/bin/python3").exists():
        home.mkdir(parents=True, exist_ok=True)
        needs = run(tool("apt-cache"), "depends", "python3-minimal").split()
        program = next(name for name in needs if name.startswith("python3."))
        run("apt-get", "download", "python3-minimal", program, f"lib{program}", cwd=home)
        for package in sorted(home.glob("*.deb"), reverse=True):
            run("dpkg-deb", "--extract", package, home)
    return home / "usr/bin/python3"


VERSIONS = [*(f"3.{minor}" for minor in range(9, 15)), "newest"]
CHECKS = {
    **{version: partial(cpython, version) for version in VERSIONS},
    "pypy": lambda folder: whole_python(tool("pypy3"), folder),
    "pyodide": pyodide,
    "minimal": minimal,
}

if __name__ == "__main__":
    main(CHECKS)
