"""XGBoost's and LightGBM's files, on models small enough to work out by hand."""

import json
import math
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import minitrees as mt
from minitrees.cli import main

XGBOOST = json.dumps(
    {
        "learner": {
            "attributes": {},
            "feature_names": ["age", "colour"],
            "learner_model_param": {"base_score": "[2E-1]", "num_class": "0", "num_feature": "2"},
            "objective": {"name": "binary:logistic"},
            "gradient_booster": {
                "name": "gbtree",
                "model": {
                    "cats": {"enc": [{"values": []}, {"offsets": [0, 1, 2], "values": [97, 98]}]},
                    "gbtree_model_param": {"num_trees": "2", "num_parallel_tree": "1"},
                    "tree_info": [0, 0],
                    "trees": 2
                    * [
                        {
                            "tree_param": {"size_leaf_vector": "1"},
                            "left_children": [1, -1, 3, -1, -1],
                            "right_children": [2, -1, 4, -1, -1],
                            "split_indices": [0, 0, 1, 0, 0],
                            "split_conditions": [30.0, -0.5, 0.0, 0.25, 1.0],
                            "default_left": [1, 0, 1, 0, 0],
                            "loss_changes": [6.0, 0.0, 2.0, 0.0, 0.0],
                            "sum_hessian": [9.5, 4.5, 5.0, 2.5, 2.5],
                            "categories": [1],
                            "categories_nodes": [2],
                            "categories_segments": [0],
                            "categories_sizes": [1],
                        }
                    ],
                },
            },
        }
    }
)
TREE = """num_leaves=3
split_feature=0 1
split_gain=6 2
threshold=29.5 0
decision_type=10 1
left_child=-1 -3
right_child=1 -2
leaf_value=-0.5 0.25 1
leaf_count=20 10 10
cat_boundaries=0 1
cat_threshold=2
"""
LIGHTGBM = f"""tree
num_class=1
objective=binary sigmoid:1
feature_names=age colour
feature_infos=[18:70] -1:0:1
tree_sizes=1 1

Tree=0
{TREE}
Tree=1
{TREE}
end of trees

pandas_categorical:[["a", "b"]]
"""
ROWS = {"age": [29, None, 30, 30, 30], "colour": ["b", "b", "a", None, "b"]}
LOG_ODDS = [-1, -1, 0.5, 0.5, 2]
FILES = {"xgboost": (XGBOOST, math.log(0.2 / 0.8)), "lightgbm": (LIGHTGBM, 0)}


def imported(library, folder, text=None):
    (folder / "theirs").write_text(FILES[library][0] if text is None else text)
    return getattr(mt, f"from_{library}")(folder / "theirs", class_names=["well", "ill"])


@pytest.mark.parametrize("library", FILES)
def test_the_points_add_up_to_the_log_odds(library, tmp_path):
    model = imported(library, tmp_path)
    risks = [1 / (1 + math.exp(-points - FILES[library][1])) for points in LOG_ODDS]
    assert [risk for _, risk in model.predict_proba(ROWS)] == pytest.approx(risks)
    assert model.importances() == pytest.approx({"age": 0.75, "colour": 0.25})


@pytest.mark.parametrize(
    ("library", "support"), [("xgboost", "weight 2.5"), ("lightgbm", "10 cases")]
)
def test_a_leaf_says_only_what_the_file_knows(library, support, tmp_path):
    mt.save(imported(library, tmp_path).set_params(positive="ill"), tmp_path / "ours.json")
    rules = mt.load(tmp_path / "ours.json").rules()
    assert len(rules) == 6
    assert (rules[1].conclusion, rules[1].accuracy) == (f"+1 for ill  ({support})", None)


