"""Install or copy the package in each supported way, and run the main job outside the checkout.

python scripts/check_installs.py [wheel sdist git vendored zip zipapp]

The first three need `pip install build mypy`, and let pip fetch setuptools.
"""

import shutil
import sys
import zipfile

from checking import MAIN_JOB, ROOT, copy_package, main, run, same_as_here, tool

PYTHON = sys.executable
VENDORED = "host._vendor.another_name"


def source_copy(folder):
    unwanted = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "__pycache__")
    return shutil.copytree(ROOT, folder / "source", ignore=unwanted)


def install_and_run(folder, requirement):
    run(PYTHON, "-m", "venv", "--without-pip", folder / "venv")
    python = folder / "venv/bin/python"
    run(PYTHON, "-m", "pip", "--python", python, "install", requirement)
    assert "Fitted on all" in run(folder / "venv/bin/minitrees", "fit", "iris", cwd=folder)
    same_as_here(run(python, MAIN_JOB, cwd=folder))
    return python


def wheel(folder):
    source = source_copy(folder)
    package = source / "minitrees"
    files = {path.relative_to(source).as_posix() for path in package.rglob("*") if path.is_file()}
    run(PYTHON, "-m", "build", "--outdir", folder, source)  # by way of the sdist
    (built,) = folder.glob("*.whl")
    shipped = {name for name in zipfile.ZipFile(built).namelist() if ".dist-info/" not in name}
    assert shipped == files, shipped ^ files
    python = install_and_run(folder, built)
    (folder / "user.py").write_text(
        "import minitrees as mt\n"
        "count: int = mt.TreeClassifier(max_depth=2).fit([[1]], ['a']).n_leaves_\n"
        "mt.TreeClassifier(max_depth='deep')  # type: ignore[arg-type]\n"  # an error if unneeded
    )
    run(PYTHON, "-m", "mypy", "--strict", "--python-executable", python, "user.py", cwd=folder)
    return f"({built.stat().st_size // 1000} KB)"


def sdist(folder):
    run(PYTHON, "-m", "build", "--sdist", "--outdir", folder, source_copy(folder))
    install_and_run(folder, *folder.glob("*.tar.gz"))


def git(folder):
    source = source_copy(folder)
    author = ["-c", "user.name=check", "-c", "user.email=check@example.invalid"]
    for arguments in ["init"], ["add", "."], [*author, "commit", "-m", "A copy"]:
        run(tool("git"), *arguments, cwd=source)
    install_and_run(folder, f"git+{source.as_uri()}")


def vendored(folder, zipped=False):
    path = folder / "application"
    copy_package(path / "host/_vendor/another_name")
    (path / "host/__init__.py").touch()
    (path / "host/_vendor/__init__.py").touch()
    if zipped:
        path = shutil.make_archive(path, "zip", path)
    same_as_here(run(PYTHON, "-S", MAIN_JOB, VENDORED, cwd=folder, path=path))
    theirs = [PYTHON, "-S", "-m", VENDORED]
    run(*theirs, "fit", "iris", "--model", "gp", "--set", "quick=true", cwd=folder, path=path)
    for data in "iris", "basicmotions":  # a saved model moves between copies
        run(*theirs, "fit", data, "-o", "m.json", "--report", "m.html", cwd=folder, path=path)
        ours = run(PYTHON, "-m", "minitrees", "predict", "m.json", data, cwd=folder, path=ROOT)
        assert ours == run(*theirs, "predict", "m.json", data, cwd=folder, path=path)


def zipapp(folder):
    """The commands are those of docs/vendoring.md."""
    page = (ROOT / "docs/vendoring.md").read_text("utf-8")
    (commands,) = [block for block in page.split("```") if "-m zipapp" in block]
    copy_package(folder / "minitrees")
    run("sh", "-ec", commands.partition("\n")[2].replace("python3 -m", f"{PYTHON} -m"), cwd=folder)
    for used_up in "minitrees", "app":
        shutil.rmtree(folder / used_up)
    program = folder / "minitrees.pyz"
    assert "Fitted on all" in run(PYTHON, "-IS", program, "fit", "basicmotions", cwd=folder)
    assert "no file" in run(PYTHON, "-IS", program, "fit", "absent.csv", cwd=folder, status=2)
    return f"({program.stat().st_size // 1000} KB)"


CHECKS = {
    "wheel": wheel,
    "sdist": sdist,
    "git": git,
    "vendored": vendored,
    "zip": lambda folder: vendored(folder, zipped=True),
    "zipapp": zipapp,
}

if __name__ == "__main__":
    main(CHECKS)
