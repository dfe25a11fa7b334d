import re
from pathlib import Path

import pytest
from cli_helpers import GRAMMAR, PLUGIN, attempt, labelled, refusal, run, trips, write_csv

import minitrees as mt


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_fit_shows_the_data_a_held_out_score_and_the_model_that_python_gives():
    X, y = mt.load_dataset("iris")
    X_train, X_test, y_train, y_test = mt.train_test_split(X, y)
    predicted = mt.TreeClassifier().fit(X_train, y_train).predict(X_test)
    right = sum(truth == guess for truth, guess in zip(y_test, predicted))
    out = run("fit", "iris").out
    assert "150 rows, 4 features" in out and "species, 3 classes: setosa (50)" in out
    assert f"accuracy {right / 38:.3f} ({right} of 38 right)" in out
    assert f"baseline {12 / 38:.3f}" in out
    assert str(mt.confusion_matrix(y_test, predicted)) in out
    assert out.endswith(f"Fitted on all 150 rows:\n{mt.TreeClassifier().fit(X, y)}\n")


def test_the_score_is_not_taken_on_the_training_cases():
    noise = [[row + 0.5, "ab"[row % 2]] for row in range(80)]  # neighbours always disagree
    out = run("fit", write_csv("d.csv", [["x", "y"], *noise]), "--set", "prune=false").out
    assert float(re.search(r"accuracy (\S+)", out)[1]) < 0.6


def test_cross_validation_agrees_with_python():
    expected = mt.cross_validate(mt.TreeClassifier(), *mt.load_dataset("wine"), 4, random_state=3)
    out = run("fit", "wine", "--cv", 4, "--seed", 3).out
    assert f"accuracy {expected.score:.3f}" in out and "of 178 right" in out


def test_a_test_file_is_read_as_the_training_file_was():
    labelled("train.csv", [1, 2, "other"] * 6)
    write_csv("test.csv", [["Y", "extra", "X"], [1, "e", 0.5], [2, "e", 1.5], [1, "e", 1.5]])
    assert "(2 of 3 right)" in run("fit", "train.csv", "--test", "test.csv").out
    write_csv("test.csv", [["x"], [0.5]])
    assert "no labels" in refusal("fit", "train.csv", "--test", "test.csv")


def test_a_regression_is_scored_beside_the_mean():
    labelled("train.csv", [0.5, 1.5, 4.5] * 9)
    write_csv("test.csv", [["x", "y"], [0.5, 3.5], [2.5, 0.5]])
    out = run("fit", "train.csv", "--test", "test.csv").out
    assert f"RMS error {12.5**0.5:.4g}" in out
    assert f"baseline  {(((3.5 - 6.5 / 3) ** 2 + (0.5 - 6.5 / 3) ** 2) / 2) ** 0.5:.4g}" in out


@pytest.mark.parametrize("kind", ["tree", "id3", "rules", "bagging", "forest"])
@pytest.mark.parametrize("labels", ["a", "ab", "aaaa", "abc", "aab", "aaaaaaaaaaab", "aaabbbcde"])
def test_tiny_data_and_rare_classes_do_not_break_the_hold_out(kind, labels):
    out = run("fit", labelled("d.csv", labels), "--model", kind, "--header").out
    assert ("No score" in out) != ("  accuracy" in out)
    assert f"Fitted on all {len(labels)} row" in out


@pytest.mark.parametrize(
    "labels, target, task",
    [
        ([0, 1], "y", "classes"),
        ([0.5, 1.5] * 9, "y", "classes"),
        ([3, 4, 5, 6, 7, 8] * 9, "quality", "classes"),
        ([*range(1, 27)] * 5, "y", "classes"),
        ([*range(100, 4000, 100)] * 3, "fault code", "classes"),
        ([*range(100, 4000, 100)] * 3, "price", "numbers"),
        ([10, 20, 30, 40], "y", "numbers"),
        ([*range(18, 60)] * 9, "age", "numbers"),
        ([count for count in range(15) for _ in range(30 - 2 * count)], "visits", "numbers"),
        ([0.5, 1, 1.5, 2] * 9, "stars", "numbers"),
    ],
)
def test_classes_or_numbers_is_decided_and_stated(labels, target, task):
    arguments = "fit", labelled("d.csv", labels, target), "--no-score"
    assert f"read as {task} because" in run(*arguments).out
    other = run(*arguments, "--task", "classify" if task == "numbers" else "regress").out
    assert ("TreeClassifier" if task == "numbers" else "TreeRegressor") in other
    assert "TreeClassifier" in run(*arguments, "--categorical", target).out


