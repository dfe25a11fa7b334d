import re
from xml.etree import ElementTree

import pytest
from render_samples import (
    AWKWARD,
    SVG,
    awkward_data,
    awkward_series,
    deep_tree,
    many_categories,
    spikes,
    svg_texts,
)

import minitrees as mt
from minitrees.core.text import printable
from minitrees.render.trees import diagram_of
from minitrees.temporal.pictures import Gallery, Question, example_pictures, question_svg
from minitrees.temporal.predicate import FormulaTest

FORMATS = ["text", "rules", "dot", "mermaid", "svg"]
STEPS = {"x": [1, 2, 3, 4, 5, 6]}, list("aabbbc")


@pytest.fixture(scope="module")
def steps():
    return mt.TreeClassifier(prune=False).fit(*STEPS)


def test_the_text_tree(steps):
    assert mt.draw(steps).splitlines() == [
        "[1] all  (6 cases)",
        "|-- [2] x <= 2.5 => a  (2 of 2, 100%)",
        "`-- [3] x > 2.5  (4 cases)",
        "    |-- [4] x <= 5.5 => b  (3 of 3, 100%)",
        "    `-- [5] x > 5.5 => c  (1 of 1, 100%)",
    ]
    assert mt.draw(steps) == str(steps)
    assert mt.draw(steps, max_depth=1).endswith("x > 2.5 => b  (3 of 4, 75%, 2 leaves folded)")


def test_the_picture_asks_what_the_tree_asks(steps):
    _, boxes, edges, *_ = diagram_of(steps.ensemble_)
    assert [(box.number, box.heading, *box.facts) for box in boxes] == [
        (1, "x is at most 2.5?", "b: 3 of 6, 50%"),
        (2, "a", "2 of 2, 100%"),
        (3, "x is at most 5.5?", "b: 3 of 4, 75%"),
        (4, "b", "3 of 3, 100%"),
        (5, "c", "1 of 1, 100%"),
    ]
    assert [edge[:3] for edge in edges] == [
        (0, 1, "yes"),
        (0, 2, "no"),
        (2, 3, "yes"),
        (2, 4, "no"),
    ]
    assert boxes[2].shares == (0, 0.75, 0.25)
    assert 'n2 -> n3 [label="yes"' in mt.draw(steps, format="dot")
    assert 'n2 -->|"no"| n4' in mt.draw(steps, format="mermaid")


def test_a_branch_per_category_and_the_default():
    X, y = {"sky": ["sun", "rain", "fog"] * 2}, list("abc") * 2
    _, boxes, edges, *_ = diagram_of(mt.ID3Classifier(default="z").fit(X, y).ensemble_)
    assert boxes[0].heading == "sky?"
    answers = {edge.label: boxes[edge.target].heading for edge in edges}
    assert answers == {"sun": "a", "rain": "b", "fog": "c", "anything else": "z"}


@pytest.mark.parametrize(
    "model",
    [
        mt.TreeClassifier(),
        mt.ID3Classifier(),
        mt.RulesetClassifier(),
        mt.BaggingClassifier(n_estimators=2),
        mt.ForestClassifier(n_estimators=2),
        mt.TreeRegressor(regularization=0.5),
        mt.ForestRegressor(n_estimators=2),
    ],
    ids=repr,
)
@pytest.mark.parametrize("y", [[7] * 30, [7] * 15 + [8] * 15], ids=["one leaf", "two"])
def test_every_model_in_every_format(model, y):
    model.fit([[x] for x in range(30)], y)
    drawn = {format: mt.draw(model, format=format, tree=1) for format in FORMATS}
    assert all("7" in text for text in drawn.values())
    assert drawn["text"].isascii() and drawn["rules"].isascii()
    assert set(map(str, y)) <= set(svg_texts(drawn["svg"]))


