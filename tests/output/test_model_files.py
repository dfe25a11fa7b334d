import json
import math
import os
import pickle
import sys
from pathlib import Path

import pytest
from hypothesis import given

import minitrees as mt
from minitrees.io import model_file
from minitrees.models.abridged import abridged, named_by
from minitrees.models.registry import ESTIMATORS
from tests.output.shipping_models import (
    awkward_models,
    formula_model,
    models_with_a_base,
    probes,
    run_python,
    spikes,
    threshold_tree,
)

SAVED = Path(__file__).parent / "saved"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.json"


def reloaded(model, path, **options):
    mt.save(model, path)
    return mt.load(path, **options)


@given(awkward_models())
def test_a_loaded_model_is_the_same_model(path, fitted):
    model, rows = fitted
    copy = reloaded(model, path)
    cases = probes(model, rows, most=2)
    assert repr(copy.predict(cases)) == repr(model.predict(cases))
    assert repr(copy.schema_) == repr(abridged(model.schema_, named_by(model)))
    assert (repr(copy), str(copy), str(copy.rules())) == (
        repr(model),
        str(model),
        str(model.rules()),
    )
    assert copy.feature_importances_ == model.feature_importances_
    written = path.read_bytes()
    json.loads(written, parse_constant=pytest.fail)
    mt.save(pickle.loads(pickle.dumps(copy)), path)
    assert path.read_bytes() == written


@pytest.mark.parametrize(
    "labels", [[20, 10], [True, False], ["01", "1"], [0.5, 2.5], [10**30, "x"], ["\ud800", "\0"]]
)
def test_labels_and_categories_keep_their_types(path, labels):
    model = reloaded(mt.ID3Classifier(categorical=True).fit({"x": labels}, labels), path)
    assert repr(model.predict({"x": labels})) == repr(labels)
    assert set(map(repr, model.schema_.fields[0].categories)) == set(map(repr, labels))


def test_a_test_for_missing_values(path):
    model = mt.TreeClassifier(prune=False).fit({"x": [None, None, 1, 2]}, list("aabb"))
    assert "x is missing" in str(reloaded(model, path))
    assert "Infinity" not in path.read_text()


def test_a_very_deep_tree(path):
    model = reloaded(threshold_tree([at + 0.5 for at in range(3000)]), path)
    assert model.predict([[7], [2999], [None]]) == [7, 2999, 3000]


def test_parameters_come_back(path):
    inner = mt.RulesetClassifier(estimator=mt.ID3Classifier(categorical=("a",), default=7))
    model = mt.BaggingClassifier(
        estimator=inner, n_estimators=2, class_weight={7: 2, 8: 0.5}, categorical={"a"}
    )
    model.fit({"a": [1, 2] * 5}, [7, 8] * 5).set_params(estimator__min_gain=math.inf)
    assert repr(reloaded(model, path)) == repr(model)


def test_a_parameter_that_is_code_is_left_out(path):
    def error_rate(shares):
        return 1 - max(shares)

    X, y = mt.load_dataset("iris")
    model = mt.TreeClassifier().fit(X, y).set_params(criterion=error_rate)
    copy = reloaded(model, path)
    written = path.read_text()
    assert json.loads(written)["parameters"]["criterion"] == {"object": {"code": "error_rate"}}
    assert copy.predict(X) == model.predict(X)
    with pytest.raises(mt.MinitreesError, match="criterion.*left out"):
        copy.fit(X, y)
    mt.save(copy, path)
    assert path.read_text() == written


def test_a_base_is_saved(path):
    for model, cases, *_ in models_with_a_base():
        assert reloaded(model, path).predict(cases) == model.predict(cases)


def test_a_parameter_that_the_file_lacks_gets_its_default(path):
    edit(path, "tree", lambda state: state["parameters"].pop("prune"))
    assert mt.load(path).prune == mt.TreeClassifier().prune


def test_a_bag_of_whole_models(path):
    X, y = mt.load_dataset("iris")
    model = mt.BaggingClassifier(estimator=mt.ForestClassifier(n_estimators=2), n_estimators=2)
    assert reloaded(model.fit(X, y), path).predict_proba(X) == model.predict_proba(X)


