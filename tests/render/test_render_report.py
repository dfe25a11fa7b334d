import random
import re

import pytest
from render_samples import AWKWARD, Page, awkward_data, deep_tree, many_categories, spikes

import minitrees as mt
from minitrees.core.text import printable
from minitrees.render.report import scores

NUMBERS = {"x": list(range(24))}, [x // 6 * 10.0 for x in range(24)]
CLASSES = NUMBERS[0], ["low"] * 16 + ["high"] * 8


@pytest.fixture
def page(tmp_path):
    def write(model, train, **options):
        mt.report(model.fit(*train), tmp_path / "report.html", train=train, **options)
        return Page(tmp_path / "report.html")

    return write


def test_scores_on_a_test_set_beside_the_baseline(page):
    test = {"x": [0, 1, 2, 23, 23]}, ["low", "low", "high", "high", "high"]
    text = page(mt.TreeClassifier(), CLASSES, test=test).text
    assert "testing the model on a separate set of 5 cases" in text
    assert "|This model|4 of 5|80.0%" in text
    assert "|Always low|2 of 5|40.0%" in text  # the commonest in training, not in the test
    assert "|high|3|66.7%|100%" in text and "|low|2|100%|66.7%" in text
    assert "|high|2|1|low||2" in text
    assert "|x is at most 15.5|low|high: 0 of 16, risk" in text


def test_scores_of_numbers(page):
    text = page(mt.TreeRegressor(), NUMBERS, test=({"x": [0, 23]}, [1, 23])).text
    assert "typically off by 5." in text and "the average, 15, would be off by 11.4." in text
    assert "|This model|0.793|4|5|" in text


def test_without_a_test_set_noise_scores_as_noise(page):
    rng = random.Random(0)
    noise = [[rng.random()] for _ in range(400)], rng.choices("ab", k=400)
    model = mt.TreeClassifier(prune=False)
    text = page(model, noise).text
    assert "a copy of the model on 300 of the cases" in text
    assert int(re.search(r"This model\|(\d+) of 100", text)[1]) < 65
    assert model.score(*noise) > 0.9


def test_a_large_forest_is_scored_by_a_smaller_copy_and_says_so(page):
    forest, x = mt.ForestClassifier(n_estimators=40), range(32_000)
    assert "25 members instead of 40" in page(forest, ({"x": x}, [n < 9000 for n in x])).text
    assert forest.n_estimators == 40 and str(forest).startswith("40 trees")


def test_given_predictions_or_none(page):
    held_out = ["low", "high"], ["high", "high"], "a hunch"
    text = page(mt.TreeClassifier(), CLASSES, held_out=held_out).text
    assert "Scored by a hunch." in text and "no better than that guess" in text
    assert "accuracy is unknown" in page(mt.TreeClassifier(), CLASSES, held_out=False).text


def test_a_converted_model_is_not_scored_by_another_learner(tmp_path):
    model = mt.TreeClassifier().fit(*CLASSES)
    model.imported_ = True  # as from_sklearn leaves it
    mt.report(model, tmp_path / "report.html", train=CLASSES)
    assert "accuracy is unknown" in Page(tmp_path / "report.html").text


def test_wilsons_interval():
    # Newcombe (1998), Statistics in Medicine 17, table II.
    assert scores.wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert scores.wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_how_columns_were_read(page):
    X = {
        "code": [f"C{number:04}" for number in range(200)],
        "age": [None, 20.5, 30, 40] * 50,
        "town": ["b", "a", "b", "b"] * 50,
        "member": [True, False] * 100,
    }
    text = page(mt.TreeClassifier(), (X, list("pq") * 100), title="people.csv").text
    assert "|age|numbers|20.5 to 40|50 (25%)" in text and "|town|2 categories||none" in text
    assert "|member|true or false" in text and "|code|200 categories||" in text
    assert "people.csv" in text and "code" in text.partition("Noticed while reading")[2]


@pytest.mark.parametrize(
    ("model", "train", "expected"),
    [
        (mt.ID3Classifier(), CLASSES, ["a decision tree with 2 leaves", "|x|100%"]),
        (mt.RulesetClassifier(), CLASSES, ["a list of 2 rules", "no earlier rule fits"]),
        (mt.BaggingClassifier(n_estimators=3), CLASSES, ["3 lists of rules", "Constraints"]),
        (mt.ForestRegressor(n_estimators=3), NUMBERS, ["averaged", "predicate graph"]),
        (mt.TreeRegressor(regularization=0.5), NUMBERS, ["blends"]),
        (mt.GrammarTreeClassifier(), spikes(), ["Box 1: ", "Yes: 8 series", "20 to 30 steps"]),
        (mt.GrammarForestClassifier(n_estimators=2), spikes(), ["Question 1: ", "Constraints"]),
        (mt.GPRegressor(), NUMBERS, ["Diagnostics", "Relevance"]),
        (mt.GPClassifier(), ({"x": [1, 2, 3, 4]}, list("aabb")), ["The sampler accepted"]),
        (
            mt.BaggingClassifier(estimator=mt.ForestClassifier(n_estimators=2), n_estimators=2),
            CLASSES,
            ["a vote among 2 models"],
        ),
        (mt.TreeClassifier(), ([[1]], ["a"]), ["1 leaf", "|always|a|", "accuracy is unknown"]),
        (mt.ForestRegressor(n_estimators=2), ([[1], [2], [3], [4]], [0.1] * 4), ["off by 0"]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_every_kind_of_model(page, model, train, expected):
    text = page(model, train).text
    assert [words for words in expected if words not in text] == []


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_text_stays_text(page, text):
    def report_with(text):
        forest = mt.ForestClassifier(n_estimators=2)
        return page(forest, awkward_data(text), title=text, notes=[text])

    awkward, plain = report_with(text), report_with("q")
    assert set(awkward.elements) == set(plain.elements) and awkward.attributes == plain.attributes
    assert awkward.elements.count("script") == 1
    assert f"|{printable(text)}|3 categories|{printable(text)}, other, third|" in awkward.text


def test_awkward_shapes_stay_small(page, tmp_path):
    model, X, y = deep_tree(1100)
    assert "100 of the 1,101 rules are shown" in page(model, (X, y), held_out=False).text
    assert "1,000 categories" in page(mt.TreeClassifier(), many_categories()).text
    assert (tmp_path / "report.html").stat().st_size < 400_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"train": CLASSES[0]}, "train must be a pair"),
        ({"train": (CLASSES[0], ["low"])}, "has 1 values, but there are 24"),
        ({"train": CLASSES, "test": ([], [])}, "test has no cases"),
        ({"train": CLASSES, "test": ({"z": [1]}, ["low"])}, "needs the column 'x'"),
        ({"train": CLASSES, "held_out": True}, "held_out must be"),
    ],
)
def test_bad_arguments_write_nothing(tmp_path, options, message):
    with pytest.raises(mt.MinitreesError, match=message):
        mt.report(mt.TreeClassifier().fit(*CLASSES), tmp_path / "report.html", **options)
    assert not list(tmp_path.iterdir())
