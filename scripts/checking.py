"""What check_installs.py and check_runtimes.py share."""

import difflib
import functools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent
ROOT = SCRIPTS.parent
MAIN_JOB = SCRIPTS / "main_job.py"
NO_TOOL = 77  # the exit status of a check that this machine cannot make


def run(*command, cwd=None, path=None, status=0):
    """What a command prints. `path` is its whole PYTHONPATH. Any other `status` is a failure."""
    environment = {**os.environ, "PYTHONPATH": str(path or ""), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, encoding="utf-8"
    )
    if done.returncode != status:
        sys.exit(
            f"{' '.join(done.args)} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        )
    return done.stderr if status else done.stdout


def tool(name):
    if not shutil.which(name):
        print(f"needs {name} on the PATH", file=sys.stderr)
        sys.exit(NO_TOOL)
    return shutil.which(name)


def copy_package(destination):
    shutil.copytree(ROOT / "minitrees", destination, ignore=shutil.ignore_patterns("__pycache__"))


@functools.cache
def expected():
    with tempfile.TemporaryDirectory() as folder:
        return run(sys.executable, "-S", MAIN_JOB, cwd=folder, path=ROOT)


def same_as_here(printed):
    """Fail unless the main job gave what it gives in this checkout, on this Python."""
    if printed != expected():
        lines = difflib.unified_diff(
            expected().splitlines(), printed.splitlines(), n=0, lineterm=""
        )
        sys.exit("The models differ from those of this Python:\n" + "\n".join(lines))


def main(checks):
    """Run the checks named on the command line, or all, each in an empty folder."""
    for name in sys.argv[1:] or checks:
        if name not in checks:
            sys.exit(f"There is no check {name}; there are {', '.join(checks)}")
        with tempfile.TemporaryDirectory() as folder:
            print(f"{name}: ok", checks[name](Path(folder)) or "", flush=True)
