"""Run the examples in README.md and docs/.

A page's ```python blocks run in order in one namespace, and its ```sh lines that start with
`minitrees`, `python3 examples/make_` or `sqlite3` run in a shell, in a new folder with grammars/
and examples/ in it. A ```text block straight after a block must match what it prints; `...` matches
anything. ```python skip and ```sh skip mark blocks that cannot run there.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import types
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"^( *)```([^\n`]*)\n(.*?)^\1``` *$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?m)^(?:python3? -m )?(minitrees |python3 (?=examples/make_)|sqlite3 )(.*)")


class Example(NamedTuple):
    language: str
    line: int
    code: str
    expected: str = None


def examples(text):
    found, end = [], None
    for block in FENCE.finditer(text):
        indent, language, code = block.groups()
        code = re.sub(f"(?m)^{indent}", "", code)
        if language == "text" and end and not text[end : block.start()].strip():
            found[-1] = found[-1]._replace(expected=code)
        runs = language == "python" or (language == "sh" and COMMAND.search(code))
        if runs:
            found.append(Example(language, text.count("\n", 0, block.start()) + 1, code))
        end = block.end() if runs else None
    return found


def matches(expected, printed):
    """A line of `...` alone may also stand for no lines."""

    def tidy(text):
        return "\n".join(line.rstrip() for line in text.strip("\n").splitlines())

    pieces = re.split(r"\n? *\.\.\.\n?", tidy(expected))
    return bool(re.fullmatch(".*?".join(map(re.escape, pieces)), tidy(printed), re.DOTALL))


def run_commands(code):
    """What the commands print on standard output, and what a terminal would show in all."""
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "utf-8"}
    results = everything = ""
    python = shlex.quote(sys.executable)
    programs = {"minitrees ": f"{python} -m minitrees", "python3 ": python, "sqlite3 ": "sqlite3"}
    for program, arguments in COMMAND.findall(code.replace("\\\n", " ")):
        if program == "sqlite3 " and not shutil.which("sqlite3"):
            pytest.skip("needs the sqlite3 program")
        command = f"{programs[program]} {arguments}"
        done = subprocess.run(
            command, shell=True, capture_output=True, encoding="utf-8", env=environment, input=""
        )
        assert done.returncode == 0, f"{program}{arguments}\n{done.stderr}"
        results += done.stdout
        everything += done.stdout + done.stderr
    return [results, everything]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_print_what_the_page_says(page, tmp_path, monkeypatch, capsys):
    for folder in "grammars", "examples":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)  # so that its functions can be pickled
    for example in examples(page.read_text("utf-8")):
        if example.language == "python":
            exec(compile("\n" * example.line + example.code, str(page), "exec"), vars(module))
            printed = [capsys.readouterr().out]
        else:
            printed = run_commands(example.code)
        if example.expected is not None and not any(matches(example.expected, p) for p in printed):
            pytest.fail(f"{page.name}, line {example.line}, printed:\n{printed[-1]}", pytrace=False)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text("utf-8")))
    for target in re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", prose):
        assert (page.parent / target).exists(), target


def test_the_runner_notices_wrong_output():
    page = (
        "```python\nprint(1)\n```\n\n```text\n1\n```\n\n```python skip\nx\n```\n```text\n2\n```\n"
    )
    assert examples(page) == [Example("python", 1, "print(1)\n", "1\n")]
    assert matches("a\n...\nc ... e\n", "a\nb\nc d e\n")
    assert not matches("a\n...\nc\n", "a\nb\nd\n")
    assert not matches("a\n", "a\nb\n")


@pytest.mark.parametrize("module", ["minitrees", "minitrees.gp", "minitrees.graph"])
def test_the_api_page_has_every_public_name(module):
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    listed = set(re.findall(r"`(?:with mt\.)?(\w+)[`(]", page))
    assert set(import_module(module).__all__) <= listed
