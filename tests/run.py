"""Set up and run the tests: `python3 tests/run.py [PYTEST ARGUMENTS]`.

The first run makes a virtual environment, .venv-test, with pytest and Hypothesis in it, and
pytest-xdist, which shares the tests among the processors. Plain `pytest` runs them too.
tests/peers needs other libraries and programs, so it runs only when named; see .ci/run.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".venv-test"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def set_up():
    stamp = HOME / "installed"
    wanted = f"{sys.version}\n{ROOT}\n".encode() + (ROOT / "setup.py").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing pytest and Hypothesis in {HOME}", flush=True)
    install = [PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check", "-e", ".[test]"]
    for command in [sys.executable, "-m", "venv", "--clear", HOME], install:
        if subprocess.call(command, cwd=ROOT):
            sys.exit(f"Setting up failed at: {' '.join(map(str, command))}")
    stamp.write_bytes(wanted)


if __name__ == "__main__":
    set_up()
    in_parallel = ["--numprocesses=auto", "--maxprocesses=4"]
    pytest = [PYTHON, "-m", "pytest", "--ignore=tests/peers", *in_parallel, *sys.argv[1:]]
    sys.exit(subprocess.call(pytest, cwd=ROOT))
