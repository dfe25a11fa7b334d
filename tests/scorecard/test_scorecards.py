"""Scorecards as users meet them: what they learn, and that every output tells the same story."""

import math
import re
import sqlite3
from functools import cache
from random import Random
from xml.dom import minidom

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minitrees as mt
from minitrees.cli import main

KINDS = ["two", "three", "number"]


def loans(size=900, seed=0):
    """Rows, and the true total of each: two steps, a category, a gap and a pair."""
    rng, rows, totals = Random(seed), [], []
    for _ in range(size):
        age, debt, home = rng.randint(20, 70), round(rng.uniform(0, 9), 2), rng.choice("abcd")
        income = None if rng.random() < 0.2 else rng.randint(10, 99)
        rows.append({"age": age, "debt": debt, "home": home, "income": income, "x": rng.random()})
        pair = 3 * ((age > 45) == (debt > 4.5))
        totals.append(2 * (age <= 30) + 1.5 * (home == "b") + 2 * (income is None) + pair - 3)
    return rows, totals


def fit(kind, rows, totals, weights=None, **options):
    rng = Random(1)
    if kind == "number":
        y = [total + rng.gauss(0, 0.3) for total in totals]
        return mt.ScorecardRegressor(**options).fit(rows, y, weights)
    noisy = [total + math.log(1 / rng.random() - 1) for total in totals]
    y = ["bad" if z > 0 else "good" if kind == "two" or z < -2 else "fair" for z in noisy]
    return mt.ScorecardClassifier(positive="bad", **options).fit(rows, y, weights)


@cache
def card(kind):
    return fit(kind, *loans())


def answers(model, rows):
    if hasattr(model, "classes_"):
        return model.predict_proba(rows)
    return [[value] for value in model.predict(rows)]


def holds(text, row):
    """Read one printed test as a person would."""
    text = text.strip("()")
    name = next(word for word in text.split() if word in row)
    if row[name] is None:
        return text.endswith(("is missing", "or missing"))
    text = text.removesuffix(" or missing").replace(" = ", " == ").replace("missing", "None")
    return eval(text, {letter: letter for letter in "abcd"}, row)


def printed_lines(model):
    """For each printed card, its (condition, points) pairs."""
    parts = str(model).split("Points for ")[1:]
    return [re.findall(r"(?m)^  (\S.*?)  +([+-][\d.]+)\b", part) for part in parts]


def by_hand(model, row):
    totals = [
        sum(
            float(points)
            for text, points in lines
            if text == "start" or all(holds(test, row) for test in text.split(" and "))
        )
        for lines in printed_lines(model)
    ]
    if not hasattr(model, "classes_"):
        return totals
    odds = [*map(math.exp, totals), 1.0][: len(model.classes_)]  # "bad" comes before "good"
    return [one / sum(odds) for one in odds]


def probes():
    rows = loans(60, seed=2)[0]
    odd = [{"age": None}, {"home": None}, {"home": "new"}, {"debt": -1e9}, {"income": 1e9}]
    return rows + [{**rows[0], "age": age} for age in range(19, 72)] + [rows[1] | o for o in odd]


def turns(values):
    rises = [b > a for a, b in zip(values, values[1:]) if a != b]
    return sum(a != b for a, b in zip(rises, rises[1:]))


def test_it_recovers_the_true_points():
    rows, totals = loans(300, seed=5)
    assert mt.rms_error(totals, card("number").predict(rows)) < 0.3
    truth = [1 / (1 + math.exp(-total)) for total in totals]
    assert mt.rms_error(truth, [p for p, _ in card("two").predict_proba(rows)]) < 0.1
    assert card("number").importances()["x"] < 0.02


@pytest.mark.parametrize("kind", KINDS)
def test_the_printed_points_are_the_model(kind):
    model, rows = card(kind), probes()
    for row, scores in zip(rows, answers(model, rows)):
        assert by_hand(model, row) == pytest.approx(scores, abs=1e-9)
    assert model.n_values_ == sum(map(len, printed_lines(model)))


@pytest.mark.parametrize("kind", KINDS)
def test_its_rules_end_in_the_printed_points(kind):
    model = card(kind)
    ruled = re.findall(r"if (.*) then ([+-][\d.]+)", str(model.rules()))
    printed = [line for lines in printed_lines(model) for line in lines if line[0] != "start"]
    assert [float(points) for _, points in ruled] == [float(points) for _, points in printed]


def test_the_look_up_gives_the_probability():
    totals, chances = (line.split()[1:] for line in str(card("two")).splitlines()[-2:])
    for total, chance in zip(totals, chances):
        assert 100 / (1 + math.exp(-float(total))) == pytest.approx(float(chance[:-1]), rel=0.05)