@pytest.mark.parametrize("library", FILES)
def test_names_in_a_column_of_codes_are_refused_until_they_are_given(library, tmp_path):
    expected = imported(library, tmp_path).predict_proba(ROWS)
    text = FILES[library][0].replace('"cats"', '"other"').replace('[["a", "b"]]', "null")
    mt.save(imported(library, tmp_path, text), tmp_path / "m.json")
    model, code = mt.load(tmp_path / "m.json"), {}
    assert model.predict_proba({**ROWS, "colour": [1, "1", 0, "NA", 1.0]}) == expected
    with pytest.raises(mt.MinitreesError, match="only the codes of 'colour'.*--categories"):
        model.predict(ROWS)
    exec(mt.export(model), code)
    with pytest.raises(ValueError, match="'b'"):
        code["predict"]({"age": 30, "colour": "b"})
    paths = [str(tmp_path / "theirs"), "-o", str(tmp_path / "m.json")]
    assert main(["import", *paths, "--categories", "colour=a,b"]) == 0
    assert mt.load(tmp_path / "m.json").predict_proba(ROWS) == expected


def test_thresholds_print_short_after_saving_too(tmp_path):
    mt.save(imported("xgboost", tmp_path), tmp_path / "m.json")
    assert str(mt.load(tmp_path / "m.json").rules()[0].premises[0]).startswith("age <= 29.99999 ")


def test_a_refit_is_refused_and_loses_nothing(tmp_path):
    model = imported("xgboost", tmp_path)
    before = model.predict(ROWS)
    for refit in model.fit, lambda X, y: mt.cross_validate(model, X, y, 2):
        with pytest.raises(mt.MinitreesError, match="only by the library that made it"):
            refit(ROWS, list("aabba"))
    assert model.predict(ROWS) == before


@pytest.mark.parametrize("library", FILES)
def test_the_command_needs_only_the_standard_library(library, tmp_path):
    expected = imported(library, tmp_path).predict_proba(ROWS)
    command = [sys.executable, "-S", "-m", "minitrees", "import", tmp_path / "theirs"]
    subprocess.run(
        [*command, "-o", tmp_path / "m.json"], check=True, cwd=Path(mt.__file__).parents[1]
    )
    assert mt.load(tmp_path / "m.json").predict_proba(ROWS) == expected


@pytest.mark.parametrize(
    ("library", "old", "new"),
    [
        ("xgboost", "[1, -1, 3,", "[1, -1, 0,"),
        ("xgboost", "-0.5", "NaN"),
        ("xgboost", "[0, 0, 1, 0, 0]", "[-1, 0, 1, 0, 0]"),
        ("xgboost", "}}}}", ""),
        ("lightgbm", "right_child=1 -2", "right_child=1 0"),
        ("lightgbm", "end of trees", ""),
        ("lightgbm", "tree_sizes=1 1", "tree_sizes=1 1 1"),
        ("lightgbm", "threshold=29.5", "threshold=nan"),
    ],
)
def test_damage_is_refused(library, old, new, tmp_path):
    with pytest.raises(mt.MinitreesError, match=r"cannot import .*theirs: it is damaged"):
        imported(library, tmp_path, FILES[library][0].replace(old, new))


JUNK = [
    "",
    "-1",
    "0",
    "1",
    "2",
    "0.5",
    "1e999",
    "-1e999",
    "NaN",
    "9" * 12,
    "null",
    "[]",
    '"x"',
    "{}",
]


@given(st.sampled_from(list(FILES)), st.integers(0, 10**6), st.sampled_from(JUNK))
def test_any_changed_word_gives_an_error_or_a_sound_model(tmp_path_factory, library, at, junk):
    folder, text = tmp_path_factory.getbasetemp(), FILES[library][0]
    words = list(re.finditer(r"[-\w.]+|\[[^][]*\]", text))
    start, end = words[at % len(words)].span()
    try:
        model = imported(library, folder, text[:start] + junk + text[end:])
    except mt.MinitreesError:
        return
    mt.save(model, folder / "ours.json")
    assert str(mt.load(folder / "ours.json").rules()) == str(model.rules())


@pytest.mark.parametrize("library", FILES)
def test_a_report_and_a_graph_invent_nothing(library, tmp_path):
    model = imported(library, tmp_path)
    mt.report(model, tmp_path / "page.html", (ROWS, ["well"] * 4 + ["ill"]))
    page = (tmp_path / "page.html").read_text()
    assert "was not tested" in page and "colour is a" in page
    assert not re.search(r"\b0 cases|mix of classes|“sd”", page)
    paths = str(mt.PredicateGraph(model, ROWS).for_case({"age": 20, "colour": "a"}))
    assert "2 paths of 2" in paths