def test_members_of_an_ensemble():
    forest = mt.ForestClassifier(n_estimators=3).fit(*mt.load_dataset("iris"))
    assert mt.draw(forest).startswith("3 trees with")
    assert "Tree 2 of 3." in svg_texts(mt.draw(forest, format="svg", tree=2))
    rules = mt.draw(forest, format="rules")
    assert rules.count(" then ") == forest.n_leaves_
    assert rules.endswith("Tree 3 of 3\n" + mt.draw(forest, format="rules", tree=3))


def test_a_graph_and_a_gaussian_process(steps):
    graph = mt.PredicateGraph(steps, STEPS[0])
    assert "Class c" in svg_texts(mt.draw(graph, format="svg", color="betweenness"))
    assert all("Class c" in mt.draw(graph, format=f) for f in ("text", "dot", "mermaid"))
    gp = mt.GPRegressor().fit(STEPS[0], [1, 2, 4, 4, 3, 1])
    assert mt.draw(gp) == str(gp) and "x" in svg_texts(mt.draw(gp, format="svg"))
    with pytest.raises(mt.MinitreesError, match="svg or text"):
        mt.draw(gp, format="dot")


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_text_stays_text(text):
    model = mt.ID3Classifier().fit(*awkward_data(text))
    shown = svg_texts(mt.draw(model, format="svg").encode())
    assert "".join(shown).count(printable(text)) >= 4  # the question, a branch, a leaf, the key
    for format in FORMATS:
        assert all(line.isprintable() for line in mt.draw(model, format=format).split("\n"))
    X, y = awkward_series(text)
    picture = mt.draw(mt.GrammarTreeClassifier().fit(X, y), format="svg", data=(X, y))
    assert any(f"({printable(text)})" in words for words in svg_texts(picture.encode()))


def test_a_very_deep_tree_folds_and_says_so():
    model, _, _ = deep_tree(1100)
    for format in "dot", "mermaid", "svg":
        assert "levels deep" in mt.draw(model, format=format)
    assert "1,097 of the 1,101 leaves are folded" in mt.draw(model, format="dot")
    lines = mt.draw(model).splitlines()
    assert len(lines) == 2201 and max(map(len, lines)) < 200
    assert "folded" not in mt.draw(model, format="svg", max_depth=1100)


def test_a_thousand_branches_fold():
    words = " ".join(svg_texts(mt.draw(mt.ID3Classifier().fit(*many_categories()), format="svg")))
    assert "988 more branches" in words and "988 of the 1,000 leaves are folded" in words


def test_each_test_is_shown_with_the_series_that_come_to_it():
    X, y = mt.load_dataset("basicmotions")
    model = mt.GrammarTreeClassifier().fit(X, y)
    members, pictures = model.node_members(X), example_pictures(model.ensemble_, 0, None, X, y)
    assert len(pictures) == model.n_leaves_ - 1
    for words in map(svg_texts, pictures):
        node = int(re.match(r"Box (\d+): ", words[0])[1])
        assert f"Yes: {len(members[node + 1])} series" in words
        no = words.index(f"No: {len(members[node]) - len(members[node + 1])} series")
        named = re.findall(r"Series (\d+)", " ".join(words[:no]))
        assert named and {X.ids.index(int(name)) for name in named} <= set(members[node + 1])
    assert "that is, " + svg_texts(pictures[0])[0].removeprefix("Box 1: ")[:-1] in str(model)


def picture_of(formula, X):
    X = mt.SeriesSet(X)
    question = Question("Box 1", FormulaTest(mt.Formula(formula)), 2 ** len(X) - 1)
    return question_svg(question, Gallery(X, None, []))