@pytest.mark.parametrize("name", [name for name in mt.DATASETS if not mt.DATASETS[name].series])
def test_each_bundled_set_gets_its_task(name):
    out = run("fit", name, "--no-score", "--set", "max_depth=1").out
    assert ("Regressor" in out) == (mt.DATASETS[name].task == "regress")


def test_reader_options_and_notes():
    rows = [f"r{row}|{row % 7},5|{row % 3}|gone|{'éa'[row % 2]}|-" for row in range(30)]
    Path("d.txt").write_text("\n".join(rows), encoding="cp1252")
    assert "--encoding" in refusal("fit", "d.txt")
    reading = "--encoding cp1252 --no-header --delimiter | --decimal , --missing -"
    result = run("fit", "d.txt", *f"{reading} --target x4 --categorical x2 --drop x3,x5".split())
    assert "  ignored: x0\n  numeric: x1\n  categorical: x2\n" in result.out
    assert "é (15)" in result.out
    assert result.err.count("note: column 'x0' is ignored") == 1


@pytest.mark.parametrize(
    "kind, setting, shown",
    [
        ("tree", "max-depth=2", "max_depth=2"),
        ("tree", "prune=FALSE", "prune=False"),
        ("tree", "criterion=entropy", "criterion='entropy'"),
        ("tree", "class_weight={setosa: 2.5}", "class_weight={'setosa': 2.5}"),
        ("id3", "default=no idea", "default='no idea'"),
        ("id3", "default=a-b", "default='a-b'"),
        ("bagging", "estimator=ID3Classifier(prune=true)", "estimator=ID3Classifier(prune=True)"),
    ],
)
def test_set(kind, setting, shown):
    assert f"({shown})" in run("fit", "iris", "--no-score", "--model", kind, "--set", setting).out


@pytest.mark.parametrize("kind", ["tree", "rules", "bagging", "forest"])
def test_a_grammar_and_plugin_reach_every_kind_of_model(kind):
    Path("spikes.py").write_text(PLUGIN)
    Path("spikes.grammar").write_text(GRAMMAR)
    own = "--grammar", "spikes.grammar", "--plugin", "spikes.py"
    few = ["--set", "n_estimators=3"] * (kind in ("bagging", "forest"))
    run("fit", trips("d.csv"), "--id", "trip", "--model", kind, *own, *few, "-o", "m.json")
    assert "jumps" in run("show", "m.json", "--rules", "--plugin", "spikes.py").out
    assert "jumps" in refusal("predict", "m.json", "d.csv")
    rows = run("predict", "m.json", "d.csv", "--plugin", "spikes.py").rows
    assert rows[:3] == [["trip", "prediction"], ["t00", "fine"], ["t01", "failed"]]


def test_trace_is_of_the_final_fit_alone():
    out = run("fit", "iris", "--trace", "--importances").out
    assert out.count("(the root)") == 1 and "150 cases, impurity 0.6667" in out
    assert re.search(r"petal_length +0\.\d+ #+", out)


def test_one_fit_writes_a_model_its_code_and_a_report():
    result = run("fit", "iris", "-o", "m.json", "-o", "m.py", "--report", "m.html", "--cv", 3)
    assert result.err == "wrote m.json\nwrote m.html\nwrote m.py\n"
    assert result.out.endswith(f"{mt.load('m.json')}\n")
    assert Path("m.py").read_text("utf-8") == mt.export(mt.load("m.json"), "python")
    assert "3-fold cross-validation" in Path("m.html").read_text("utf-8")


