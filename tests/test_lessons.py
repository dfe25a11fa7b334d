"""Make the change that ends each lesson, in a copy of the package.

A lesson's last ```diff block is the change. The ```text block after it is what the lesson's last
example prints once the change is made; test_docs.py checks what it prints before.
"""

import re
import shutil
import subprocess
import sys

import pytest
from test_docs import FENCE, ROOT, examples, matches

LESSONS = sorted(ROOT.glob("docs/teaching/*.md"))
MARK = "--- the last example ---"


def patched(source, hunk):
    """A hunk is found by its text alone, at any indentation, so it outlives edits around it."""
    old = [line[1:] for line in hunk if not line.startswith("+")]
    new = [line[1:] for line in hunk if not line.startswith("-")]
    lines, wanted = source.split("\n"), list(map(str.strip, old))
    bare = list(map(str.strip, lines))
    places = [at for at in range(len(bare)) if bare[at : at + len(old)] == wanted]
    assert len(places) == 1, f"the source has these lines {len(places)} times: {old}"
    (at,) = places
    indent = " " * (lines[at].index(wanted[0]) - old[0].index(wanted[0]))
    return "\n".join([*lines[:at], *(indent + line for line in new), *lines[at + len(old) :]])


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.stem)
def test_the_change_does_what_the_lesson_says(lesson, tmp_path):
    text = lesson.read_text("utf-8")
    *_, (_, language, diff), (_, _, expected) = FENCE.findall(text)
    assert language == "diff", "a lesson ends with a change and its result"
    *earlier, last = examples(text)
    assert last.expected and not matches(expected, last.expected), "the change must show"

    heading, hunks = diff.split("\n", 1)
    name = heading.removeprefix("--- ")
    assert f"](../../{name})" in text, "a lesson links to the file that it changes"
    shutil.copytree(ROOT / "minitrees", tmp_path / "minitrees")
    source = (tmp_path / name).read_text("utf-8")
    for hunk in re.split(r"(?m)^@@.*\n", hunks):
        source = patched(source, hunk.splitlines())
    (tmp_path / name).write_text(source, "utf-8")

    script = "\n".join([*(example.code for example in earlier), f"print({MARK!r})", last.code])
    (tmp_path / "lesson.py").write_text(script, "utf-8")
    command = [sys.executable, "-X", "utf8", "lesson.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    printed = done.stdout.partition(MARK)[2]
    if not matches(expected, printed):
        pytest.fail(f"after the change, {lesson.name} printed:{printed}", pytrace=False)


def test_a_hunk_is_found_at_any_indentation_but_only_if_it_is_there_once():
    assert patched("if a:\n    b\nc", [" b", "+d"]) == "if a:\n    b\n    d\nc"
    for source in "c", "b\nb":
        with pytest.raises(AssertionError):
            patched(source, ["-b"])