def test_models_of_series(path):
    series, labels = spikes()
    search = mt.MonteCarlo(50, 5)
    for model in (
        mt.GrammarTreeClassifier(grammar="classic", search=search),
        mt.GrammarTreeClassifier(grammar=mt.Grammar.parse("test = F($numeric > 3)")),
        mt.GrammarForestClassifier(n_estimators=3),
    ):
        copy = reloaded(model.fit(series, labels), path)
        assert copy.predict_proba(series) == model.predict_proba(series)
        assert (str(copy), copy.get_params()) == (str(model), model.get_params())


def test_a_channel_that_a_grammar_spells_in_another_case(path):
    series, labels = spikes()
    model = mt.GrammarTreeClassifier(grammar=mt.Grammar.parse("test = F(`SPEED (km/h)` > ?)"))
    copy = reloaded(model.fit(series, labels), path)
    assert run_python(mt.export(copy), series) == labels


def test_a_missing_plugin_is_named(path):
    plugin = mt.Plugin("mine")

    @plugin.operator("{0} is calm")
    def calm(x: mt.Signal) -> bool:
        return max(x) < 1

    series = [{"x": [0.0, 0.5]}, {"x": [0.0, 9.0]}]
    model = formula_model(mt.Formula("calm(x)", [plugin]), series)
    assert reloaded(model, path, plugins=[plugin]).predict(series) == [True, False]
    with pytest.raises(mt.MinitreesError, match="needs the plugin that defines 'calm'"):
        mt.load(path)


@pytest.mark.parametrize("file", sorted(SAVED.glob("*.json")), ids=lambda file: file.stem)
def test_files_of_earlier_releases_keep_opening(file):
    """Never rewrite these files. A new version of the format adds its own."""
    recorded = json.loads(file.with_suffix(".expected").read_text("utf-8"))
    model = mt.load(file)
    answer = model.predict_proba if hasattr(model, "classes_") else model.predict
    for case, expected in recorded:
        assert answer([case])[0] == pytest.approx(expected, rel=1e-9)
    assert set(json.loads(file.read_text("utf-8"))["parameters"]) <= set(model.get_params())


def test_every_kind_of_model_has_such_a_file():
    assert {type(mt.load(file)).__name__ for file in SAVED.glob("*.json")} == set(ESTIMATORS)


def edit(path, name, change):
    state = json.loads((SAVED / f"v1-{name}.json").read_text("utf-8"))
    change(state)
    path.write_text(json.dumps(state))


NODES = ("learned", "members", 0, "nodes")
DAMAGE = [
    ("tree", ("version",), 3, "newer format .version 3"),
    ("tree", ("version",), "1", "damaged: its version"),
    ("tree", ("format",), "other", "not a model file"),
    ("tree", ("model",), "os.system", "no kind of model"),
    ("tree", ("model",), "ForestRegressor", "damaged"),
    ("tree", ("parameters", "colour"), 1, "unknown entry 'colour'"),
    ("tree", ("parameters", "max_depth"), json.loads("[" * 50 + "]" * 50), "limit of 40 levels"),
    ("tree", ("classes",), ["a", "a"], "must all differ"),
    ("tree", ("classes", 0), ["a"], "each of classes must be"),
    ("tree", ("schema", "series"), 0, "true or false"),
    ("tree", ("schema", "fields", 0, "kind"), "boolean", "cannot be 'boolean'"),
    ("tree", ("learned", "members"), [], "a part is missing"),
    ("tree", ("learned", "blend"), {"regularization": 0.5, "max_height": 1}, "can be blended"),
    ("tree", (*NODES, 1, 0), 0, "node 2 cannot have depth 0"),
    ("tree", (*NODES, 1, 0), 2, "node 2 cannot have depth 2"),
    ("tree", (*NODES, 1, 0), True, "whole numbers"),
    ("tree", (*NODES, 1, 1), 0, "no test number 0"),
    ("tree", (*NODES, 1, 1, "feature"), "other", "not among the fields"),
    ("tree", (*NODES, 1, 1, "at_most"), "1); evil(", "a threshold must be a number"),
    ("tree", (*NODES, 1, 1, "at_most"), math.nan, "NaN is not allowed"),
    ("tree", (*NODES, 1, 1, "at_most"), 1234.5, "exactly one of a node's branches"),
    ("tree", (*NODES, 1, 1, "at_mots"), 1, "unknown entry 'at_mots'"),
    ("tree", (*NODES, 1, 2, "value"), [1.0], "one number for each class"),
    ("tree", (*NODES, 1, 2, "value"), [1.0, 1.0], "do not add up"),
    ("tree", (*NODES, 1, 2, "cases"), -1, "cases must be a whole number"),
    ("forest", (*NODES, 1, 1), -1, "no test number -1"),
    ("forest", (*NODES, 1, 2), 10**6, "a part is missing"),
    ("id3", (*NODES, 1, 1), {"feature": "colour", "in": ["pink"]}, "lacks the categories"),
    ("rules", ("learned", "members", 0, "rules", 0, "if"), [], "the last rule, and no other"),
    ("blended", ("learned", "blend", "regularization"), "0.5", "regularization must be"),
    ("series", (*NODES, 1, 1, "formula"), "G(", "cannot load"),
    ("series", (*NODES, 1, 1, "formula"), "G(other > 1)", "not among the fields"),
]


