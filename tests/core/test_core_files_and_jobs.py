import os
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from minitrees import MinitreesError, listen
from minitrees.core.files import write_atomically
from minitrees.core.parallel import run_jobs
from minitrees.core.text import printable


def test_a_failed_write_leaves_the_earlier_file_and_no_draft(tmp_path):
    path = tmp_path / "model.json"
    write_atomically(path, "old")
    with (
        mock.patch("os.fsync", side_effect=OSError(28, "No space left on device")),
        pytest.raises(MinitreesError, match="No space left"),
    ):
        write_atomically(path, "new")
    assert os.listdir(tmp_path) == ["model.json"]
    assert path.read_text() == "old"


def test_a_write_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write_atomically(link, "new")
    assert link.is_symlink() and real.read_text() == "new"
    assert real.stat().st_mode & 0o777 == 0o600


def test_jobs_come_back_in_order_with_progress():
    events = []
    with listen(events.append, "progress"), ThreadPoolExecutor(2) as executor:
        assert run_jobs(abs, [-1, -2, -3], "work") == [1, 2, 3]
        assert run_jobs(abs, [-1, -2, -3], "work", 2, executor) == [1, 2, 3]
    assert [event.data["done"] for event in events] == [0, 1, 2, 3, 0, 1, 3]


def test_control_characters_are_spelled_out():
    assert printable("a\x1b[2J\nb \u00e9") == "a\\x1b[2J\\nb \u00e9"