@pytest.mark.parametrize("labels, name", [("ab" * 9, "GPClassifier"), ([0.5, 1, 2] * 6, "GPRegr")])
def test_gaussian_processes(labels, name):
    quick = ["--set", "quick=true"] * (name == "GPClassifier")
    arguments = "--model", "gp", *quick, "--importances", "-o", "m.json"
    assert name in run("fit", labelled("d.csv", labels), *arguments).out
    predicted = mt.load("m.json").predict(mt.read_table("d.csv"))
    assert run("predict", "m.json", "d.csv").rows[1:] == [[str(value)] for value in predicted]
    header, (guess, low, high), *_ = run("predict", "m.json", "d.csv", "--proba").rows
    if header[1:] == ["low", "high"]:
        assert float(low) < float(guess) < float(high)
    else:
        assert float(low) + float(high) == pytest.approx(1)


def test_too_much_data_is_refused_before_a_part_of_it_is_fitted():
    result = attempt("fit", "breast_cancer", "--model", "gp", "--set", "quick=false")
    assert result.status == 2 and "569" in result.err and "Score" not in result.out


def test_a_table_with_an_id_is_not_taken_for_series():
    write_csv("d.csv", [["id", "x", "y"], *([row, row % 3, "ab"[row % 2]] for row in range(9))])
    assert "--drop" in refusal("fit", "d.csv", "--id", "id", "--target", "y")


def test_long_lists_are_wrapped_and_then_cut():
    out = run("fit", "digits", "--no-score", "--set", "max_depth=0").out
    assert f"and {64 - out.count('pixel_')} more" in out and out.count(",\n    pixel_") == 3


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("fit", "DATA"),
        ("fits iris", "there are fit, compare"),
        ("fit irs", "bundled sets are"),
        ("fit .", "cannot read"),
        ("fit iris --colour", "--colour"),
        ("fit iris --target colour", "'colour'"),
        ("fit iris --cv 1", "--cv"),
        ("fit iris --cv 151", "from 2 to 150"),
        ("fit iris --cv 3 --no-score", "not allowed"),
        ("fit iris --seed -1", "--seed"),
        ("fit iris --seed 1 --set random_state=2", "not both"),
        ("fit iris --jobs 0", "--jobs"),
        ("fit iris --set depth=3", "max_depth"),
        ("fit iris --set max_depth", "NAME=VALUE"),
        ("fit iris --set max_depth=deep", "'deep'"),
        ("fit iris --set max_depth=load_dataset(iris)", "not one of our searches"),
        ("fit iris --set max_depth=MonteCarlo(1,2,3,4)", "arguments"),
        ("fit iris --task regress", "needs numbers"),
        ("fit iris --grammar classic", "is for series"),
        ("fit iris --plugin p.py", "needs a --grammar"),
        ("fit diabetes --model rules", "--task classify"),
        ("fit basicmotions --model id3", "tree|rules"),
        ("fit basicmotions --grammar absent.grammar", "absent.grammar"),
        ("fit basicmotions -o m.sql", "series"),
        ("fit crabs --model gp -o m.py", "Gaussian process"),
        ("fit iris -o tree.svg", "show"),
        ("fit iris -o predictions.csv", "predict"),
        ("fit iris -o nowhere/m.json", "no folder"),
        ("fit iris -o .", "is a folder"),
        ("fit iris -o -", "need files"),
        ("fit iris -o m.json --report ./m.json", "two outputs"),
        ("fit - --test -", "not both"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause):
    assert cause in refusal(*arguments.split())
    assert not any(Path().iterdir())


def test_an_empty_column_gets_a_note():
    rows = [[x + 0.5, 1, "ab"[x > 9]] for x in range(20)]
    write_csv("twice.csv", [["x", "z", "y"], *rows, *rows])
    run("fit", "twice.csv", "-o", "m.json")
    write_csv("new.csv", [["x", "z"], ["", 1], ["", 1]])
    assert "missing in 'x'" in run("predict", "m.json", "new.csv").err
    write_csv("none.csv", [["x", "z"]])
    assert run("predict", "m.json", "none.csv").out == "prediction\n"
