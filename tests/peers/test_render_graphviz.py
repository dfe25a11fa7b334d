"""Graphviz reads our DOT as we mean it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import minitrees as mt
from minitrees.core.text import printable

sys.path.insert(0, str(Path(__file__).parent.parent / "render"))
from render_samples import AWKWARD, awkward_data, many_categories, svg_texts  # noqa: E402

pytestmark = pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz's dot on the PATH")


def drawn_by_graphviz(model):
    source = mt.draw(model, format="dot").encode()
    done = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True)
    assert not done.stderr
    return svg_texts(done.stdout)


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_text_stays_text(text):
    shown = drawn_by_graphviz(mt.ID3Classifier().fit(*awkward_data(text)))
    assert f"[1] {printable(text)}?" in shown and printable(text) in shown


@pytest.mark.parametrize("model", [mt.TreeClassifier(), mt.RulesetClassifier()], ids=repr)
def test_long_lists_of_categories(model):
    assert any("都市" in words for words in drawn_by_graphviz(model.fit(*many_categories(900, 3))))


@pytest.mark.parametrize(("name", "magic"), [("a.png", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_png_and_pdf(tmp_path, name, magic):
    X, y = mt.load_dataset("iris")
    model = mt.TreeClassifier().fit(X, y)
    for subject in model, mt.PredicateGraph(model, X):
        mt.draw(subject, tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(magic)
