"""What is written down names no category that the model does not need."""

from random import Random

import pytest

import minitrees as mt
from minitrees.core.events import listen


def people():
    """40 people with two rows each. Age decides, and so does one of six towns."""
    rng, rows = Random(0), []
    for at in range(40):
        person = {"email": f"person{at}@example.org", "town": f"town{'ABCDEF'[at % 6]}"}
        rows += [{**person, "age": 20 + at + rng.random()} for _ in range(2)]
    return rows, ["ill" if row["age"] > 45 or row["town"] == "townA" else "well" for row in rows]


@pytest.mark.parametrize(
    "estimator",
    [
        mt.TreeClassifier(),
        mt.RulesetClassifier(),
        mt.ForestClassifier(n_estimators=5),
        mt.BaggingClassifier(estimator=mt.ForestClassifier(n_estimators=2), n_estimators=2),
        mt.ScorecardClassifier(),
        mt.GPClassifier(quick=True),
    ],
    ids=repr,
)
def test_no_address_leaves_and_no_answer_changes(estimator, tmp_path):
    rows, y = people()
    model = mt.clone(estimator).fit(rows, y)
    mt.save(model, tmp_path / "m.json")
    mt.report(model, tmp_path / "m.html", train=(rows, y), held_out=False)
    texts = [path.read_text("utf-8") for path in tmp_path.iterdir()]
    texts += [mt.export(model, to) for to in ("python", "sql", "c") if model.ensemble_]
    assert not any("@example" in text for text in texts)
    notes = []
    with listen(notes.append, "note"):
        assert mt.load(tmp_path / "m.json").predict_proba(rows) == model.predict_proba(rows)
    assert not notes


def test_a_loaded_model_prints_the_same_and_names_no_other_town(tmp_path):
    rows, y = people()
    model = mt.TreeClassifier().fit(rows, y)
    mt.save(model, tmp_path / "m.json")
    copy = mt.load(tmp_path / "m.json")
    assert "town != townA" in str(copy) and str(copy) == str(model)
    assert "never saw" not in str(copy.explain({**rows[2], "town": "townB"}))
    texts = [(tmp_path / "m.json").read_text(), *(mt.export(model, to) for to in ("sql", "c"))]
    assert not any("townb" in text.lower() for text in [*texts, mt.export(model)])


@pytest.mark.parametrize(
    "categories, others",
    [
        (["mW", "MW", "kW", "W"], ["mw", " mW"]),  # They must match exactly, though MW is gone.
        (["US", "NA", "EU", "AS"], ["na", "N/A"]),  # NA is a region, and not missing.
        ([7, 8, 9, 10], [7.0, "7", 11]),
    ],
)
def test_categories_that_no_test_names_still_decide_how_cells_are_read(
    categories, others, tmp_path
):
    rows = [{"x": x} for x in [*categories, None] * 5]
    y = [row["x"] in (categories[0], None) for row in rows]
    model = mt.TreeClassifier(categorical=True).fit(rows, y)
    mt.save(model, tmp_path / "m.json")
    copy, cases = mt.load(tmp_path / "m.json"), rows[:5] + [{"x": x} for x in others]
    assert copy.schema_.fields[0].is_abridged
    assert copy.predict(cases) == model.predict(cases)
    assert mt.export(copy, "c") == mt.export(model, "c")


def test_a_model_of_series_keeps_only_the_texts_in_its_formulas(tmp_path):
    series = [
        {"mode": ["idle", "busy", "alarm" if at % 2 else "secret", "idle"]} for at in range(20)
    ]
    series = [{"mode": ["secret", *one["mode"]]} for one in series]
    model = mt.GrammarTreeClassifier().fit(series, [at % 2 for at in range(20)])
    mt.save(model, tmp_path / "m.json")
    assert "busy" not in (tmp_path / "m.json").read_text() + mt.export(model)
    assert mt.load(tmp_path / "m.json").predict(series) == [at % 2 for at in range(20)]


def test_rare_categories_are_not_printed_as_those_that_are_left():
    who = [f"firm {at}" for at in range(14)] * 10 + [f"p{at}@example.org" for at in range(12)] * 2
    for estimator in mt.TreeClassifier(), mt.RulesetClassifier(), mt.ScorecardClassifier():
        model = estimator.fit({"who": who}, ["@" in name for name in who])
        assert "firm" in str(model) and "@" not in f"{model}{model.rules()}{mt.export(model)}"
