"""What only a real process shows: pipes, terminals, signals, full disks and start-up."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from cli_helpers import ROOT, labelled, run, start

import minitrees as mt

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices and signals")
ENDLESS = "fit", "digits", "--model", "forest", "--set", "n_estimators=100000", "--no-score"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def finish(process, given=None):
    out, err = process.communicate(given, timeout=60)
    return process.returncode, out, err


def test_standard_input():
    data = Path(labelled("d.csv", "ab" * 6)).read_bytes()
    assert finish(start("fit", "-", "-o", "m.json", stdin=subprocess.PIPE), data)[0] == 0
    predicting = start("predict", "m.json", "-", stdin=subprocess.PIPE)
    assert finish(predicting, b"x\n1.5\n") == (0, b"prediction\nb\n", b"")
    with open("d.csv") as file:
        assert (
            b"is an input" in finish(start("predict", "m.json", "-", "-o", "d.csv", stdin=file))[2]
        )


def test_an_ascii_terminal_gets_escapes_and_a_pipe_gets_the_real_labels():
    ascii_only = {"PYTHONIOENCODING": "ascii"}
    labelled("d.csv", "é猫" * 6)
    status, out, _ = finish(start("fit", "d.csv", "-o", "m.json", environment=ascii_only))
    assert status == 0 and out.isascii() and rb"=> \u732b" in out
    _, out, _ = finish(start("predict", "m.json", "d.csv", environment=ascii_only))
    assert out.decode().split()[1:3] == ["é", "猫"]


def test_a_closed_pipe_is_quiet_and_the_model_is_still_saved():
    reader, writer = os.pipe()
    os.close(reader)
    assert finish(start("fit", "iris", "-o", "m.json", stdout=writer)) == (
        0,
        None,
        b"wrote m.json\n",
    )
    assert finish(start("predict", "m.json", "iris", stdout=writer)) == (0, None, b"")
    os.close(writer)


def test_closed_streams_do_no_harm():
    process = start("fit", "iris", "-o", "m.json", preexec_fn=lambda: os.closerange(1, 3))
    assert finish(process)[0] == 0
    assert mt.load("m.json").classes_[0] == "setosa"


def test_a_full_disk_under_standard_output_is_an_error():
    with open("/dev/full", "w") as full:
        status, _, err = finish(start("fit", "iris", stdout=full))
    assert (status, err) == (2, b"error: cannot write the output: No space left on device\n")


@pytest.mark.parametrize(
    "command",
    [
        "fit iris -o old.json",
        "fit iris -o old.py",
        "fit iris --report old.html",
        "predict m.json iris -o old.csv",
        "show m.json -o old.svg",
    ],
)
def test_running_out_of_room_leaves_the_earlier_file_whole(command):
    import resource

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    run("fit", "iris", "-o", "m.json")
    old = Path(command.split()[-1])
    old.write_text("earlier")
    no_caches = {"PYTHONDONTWRITEBYTECODE": "1"}  # or the limit would cut them short too
    status, _, err = finish(start(*command.split(), preexec_fn=little_room, environment=no_caches))
    assert status == 2 and err.startswith(f"error: cannot write {old}".encode())
    assert old.read_text() == "earlier" and len(os.listdir()) == 2


def test_a_kill_in_the_middle_of_a_write_leaves_the_earlier_file_whole():
    Path("m.json").write_text("earlier")
    code = (  # the kernel kills a process that writes past the limit, if it is let
        "import resource as r, signal as s, minitrees.cli as c;"
        "s.signal(s.SIGXFSZ, s.SIG_DFL); r.setrlimit(r.RLIMIT_CORE, (0, 0));"
        "r.setrlimit(r.RLIMIT_FSIZE, (100, 100)); c.main(['fit', 'iris', '-o', 'm.json'])"
    )
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "-Bc", code], env=environment, capture_output=True)
    assert done.returncode == -signal.SIGXFSZ and b"Fitted on all" in done.stdout
    assert Path("m.json").read_text() == "earlier"


@pytest.mark.parametrize("jobs", [1, 2])
def test_progress_on_a_terminal_then_ctrl_c(jobs):
    import resource

    screen, terminal = os.openpty()

    def foreground():
        os.setsid()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))  # ends the workers too, if this fails

    arguments = *ENDLESS, "--jobs", jobs, "-o", "m.json"
    process = start(*arguments, stderr=terminal, preexec_fn=foreground)
    os.close(terminal)
    try:
        shown = b""
        while b"%" not in shown:
            shown += os.read(screen, 1000)
        time.sleep(0.3)  # for the workers to start
        os.killpg(process.pid, signal.SIGINT)
        with contextlib.suppress(OSError):  # raised once nothing has the terminal open
            while True:
                shown += os.read(screen, 1000)
        assert finish(process)[0] == 130
    finally:
        os.close(screen)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert b"interrupted" in shown and b"Traceback" not in shown
    assert not os.listdir()


def test_code_with_control_characters_is_kept_from_a_terminal():
    run("fit", labelled("d.csv", ["\x1b[2J", "plain"] * 6), "-o", "m.json")
    screen, terminal = os.openpty()
    status, _, err = finish(start("export", "m.json", "--to", "sql", stdout=terminal))
    os.close(screen)
    os.close(terminal)
    assert status == 2 and b"-o FILE" in err


def imported_by(*arguments):
    _, _, err = finish(start(*arguments, environment={"PYTHONPROFILEIMPORTTIME": "1"}))
    return {line.rpartition("|")[2].strip() for line in err.decode().splitlines()}


def test_commands_import_only_what_they_use():
    assert not {name for name in imported_by("--help") if name.startswith("minitrees.")} - {
        "minitrees.cli"
    }
    folders = {name.split(".")[1] for name in imported_by("fit", "iris") if "minitrees." in name}
    assert "tree" in folders and not folders & {"gp", "grammar", "temporal", "graph", "exports"}


NEEDS = {
    "fit iris -o new.json": [],
    "predict m.json iris": [],
    "fit iris --report r.html": ["render"],
    "fit iris -o m.sql": ["exports"],
    "fit iris --model gp --no-score --set quick=true": ["gp"],
    "show m.json": ["render"],
    "explain m.json iris --row 1": ["explain"],
    "export m.json": ["exports"],
    "monitor G(accel_x<3) basicmotions": ["temporal", "grammar"],
    "dpg": ["explain", "graph"],
}


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    """One copy of the package for all the tests, so that it is compiled only once."""
    return shutil.copytree(ROOT / "minitrees", tmp_path_factory.mktemp("copy") / "trimmed")


@pytest.fixture(params=["render", "exports", "gp", "explain", "graph", "temporal", "grammar"])
def folder(request, copy, tmp_path, monkeypatch):
    """The name of a folder that the copy lacks during the test."""
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    (copy / request.param).rename(tmp_path / "aside")
    yield request.param
    (tmp_path / "aside").rename(copy / request.param)


def test_without_a_folder_the_commands_that_need_it_say_so_and_the_others_work(folder):
    run("fit", "iris", "-o", "m.json")
    for command, folders in NEEDS.items():
        if "gp" in folders and folder != "gp":
            continue  # it is slow, and the test of the architecture runs that folder alone
        arguments = [sys.executable, "-m", "trimmed", *command.split()]
        done = subprocess.run(arguments, capture_output=True, text=True)
        if folder in folders:
            assert (done.returncode, done.stdout) == (2, ""), command
            assert done.stderr.count("\n") == 1 and folder in done.stderr, command
        else:
            assert done.returncode == 0, (command, done.stderr)


def test_the_hash_seed_changes_nothing():
    arguments = "fit", "ames", "--set", "max_depth=3", "--no-score"
    first, second = (finish(start(*arguments, environment={"PYTHONHASHSEED": s})) for s in "12")
    assert first == second and first[0] == 0


def test_version():
    assert run("--version").out == f"minitrees {mt.__version__}\n"