@pytest.mark.parametrize("kind", KINDS)
def test_saved_and_exported_cards_agree(kind, tmp_path):
    model, rows = card(kind), probes()
    mt.save(model, tmp_path / "card.json")
    loaded = mt.load(tmp_path / "card.json")
    assert (str(loaded), answers(loaded, rows)) == (str(model), answers(model, rows))
    assert mt.draw(loaded, format="svg") == mt.draw(model, format="svg")
    module = {}
    exec(mt.export(model, "python"), module)
    assert [module["predict"](row) for row in rows] == model.predict(rows)
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE t (age, debt, home, income, x)")
    database.executemany("INSERT INTO t VALUES (:age, :debt, :home, :income, :x)", rows)
    found = [one for (one,) in database.execute(f"SELECT {mt.export(model, 'sql')} FROM t")]
    database.close()
    assert found == model.predict(rows)


@pytest.mark.parametrize("kind", KINDS)
def test_an_explanation_lists_the_printed_points(kind):
    model = card(kind)
    printed = {line for lines in printed_lines(model) for line in lines}
    for row in probes()[:20]:
        why = model.explain(row)
        listed = re.findall(r"(?m)^  (\S.*?)(?:  \(it .*\))?  +([+-][\d.]+)$", str(why))
        *lines, (_, total) = listed
        assert set(lines) <= printed and why.prediction == model.predict_one(row)
        assert sum(float(points) for _, points in lines) == pytest.approx(float(total))
        assert why.baseline + sum(why.contributions.values()) == pytest.approx(float(total))
        if kind == "two":
            assert why.probabilities["bad"] == pytest.approx(1 / (1 + math.exp(-float(total))))


@settings(max_examples=20)
@given(st.sampled_from(KINDS), st.sampled_from([1, -1]), st.integers(0, 999), st.integers(30, 200))
def test_a_monotone_column_is_monotone_on_every_input(kind, sign, seed, size):
    rng = Random(seed)
    rows, totals = loans(size, seed)
    slope = rng.uniform(-0.1, 0.1)
    for at, row in enumerate(rows):
        income = row["income"] or 50
        totals[at] += 3 * math.sin(income / 9) + slope * income + (income > 50) * (row["x"] > 0.5)
    weights = [rng.uniform(0.5, 2) for _ in rows] if seed % 2 else None
    model = fit(kind, rows, totals, weights, monotone={"income": sign})
    for row in rows[:3]:
        along = [{**row, "income": income} for income in (-1e300, *range(9, 101), 1e300)]
        scores = [sign * scores[0] for scores in answers(model, along)]
        assert scores == sorted(scores)


@pytest.mark.parametrize("positive, sign", [("a", 1), ("b", -1)])
def test_monotone_speaks_of_the_positive_class(positive, sign):
    X, y = {"x": range(60)}, ["b"] * 30 + ["a"] * 30
    with_the_data = mt.ScorecardClassifier(positive=positive, monotone={"x": sign}).fit(X, y)
    against = mt.ScorecardClassifier(positive=positive, monotone={"x": -sign}).fit(X, y)
    assert (with_the_data.score(X, y), against.n_values_) == (1, 1)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"monotone": {"home": 1}}, "has categories"),
        ({"monotone": {"wage": 1}}, "no column 'wage'"),
        ({"monotone": {"age": "up"}}, "must be"),
        ({"monotone": [1, 0]}, "must be a dict"),
        ({"max_steps": 1}, "max_steps"),
        ({"max_terms": 0}, "max_terms"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(mt.MinitreesError, match=message):
        fit("two", *loans(30), **options)


@pytest.mark.parametrize("kind", KINDS)
def test_the_limits_hold(kind):
    members = fit(kind, *loans(400), max_steps=2, max_pairs=0).ensemble_.members
    assert {len(tree.leaves) for tree in members} == {2}
    members = fit(kind, *loans(400), max_terms=2).ensemble_.members
    assert len({frozenset(test.feature for test in tree.tests()) for tree in members}) <= 2


def test_a_card_fits_on_a_page_unless_all_terms_are_wanted():
    rng = Random(0)
    rows = [[rng.randrange(9) for _ in range(20)] for _ in range(400)]
    y = list(map(sum, rows))
    assert 60 < mt.ScorecardRegressor().fit(rows, y).n_values_ <= 100
    assert mt.ScorecardRegressor(max_terms="all").fit(rows, y).n_values_ > 100


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["two", "number"])
def test_correlated_columns_do_not_zigzag(kind, seed):
    rng = Random(seed)
    causes = [rng.gauss(0, 1) for _ in range(800)]
    rows = [[cause + rng.gauss(0, 0.15) for _ in range(4)] for cause in causes]
    model = fit(kind, rows, [2 * cause for cause in causes])
    for column in range(4):
        along = [[at / 20 * (c == column) for c in range(4)] for at in range(-70, 70)]
        assert not turns([scores[0] for scores in answers(model, along)])


def test_a_real_wave_keeps_its_turns():
    xs = [at / 50 for at in range(600)]
    model = fit("number", {"x": xs}, [2 * math.sin(x) for x in xs])
    assert turns(model.predict({"x": xs})) >= 3


