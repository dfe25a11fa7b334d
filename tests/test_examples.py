"""Every script in examples/ runs to its end and shows something."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
NEED_OUTSIDE_DATA = {"auslan.py"}  # tests/peers runs these
SCRIPTS = [
    path for path in sorted(ROOT.glob("examples/*.py")) if path.name not in NEED_OUTSIDE_DATA
]


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.name)
def test_example(script, tmp_path):
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-W", "error", script]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip() or any(tmp_path.iterdir())