@pytest.mark.parametrize("name, place, value, message", DAMAGE)
def test_damage_is_named(path, name, place, value, message):
    def change(state):
        for key in place[:-1]:
            state = state[key]
        state[place[-1]] = value

    edit(path, name, change)
    with pytest.raises(mt.MinitreesError, match=message):
        mt.load(path)


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "empty"),
        (b"a,b\n1,2\n", "not a model file"),
        (pickle.dumps({}), "not a model file"),
        (b'{"format": "minitrees model", "ver', "damaged, or not JSON"),
        (b'{"format": "\xff"}', "damaged, or not JSON"),
        (b'{"format": 1, "format": 2}', "a key twice"),
        (b'{"a":' + b"[" * 200_000, "nested too deeply"),
    ],
    ids=range(7),
)
def test_other_files_are_refused(path, content, message):
    path.write_bytes(content)
    with pytest.raises(mt.MinitreesError, match=message):
        mt.load(path)


def test_a_file_that_windows_has_saved_again(path):
    original = SAVED / "v1-tree.json"
    path.write_bytes(b"\xef\xbb\xbf" + original.read_bytes().replace(b"\n", b"\r\n"))
    assert str(mt.load(path)) == str(mt.load(original))


def test_the_size_limit(tmp_path, monkeypatch):
    huge = tmp_path / "huge.json"
    huge.write_text("{")
    os.truncate(huge, model_file.MAX_BYTES + 1)  # sparse, so it takes no room
    with pytest.raises(mt.MinitreesError, match="limit of 1,000 MB"):
        mt.load(huge)
    huge.write_text("earlier")
    monkeypatch.setattr(model_file, "MAX_BYTES", 100)
    with pytest.raises(mt.MinitreesError, match="over the limit"):
        mt.save(threshold_tree([0.5]), huge)
    assert huge.read_text() == "earlier"


def test_what_cannot_be_saved_or_read(tmp_path):
    class Mine(mt.TreeClassifier):
        pass

    for model, message in (mt.TreeClassifier(), "not fitted"), (Mine().fit([[1]], [1]), "a Mine"):
        with pytest.raises(mt.MinitreesError, match=message):
            mt.save(model, tmp_path / "model.json")
    for absent in tmp_path / "model.json", tmp_path:
        with pytest.raises(mt.MinitreesError, match="cannot read"):
            mt.load(absent)


def test_without_json_the_python_export_is_offered(path, monkeypatch):
    model = threshold_tree([0.5])
    monkeypatch.setitem(sys.modules, "json", None)
    for attempt in lambda: mt.save(model, path), lambda: mt.load(path):
        with pytest.raises(mt.MinitreesError, match="'json'.*model.py"):
            attempt()
