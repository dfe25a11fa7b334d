"""Writing the outputs loses nothing and gives nothing away."""

import errno
import io
import os
import sys

import pytest
from cli_helpers import labelled, refusal, run, start

import minitrees as mt
from minitrees.cli import main


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Pipe(io.RawIOBase):
    """An unbuffered stream that takes so many bytes, and then fails."""

    def __init__(self, room, fault):
        self.room, self.fault = room, fault

    def writable(self):
        return True

    def write(self, data):
        if not self.room:
            raise OSError(self.fault, os.strerror(self.fault))
        taken = min(self.room, len(data))
        self.room -= taken
        return taken


def test_a_disk_that_fills_up_is_an_error_when_unbuffered(monkeypatch):
    run("fit", "iris", "-o", "m.json")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Pipe(99, errno.ENOSPC), write_through=True))
    assert main(["predict", "m.json", "iris"]) == 2


def test_a_closed_pipe_on_windows_still_saves_the_model(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Pipe(0, errno.EINVAL), write_through=True))
    assert main(["fit", "iris", "-o", "m.json"]) == 0
    assert mt.load("m.json").classes_[0] == "setosa"


@pytest.mark.skipif(not os.path.exists("/dev/stdout"), reason="there is no /dev/stdout")
def test_a_log_that_standard_output_appends_to_is_kept(tmp_path):
    (tmp_path / "log").write_text("yesterday\n")
    with open("log", "ab") as log:
        start("fit", "iris", "-o", "/dev/stdout", stdout=log).communicate()
    text = (tmp_path / "log").read_text()
    assert text.startswith("yesterday\nData: 150 rows") and text.rstrip().endswith("}")


@pytest.mark.parametrize("option", ["-o", "--report"])
@pytest.mark.parametrize("name", ["other.csv", "other.tsv", "other.txt", "other.DATA", "other"])
def test_a_data_file_is_never_replaced(option, name, tmp_path):
    (tmp_path / name).write_text("a,b\n1,2\n")
    assert name in refusal("fit", "iris", option, name)
    assert (tmp_path / name).read_text() == "a,b\n1,2\n"


def test_export_replaces_only_code(tmp_path):
    run("fit", "iris", "--no-score", "-o", "model.json")
    (tmp_path / "other.csv").write_text("a,b\n1,2\n")
    assert "left alone" in refusal("export", "model.json", "-o", "other.csv")
    assert (tmp_path / "other.csv").read_text() == "a,b\n1,2\n"
    for _ in range(2):
        run("export", "model.json", "--to", "sql", "-o", "query.txt")


def test_our_own_outputs_are_replaced_under_any_name():
    for seed in 1, 2:
        run("fit", "iris", "--seed", seed, "-o", "model", "--report", "page")
    assert mt.load("model").random_state == 2


def test_the_model_is_kept_when_its_code_is_refused(monkeypatch):
    def refuse(*arguments, **options):
        raise mt.MinitreesError("too large for SQL")

    monkeypatch.setattr(mt, "export", refuse)
    assert main(["fit", "iris", "-o", "m.sql", "-o", "m.json", "--report", "r.html"]) == 2
    assert sorted(os.listdir()) == ["m.json", "r.html"]


def test_a_report_names_no_folder(tmp_path):
    (tmp_path / "secret").mkdir()
    path = labelled(tmp_path / "secret" / "d.csv", "ab" * 10)
    X, y = mt.read_data(path)
    X.note(f"{X.place(0)}: a remark")
    mt.report(mt.TreeClassifier().fit(X, y), "r.html", (X, y))
    page = (tmp_path / "r.html").read_text()
    assert "d.csv, line 2" in page and "secret" not in page
