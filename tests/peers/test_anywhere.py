"""The checks in scripts/, of every way to install the package and every Python that it runs on."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parent.parent.parent / "scripts"
fetches = pytest.mark.skipif(
    not os.environ.get("MINITREES_FETCH"), reason="downloads packages: set MINITREES_FETCH=1"
)


def check(script, *names):
    done = subprocess.run(
        [sys.executable, SCRIPTS / script, *names], capture_output=True, text=True
    )
    if done.returncode == 77:
        pytest.skip(done.stderr.strip())
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count(": ok") == len(names)


def test_renamed_copies_zips_and_a_single_file_program():
    check("check_installs.py", "vendored", "zip", "zipapp")


@fetches
def test_a_wheel_an_sdist_and_a_git_url():
    pytest.importorskip("build")
    pytest.importorskip("mypy")
    check("check_installs.py", "wheel", "sdist", "git")


@fetches
@pytest.mark.parametrize("runtime", ["3.9", "newest", "pyodide", "minimal"])
def test_the_same_trees_on_a_downloaded_python(runtime):
    check("check_runtimes.py", runtime)


def test_the_same_trees_on_pypy():
    check("check_runtimes.py", "pypy")
