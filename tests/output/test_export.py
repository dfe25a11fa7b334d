import ast
import math
import subprocess
import sys
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minitrees as mt
from minitrees.exports.to_python import _helpers
from tests.output.shipping_models import (
    SINGLE,
    UNPRUNED,
    assert_same_answers,
    awkward_models,
    extreme_models,
    formula_model,
    large_model,
    models_with_a_base,
    models_with_each_link,
    oddly_spelt,
    probes,
    python_answers,
    respelt,
    run_python,
    run_sql,
    spikes,
    sql_answers,
)
from tests.tables.test_printed_is_true import follow_rules, table_with_gaps
from tests.temporal.stepwise import FORMULAS, SERIES, TYPED, holds

LANGUAGES = ["python", "sql", "c"]


def typed(values):
    return [(type(value), value) for value in values]


def check_exports(model, cases, exported=None):
    """Python and SQL give the model's labels and probabilities. tests/peers does so for C."""
    exported, proba = exported or model, hasattr(model, "classes_")
    assert_same_answers(model, cases, python_answers(exported, cases))
    sql = mt.export(exported, "sql", proba=proba)
    assert_same_answers(model, cases, sql_answers(sql, model, cases))


@given(awkward_models())
def test_the_model_its_saved_copy_and_their_exports_agree(tmp_path_factory, fitted):
    (model, rows), path = fitted, tmp_path_factory.getbasetemp() / "agree.json"
    cases = probes(model, rows, most=2)
    cases += respelt(cases, len(cases))
    mt.save(model, path)
    copy = mt.load(path)
    assert str(copy) == str(model)
    assert typed(copy.predict(cases)) == typed(model.predict(cases))
    assert typed(run_python(mt.export(model), cases)) == typed(model.predict(cases))
    if hasattr(model, "classes_"):
        assert copy.predict_proba(cases) == model.predict_proba(cases)
    check_exports(model, cases, copy)
    assert all(mt.export(copy, to) == mt.export(model, to) for to in LANGUAGES)


