"""What threads, tasks, worker processes and Windows expect."""

import asyncio
import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, process
from pathlib import Path

import pytest

import minitrees as mt

X, Y = {"x": list(range(20))}, ["low"] * 10 + ["high"] * 10


def test_a_task_hears_only_its_own_fit():
    async def fit(column, pause):
        heard = []
        with mt.listen(heard.append, "trace"):
            await asyncio.sleep(pause)
            mt.TreeClassifier().fit({column: X["x"]}, Y)
            await asyncio.sleep(0.02)
        return {event.data["chosen"] for event in heard if "chosen" in event.data}

    async def both():
        return await asyncio.gather(fit("a", 0), fit("b", 0.01))

    assert asyncio.run(both()) == [{"a"}, {"b"}]


def test_a_fit_never_pauses_a_collector_that_it_will_not_resume(monkeypatch):
    # As if another thread had paused it, and resumed it just after this fit looked.
    monkeypatch.setattr(gc, "isenabled", lambda: False)
    mt.ForestClassifier(n_estimators=2).fit(X, Y)
    monkeypatch.undo()
    assert gc.isenabled()


def test_windows_gets_no_more_workers_than_it_can_wait_on(monkeypatch):
    sizes = []

    def pool(size, **_):
        sizes.append(size)
        return ThreadPoolExecutor(2)

    forest = mt.ForestClassifier(n_estimators=64, n_jobs=-1)
    with monkeypatch.context() as patch:
        patch.setattr(process, "ProcessPoolExecutor", pool)
        patch.setattr(os, "cpu_count", lambda: 64)
        patch.setattr(os, "name", "nt")
        forest.fit(X, Y)
    assert sizes == [61]


def test_a_script_with_no_main_guard_is_told_so(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import multiprocessing, minitrees as mt\n"
        "multiprocessing.set_start_method('spawn', force=True)\n"
        f"mt.ForestClassifier(n_estimators=2, n_jobs=2).fit({X}, {Y})\n"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(mt.__file__).parent.parent)}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert "its work must stand under `if __name__ == '__main__':`" in done.stderr


def test_a_lambda_for_workers_is_refused_in_plain_words():
    forest = mt.ForestClassifier(n_estimators=2, n_jobs=2, criterion=lambda p: 1 - max(p))
    with pytest.raises(mt.MinitreesError, match="define it at the top of a module"):
        forest.fit(X, Y)
