import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

import minitrees as mt

GRAMMARS = Path(__file__).parents[2] / "grammars"
SPIKES = mt.Plugin.load(GRAMMARS / "spikes.py")
X = [{"x": [0, size, size, 0.5]} for size in (1, 2, 3, 30, 40, 50)]
Y = ["calm"] * 3 + ["wild"] * 3


def test_operators_work_in_formulas_and_in_english():
    formula = mt.Formula("F(jumps(x, 2.5)) and crossings(x - 0.7) >= 2", [SPIKES])
    assert formula.holds(X) == [False, False, True, True, True, True]
    assert formula.english() == (
        "(at some step, x jumps by more than 2.5) and "
        "the number of times that (x minus 0.7) crosses zero is at least 2"
    )
    assert formula.plugin_operators() == ["jumps", "crossings"]
    with pytest.raises(ValueError, match="unknown operator jumps"):
        mt.Formula("F(jumps(x, 2.5))")


def test_a_function_runs_once_per_series_and_gets_conditions_and_texts():
    plugin, calls = mt.Plugin("p"), []

    @plugin.operator("{0} has just begun ({1})")
    def order(p: "mt.Condition", note: str) -> "mt.Condition":
        calls.append(note)
        return [now and not before for before, now in zip([False, *p], p)]

    series = mt.SeriesSet(X)
    for text in "F(order(x > 9, 'a'))", "count(order(x > 9, 'a')) == 1":
        assert mt.Formula(text, [plugin]).holds(series) == [False] * 3 + [True] * 3
    assert calls == ["a"] * 6


@pytest.mark.parametrize("test", ["F(jumps(`x`, ?))", "F(drawdown(`X`) > ?)"])
def test_constants_are_fitted_through_plugins(test):
    tree = mt.GrammarTreeClassifier(grammar=mt.Grammar.parse(f"t = {test}", [SPIKES])).fit(X, Y)
    assert tree.n_leaves_ == 2 and tree.feature_importances_ == [1]
    assert tree.predict([{"x": [0, 11, 0]}, {"x": [0, 21, 0]}]) == ["calm", "wild"]


def test_saving_pickling_and_spawning(tmp_path):
    grammar = mt.Grammar.load(GRAMMARS / "spikes.grammar", [SPIKES])
    forest = mt.GrammarForestClassifier(grammar=grammar, n_estimators=4).fit(X, Y)
    rules = str(forest.rules())
    assert pickle.loads(pickle.dumps(forest)).predict(X) == Y
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert str(forest.fit(X, Y, executor=pool).rules()) == rules
    mt.save(forest, tmp_path / "m.json")
    assert mt.load(tmp_path / "m.json", plugins=[SPIKES]).grammar == grammar
    with pytest.raises(ValueError, match="needs the plugin"):
        mt.load(tmp_path / "m.json")


def test_faulty_plugins_are_named(tmp_path):
    plugin = mt.Plugin("faulty")

    @plugin.operator("{0}")
    def short(x: mt.Signal) -> mt.Condition:
        return [True]

    @plugin.operator("{0}")
    def fails(x: mt.Signal) -> bool:
        return 1 / 0

    def bare(x) -> bool: ...

    def mean(x: mt.Signal) -> float: ...

    (tmp_path / "none.py").write_text("")
    for work, message in [
        (lambda: mt.Formula("short(x)", [plugin]).holds(X), "gave 1 values for a series of 4"),
        (lambda: mt.Formula("fails(x)", [plugin]).holds(X), "fails failed: ZeroDivisionError"),
        (lambda: mt.Formula("jumps(x, x)", [SPIKES]).holds(X), "needs a plain number"),
        (lambda: plugin.operator("{0}")(bare), "annotate the parameter x of bare"),
        (lambda: plugin.operator("{1}")(mean), "phrase of mean"),
        (lambda: (plugin.operator("{0}")(mean), mt.Formula("x", [plugin])), "redefines"),
        (lambda: mt.Plugin.load(tmp_path / "none.py"), "must make one Plugin"),
        (lambda: mt.Plugin.load(tmp_path / "absent.py"), "cannot load the plugin"),
    ]:
        with pytest.raises(mt.MinitreesError, match=message):
            work()


def test_a_plugin_with_a_built_in_name_is_not_monitored_as_the_built_in():
    plugin = mt.Plugin("mine")

    @plugin.operator("{0} since {1}")
    def since(first: mt.Condition, second: mt.Condition) -> bool:
        return False

    formula = mt.Formula("since(x > 0, x > 0)", [plugin])
    assert formula.holds([{"x": [1, 1]}]) == [False]
    for use in mt.Monitor, mt.export:
        with pytest.raises(mt.MinitreesError, match="plugin operator 'since'"):
            use(formula)