def test_the_window_and_the_threshold_lie_where_the_axes_say():
    root = ElementTree.fromstring(picture_of("F[5,15](x > 4)", spikes()[0]))
    texts = list(root.iter(SVG + "text"))
    xs = {t.text: float(t.get("x")) for t in texts if t.get("text-anchor") == "middle"}
    ys = {t.text: float(t.get("y")) - 3.5 for t in texts if t.get("text-anchor") == "end"}
    shade = next(rect for rect in root.iter(SVG + "rect") if rect.get("fill-opacity"))
    dashed = next(line for line in root.iter(SVG + "line") if line.get("stroke-dasharray"))
    left, width = float(shade.get("x")), float(shade.get("width"))
    assert (left, left + width) == pytest.approx((xs["5"], xs["15"]), abs=1.1)
    assert float(dashed.get("y1")) == pytest.approx(ys["0"] + 0.8 * (ys["5"] - ys["0"]), abs=0.1)


@pytest.mark.parametrize(
    ("formula", "said"),
    [
        ("range(x) > 5", "Yes is right of the dashed line at 5."),
        ("not (mean[8,12](x) > 1.5)", "Yes is left of the dashed line at 1.5."),
        ("F[90,99](x > 0)", "Yes: 0 series"),
        ("mean[90,99](x) > 0", "a dot for each of 0 series"),
        ('F(mode == "run")', 'steps at which mode == "run"'),
        ("F(stays(open, 4))", "steps at which open"),
    ],
)
def test_other_kinds_of_formula(formula, said):
    X, _ = spikes()
    for series in X:
        series["open"] = [(x or 0) > 0.5 for x in series["x"]]
        series["mode"] = ["run" if (x or 0) > 5 else "idle" for x in series["x"]]
    picture = picture_of(formula, X)
    assert said in " ".join(svg_texts(picture)) and "nan" not in picture


@pytest.mark.parametrize(
    ("name", "start"),
    [("t.SVG", "<svg"), ("t.gv", "digraph"), ("t.mmd", "flowchart"), ("t.txt", "[1] all")],
)
def test_the_ending_chooses_the_format(steps, tmp_path, name, start):
    text = mt.draw(steps, tmp_path / name)
    assert text.startswith(start) and (tmp_path / name).read_text("utf-8") == text + "\n"


def test_without_graphviz_the_message_points_to_svg(steps, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(mt.MinitreesError, match="PNG needs Graphviz.*as SVG"):
        mt.draw(steps, tmp_path / "tree.png")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"path": "tree.jpg"}, "cannot tell the format"),
        ({"format": "gif"}, "format must be one of"),
        ({"format": "pdf"}, "needs a file"),
        ({"tree": 2}, "tree must be a whole number from 1 to 1"),
        ({"max_depth": -1}, "max_depth"),
        ({"color": "paths"}, "color does not apply"),
        ({"format": "svg", "data": STEPS}, "model of series"),
    ],
)
def test_bad_arguments(steps, arguments, message):
    with pytest.raises(mt.MinitreesError, match=message):
        mt.draw(steps, **arguments)


def test_what_cannot_be_drawn():
    with pytest.raises(mt.MinitreesError, match="not fitted"):
        mt.draw(mt.TreeClassifier())
    with pytest.raises(mt.MinitreesError, match="not a str"):
        mt.draw("model.json")


def test_jupyter_shows_fitted_models(steps):
    assert steps._repr_svg_() == mt.draw(steps, format="svg")
    assert mt.TreeClassifier()._repr_svg_() is None


def test_leaves_that_all_predict_the_common_class_are_shaded_by_risk():
    y = ["bad" if i % 100 < (2, 30, 10)[i // 1000] else "good" for i in range(3000)]
    model = mt.TreeClassifier().fit({"x": [i // 1000 for i in range(3000)]}, y)
    leaves = [box for box in diagram_of(model.ensemble_).boxes if box.bold]
    assert {box.heading for box in leaves} == {"good"}
    darkest_first = sorted(leaves, key=lambda box: sum(bytes.fromhex(box.fill[1:])))
    assert [box.facts[0].split()[1] for box in darkest_first] == ["300", "100", "20"]