def test_noise_gives_a_card_that_says_next_to_nothing():
    rng = Random(0)
    rows = [[rng.random() for _ in range(60)] for _ in range(200)]
    assert fit("two", rows, [0] * 200).n_values_ <= 4


def test_weights_count_as_repeats_and_zero_as_absence():
    rows, y = [["a"], ["a"], ["b"], ["b"], ["gone"]], ["no", "yes", "no", "yes", "yes"]
    counts = [300, 100, 50, 150, 0]
    weighted = mt.ScorecardClassifier().fit(rows, y, counts)
    repeats = [(row, label) for row, label, n in zip(rows, y, counts) for _ in range(n)]
    repeated = mt.ScorecardClassifier().fit(*map(list, zip(*repeats)))
    risks = [p for _, p in weighted.predict_proba([["a"], ["b"]])]
    assert risks == pytest.approx([0.25, 0.75], abs=0.01)
    assert risks == pytest.approx([p for _, p in repeated.predict_proba([["a"], ["b"]])])
    assert "gone" not in str(weighted)


@pytest.mark.parametrize("people", [1000.5, 1000])
def test_the_scale_of_survey_weights_changes_nothing(people):
    rows, totals = loans(300)
    small, large = ([unit * (1 + at % 3) for at in range(300)] for unit in (2**-20, people))
    assert str(fit("two", rows, totals, small)) == str(fit("two", rows, totals, large))


@pytest.mark.parametrize("n_rare, n_common", [(40, 4), (8, 24)])
def test_no_output_names_a_rare_category(n_rare, n_common, tmp_path):
    rows, totals = loans(400)
    for at, row in enumerate(rows):
        place = at // 2 if at < 2 * n_rare else at % n_common
        row["home"] = f"{'secret' if at < 2 * n_rare else 'town'}{place}"
        totals[at] += (9 * (place % 2) if at < 2 * n_rare else 9 + place) * (1 + (row["x"] > 0.5))
    model = fit("number", rows, totals)
    mt.save(model, tmp_path / "card.json")
    outputs = [str(model), str(model.rules()), mt.draw(model, format="svg")]
    outputs += [mt.export(model, language) for language in ("python", "sql", "c")]
    outputs += [(tmp_path / "card.json").read_text(), str(model.explain(rows[-1]))]
    assert "home" in model.selected_features_
    assert not [output for output in outputs if "secret" in output]


@pytest.mark.parametrize(
    "X, y",
    [
        ([[1]], ["a"]),
        ([[1], [2]], ["a", "a"]),
        ([[1], [2], [None]], [0.1] * 3),
        ([[None, "k"]] * 4, ["a", "a", "a", "b"]),
        ([[1.2e308], [1.6e308]] * 20, ["a", "b"] * 20),
        ([[0.3], [0.1 + 0.2]] * 20, [1e9, 1e9 + 1.0] * 20),
        ([[None], [1]] * 20, [1e-30, 3e-30] * 20),
        ([[True], [False]] * 20, [1e40, -1e40] * 20),
    ],
)
def test_awkward_tables(X, y, tmp_path):
    model = (mt.ScorecardClassifier if isinstance(y[0], str) else mt.ScorecardRegressor)()
    model.fit(X, y)
    expected = y[:2] if isinstance(y[0], str) else pytest.approx(y[:2], rel=1e-12, abs=0)
    assert model.predict(X[:2]) == expected
    mt.save(model, tmp_path / "card.json")
    assert str(mt.load(tmp_path / "card.json").explain(X[0])) == str(model.explain(X[0]))
    assert minidom.parseString(mt.draw(model, format="svg"))


def test_the_picture_has_a_plot_per_term_and_keeps_names_as_text():
    rows, totals = loans(400)
    model = fit("number", [{f"<{k}>": v for k, v in row.items()} for row in rows], totals)
    plots = minidom.parseString(mt.draw(model, format="svg")).getElementsByTagName("svg")[1:]
    assert len(plots) == len(model.ensemble_.members)
    assert "Points for <age>" in [plot.getAttribute("aria-label") for plot in plots]


def test_the_command_line(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = "--model scorecard --set monotone={bmi:1} -o card.json --report card.html"
    assert not main(["fit", "diabetes", *options.split()])
    model = mt.load("card.json")
    assert str(model) in capsys.readouterr().out and model.monotone == {"bmi": 1}
    assert "Points for bmi" in (tmp_path / "card.html").read_text()
    assert not main(["show", "card.json"])
    assert capsys.readouterr().out.strip() == str(model)
    assert not main(["predict", "card.json", "diabetes", "--reasons", "1"])
    reasons = set(re.findall(r",\"?(.*) \((\+.*) points;", capsys.readouterr().out))
    assert len(reasons) > 5 and {r for r in reasons if float(r[1])} <= {*printed_lines(model)[0]}