@settings(max_examples=settings.default.max_examples // 2)
@given(st.sampled_from(SINGLE[:5]), st.sampled_from([None, 0.2]), st.integers(0, 10**6))
def test_the_saved_copys_printout_agrees_too(tmp_path_factory, estimator, threshold, seed):
    (rows, labels), path = table_with_gaps(seed), tmp_path_factory.getbasetemp() / "read.json"
    model = mt.clone(estimator, threshold=threshold if len(set(labels)) > 1 else None)
    mt.save(model.fit(rows, labels, [1 + at % 3 for at in range(len(rows))]), path)
    copy, cases = mt.load(path), [{**row, "c2": row["c2"] and row["c2"].lower()} for row in rows]
    rules = str(copy.rules())
    assert [follow_rules(rules, row) for row in rows] == model.predict(cases)
    check_exports(model, cases, copy)


def test_every_link_and_odd_spellings():
    for model, cases in *models_with_each_link(), *oddly_spelt(tab=" "):
        check_exports(model, cases)


@pytest.mark.parametrize("estimator", UNPRUNED, ids=repr)
def test_one_large_member_agrees_too(estimator):
    model, cases = large_model(estimator)
    source = mt.export(model, "python")
    assert "NODES" in source and run_python(source, cases) == model.predict(cases)


def test_a_base_is_added_before_the_link():
    for model, cases, expected in models_with_a_base():
        assert model.predict(cases) == expected
        assert run_python(mt.export(model), cases) == expected
        assert run_sql(mt.export(model, "sql"), model, cases) == expected


def test_extreme_shapes():
    for name, model, cases in extreme_models():
        expected = model.predict(cases)
        assert len(set(expected)) > 1
        assert run_python(mt.export(model, "python"), cases) == expected, name
        assert run_sql(mt.export(model, "sql"), model, cases) == expected, name


def test_a_small_tree_reads_like_the_tree():
    model = mt.TreeClassifier(prune=False).fit({"Petal length": [1, 2, 3, 4]}, list("aabb"))
    assert (
        "    petal_length = to_number(cell_of(case, 'Petal length'), MISSING, None)\n"
        "    if petal_length <= 2.5"
    ) in mt.export(model)
    assert "WHEN (petal_length_ <= 2.5" in mt.export(model, "SQL")
    assert "proba[0] = 0.0, proba[1] = 1.0; return; /* 'b': leaf 3, 2 cases */" in mt.export(
        model, "c"
    )


@pytest.mark.parametrize("dialect", [None, "sqlite", "postgres", "duckdb", "mysql"])
def test_sql_is_plain_and_lists_the_missing_words_at_most_once(dialect):
    rows = {"a": ["p", "q", None] * 3, "b": list("uuuvvv") + [None] * 3, "n": [1, 2, 3] * 3}
    minding = mt.ID3Classifier().fit({key: rows[key] for key in "ab"}, range(9))
    numeric = mt.TreeClassifier(prune=False).fit({"n": rows["n"]}, list("abc") * 3)
    plain = mt.TreeClassifier(prune=False).fit({"a": list("ppq")}, list("aab"))
    for model, lists in (minding, 1), (numeric, 1), (plain, 0):
        sql = mt.export(model, "sql", dialect=dialect)
        assert sql.replace("\n", "").isprintable() and sql.count("'#N/A'") == lists


def test_an_unseen_category_goes_with_the_majority():
    model = mt.TreeClassifier(prune=False).fit({"colour": ["red"] * 3 + ["blue"]}, list("AAAB"))
    cases = [{"colour": "green"}, {"colour": "blue"}]
    assert run_python(mt.export(model), cases) == ["A", "B"]
    assert run_sql(mt.export(model, "sql"), model, cases) == ["A", "B"]


def test_exported_python_reads_cells_as_the_model_does():
    rows = [
        {"n": n, "flag": flag, "code": code, "word": word}
        for n in (1, 2, None)
        for flag in (True, False, None)
        for code in (7, 8)
        for word in ("red", "NA", "007", None)
    ]
    model = mt.ID3Classifier(categorical=["flag", "code", "word"]).fit(rows, range(len(rows)))
    spellings = {
        "n": ["2", " 1.0 ", "", "NA", math.nan],
        "flag": ["TRUE", "false", 1, "?", math.nan],
        "code": ["8", 8.0, "8.0", "08"],
        "word": ["Red ", "NA", "", 7, "7", "07", "blue"],
    }
    cases = [{**row, key: cell} for row in rows for key in spellings for cell in spellings[key]]
    assert run_python(mt.export(model), cases) == [model.predict_one(case) for case in cases]
    with pytest.raises(KeyError):
        run_python(mt.export(model), [{"n": 1}])


@settings(max_examples=3 * settings.default.max_examples)
@given(FORMULAS, SERIES)
def test_exported_formulas_mean_the_same(expression, series):
    formula = mt.Formula("true").with_expression(expression)
    model = formula_model(formula, mt.SeriesSet([TYPED], time="time"))
    assert run_python(mt.export(model), series) == [holds(expression, case) for case in series]
    assert model.predict(series) == [holds(expression, case) for case in series]


@pytest.mark.parametrize(
    "estimator",
    [
        mt.GrammarTreeClassifier(),
        mt.GrammarForestClassifier(n_estimators=5),
        mt.RulesetClassifier(),
        mt.BaggingClassifier(n_estimators=2),
    ],
    ids=repr,
)
def test_models_of_series(estimator):
    series, labels = spikes(40)
    model = estimator.fit(series[:12], labels[:12])
    assert run_python(mt.export(model), series) == model.predict(series)
    with pytest.raises(mt.MinitreesError, match="time series.*not as sql"):
        mt.export(model, "sql")


def test_exported_python_stands_alone(tmp_path):
    X, y = mt.load_dataset("iris")
    source = mt.export(mt.ForestClassifier(n_estimators=3).fit(X, y))
    imports = [
        n for n in ast.walk(ast.parse(source)) if isinstance(n, (ast.Import, ast.ImportFrom))
    ]
    modules = {getattr(node, "module", node.names[0].name) for node in imports}
    assert modules <= {"__future__", "math", "operator", "typing", "re"}
    (tmp_path / "model.py").write_text(f"{source}\nprint(predict({X.row(0)!r}))", "utf-8")
    done = subprocess.run([sys.executable, "-I", "-S", tmp_path / "model.py"], capture_output=True)
    assert done.stdout.decode().strip() == y[0]


@given(awkward_models())
def test_python_and_c_hold_no_control_characters(fitted):
    for language in "python", "c":
        assert mt.export(fitted[0], language).replace("\n", "").isprintable()


def test_a_plugin_operator_is_refused_by_name():
    plugin = mt.Plugin("mine")

    @plugin.operator("{0} is calm")
    def calm(x: mt.Signal) -> bool:
        return True

    model = formula_model(mt.Formula("calm(x)", [plugin]), [TYPED])
    with pytest.raises(mt.MinitreesError, match="operator 'calm' cannot be exported"):
        mt.export(model)


@pytest.mark.parametrize(
    "name, labels, language, message",
    [
        ("x", ["a\0b", "c"], "sql", "character that SQL cannot hold"),
        ("x", ["\ud800", "c"], "c", "character that C cannot hold"),
        ("x", [1, "1"], "c", "cannot tell 1, '1' apart"),
        ("x", [1, 10**30], "sql", "too large"),
        ("x", ["a", "b"], "rust", "'python', 'sql', 'c'"),
    ],
)
def test_what_a_language_cannot_hold_is_refused(name, labels, language, message):
    model = mt.TreeClassifier(prune=False).fit({name: [0.5, 1.5]}, labels)
    with pytest.raises(mt.MinitreesError, match=message):
        mt.export(model, language)
    assert run_python(mt.export(model), [{name: 0}, {name: 2}]) == labels


def test_other_refusals():
    with pytest.raises(mt.MinitreesError, match="not fitted"):
        mt.export(mt.TreeClassifier())
    with pytest.raises(mt.MinitreesError, match="a GPRegressor cannot be exported"):
        mt.export(mt.GPRegressor().fit([[0], [1], [2]], [0, 1, 4]))
    with pytest.raises(mt.MinitreesError, match="this one predicts numbers"):
        mt.export(mt.TreeRegressor().fit([[0], [1]], [0, 1]), "sql", proba=True)


@pytest.mark.parametrize("text", ["true", "false", "not true"])
def test_a_formula_that_is_only_a_constant(text):
    formula = mt.Formula(text)
    source = mt.export(formula_model(formula, [TYPED]))
    assert run_python(source, [TYPED]) == formula.holds([TYPED])


def test_exported_python_takes_other_objects_as_text_as_the_model_does():
    cases = [{"x": value} for value in (date(2020, 1, 1), date(2021, 1, 1), b"raw")]
    model = mt.ID3Classifier().fit(cases, list("abc"))
    assert run_python(mt.export(model), cases) == model.predict(cases) == list("abc")


def test_labels_that_are_the_names_of_helpers():
    series = [{"x": [at] * 3} for at in range(2)]
    rows = [{"x": 0}, {"x": 1}]
    for estimator, X in (mt.ID3Classifier(), rows), (mt.GrammarTreeClassifier(), series):
        labels = [" ".join(_helpers(X is series).definitions), "other"]
        model = estimator.fit(X * 9, labels * 9)
        assert run_python(mt.export(model), X) == labels
