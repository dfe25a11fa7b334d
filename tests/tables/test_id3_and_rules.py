import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from table_oracle import column_for, gain, tables

import minitrees as mt
from minitrees.core.bits import bit_set
from minitrees.tree.coverage import weigher
from minitrees.tree.rule_learner import RuleLearner
from minitrees.tree.rule_pruning import pessimistic_accuracy
from minitrees.tree.target import Target

# The Saturday mornings of J. R. Quinlan, "Induction of decision trees" (1986), by initials.
WEATHER = {
    "outlook": list("ssorrrossrsoor"),
    "temperature": list("hhhmcccmcmmmhm"),
    "humidity": list("hhhhnnnhnnnhnh"),
    "windy": list("ftfffttfffttft"),
}
PLAY = list("nnyyynynyyyyyn")


def trace(model, X, y):
    events = []
    with mt.listen(events.append, "trace"):
        model.fit(X, y)
    return events


def test_the_published_weather_gains_and_tree():
    model = mt.ID3Classifier()
    gains = [
        (e.data["feature"], round(e.data["gain"], 3)) for e in trace(model, WEATHER, PLAY)[1:5]
    ]
    assert gains == [
        ("outlook", 0.247),
        ("temperature", 0.029),
        ("humidity", 0.152),
        ("windy", 0.048),
    ]
    tests = {tuple(p.feature for p in rule.premises) for rule in model.rules()}
    assert tests == {("outlook",), ("outlook", "humidity"), ("outlook", "windy")}
    assert model.n_leaves_ == 5


def test_the_examples_of_the_ruby_library():
    health = ["healthy", "healthy", "sick", "sick", "sick", "really sick"]
    model = mt.ID3Classifier().fit({"t": [36.6, 36.7, 37, 38, 40, 50]}, health)
    assert model.predict_one([37]) == "sick"
    hunger = [8, 6, 7, 7, 2, 3, 2, 1]
    colour = ["red", "red", "red", "blue", "red", "blue", "blue", "red"]
    model.fit({"hunger": hunger, "colour": colour}, ["angry"] * 3 + ["not angry"] * 5)
    assert model.predict([[7, "red"], [2, "blue"]]) == ["angry", "not angry"]


@given(data=st.data())
def test_id3_takes_the_column_with_most_gain(data):
    columns = data.draw(tables(kinds=["text"]))
    labels = data.draw(column_for(columns, st.integers(0, data.draw(st.integers(1, 3)))))
    model = mt.ID3Classifier(max_depth=1).fit(columns, labels)

    def gain_of(cells):
        parts = [[r for r, cell in enumerate(cells) if cell == value] for value in set(cells)]
        return gain("entropy", labels, [1] * len(labels), parts)

    expected = max(map(gain_of, columns.values()))
    assert model.ensemble_.members[0].gain(0) == pytest.approx(expected, abs=1e-9)


def test_gain_ratio_resists_a_column_of_many_values():
    columns = {"pair": list("aabbccdd"), "half": list("xxxxyyyy"), "noise": list("pqpqpqpq")}
    labels = list("nnnnyyyy")
    assert mt.ID3Classifier().fit(columns, labels).selected_features_ == ["pair"]
    by_ratio = mt.ID3Classifier(criterion="gain_ratio").fit(columns, labels)
    assert by_ratio.selected_features_ == ["half"]


def test_a_default_label_catches_what_no_branch_covers():
    case = {"outlook": "s", "temperature": "h", "humidity": "damp", "windy": "f"}
    assert mt.ID3Classifier().fit(WEATHER, PLAY).predict_one(case) == "n"  # the sunny majority
    model = mt.ID3Classifier(default="unknown").fit(WEATHER, PLAY)
    assert model.predict([case]) == ["unknown"]
    assert model.classes_ == ["n", "unknown", "y"]
    assert model.predict(WEATHER) == PLAY


def test_numbers_can_be_made_categories():
    model = mt.ID3Classifier(categorical=True).fit([[1], [2], [3]], list("aba"))
    assert [str(rule.premises[0]) for rule in model.rules()] == ["x0 = 1", "x0 = 2", "x0 = 3"]


@pytest.mark.parametrize(
    "model",
    [mt.TreeClassifier(extreme=True, max_features=2), mt.TreeClassifier(), mt.RulesetClassifier()],
    ids=repr,
)
def test_tracing_changes_nothing(model):
    X, y = mt.load_dataset("breast_cancer")
    events = trace(model, X, y)
    assert str(model) == str(mt.clone(model).fit(X, y))
    assert any("prune" in event.text or "drop" in event.text for event in events)


def planted(rows, seed, noise=0.1):
    rng = random.Random(seed)
    X = [{"a": rng.randrange(100), "b": rng.choice("xyz"), "c": rng.random()} for _ in range(rows)]
    truth = [case["a"] > 60 and case["b"] != "x" or case["a"] < 10 for case in X]
    return X, [label != (rng.random() < noise) for label in truth]


@pytest.mark.parametrize(
    ("model", "most_leaves"),
    [
        (mt.RulesetClassifier(), 8),
        (mt.RulesetClassifier(method="plain"), 30),
        (mt.RulesetClassifier(estimator=mt.ID3Classifier(criterion="gain_ratio")), 10),
        (mt.TreeClassifier(), 8),
        (mt.ID3Classifier(prune=True), 12),
        (mt.BaggingClassifier(), 400),
    ],
    ids=repr,
)
def test_pruning_sees_through_noise(model, most_leaves):
    model.fit(*planted(900, seed=1))
    assert model.score(*planted(1000, seed=2, noise=0)) > 0.96
    assert model.n_leaves_ <= most_leaves


def test_pruning_keeps_a_rare_class():
    rows = [[n] for n in range(3000)]
    for model in mt.TreeClassifier(), mt.RulesetClassifier():
        model.fit(rows, [n >= 2992 for n in range(3000)])
        assert model.predict([[2980], [2996]]) == [False, True]


@pytest.mark.parametrize("method", ["pooled", "plain"])
def test_support_and_accuracy_are_those_of_the_cases_that_a_rule_decides(method):
    X, y = planted(300, seed=3)
    model = mt.RulesetClassifier(method=method).fit(X, y)
    rules = model.rules()
    assert rules[-1].premises == () and all(rule.premises for rule in rules[:-1])
    for rule, rows in zip(rules, model.node_members(X).values()):
        right = sum(y[row] == rule.prediction for row in rows)
        assert rule.support == len(rows)
        assert rule.accuracy == pytest.approx((right + 1) / (len(rows) + 2))


def test_wilsons_lower_bound():
    # Newcombe (1998), table II: 81 of 263 gives 0.2553, and 1 of 29 gives 0.0061.
    assert pessimistic_accuracy(81, 263, 1.96) == pytest.approx(0.2553, abs=5e-5)
    assert pessimistic_accuracy(1, 29, 1.96) == pytest.approx(0.0061, abs=5e-5)


@given(st.lists(st.integers(0, 9), min_size=1), st.sets(st.integers(0, 9)), st.booleans())
def test_layers_of_bits_add_up_the_weights(rows, chosen, weighted):
    weights = [0.5 + row for row in range(10)] if weighted else [1.0] * 10
    weigh = weigher(rows, Target([0] * 10, ["a"], weights if weighted else None))
    share = sum(weights[r] for r in rows if r in chosen) / sum(weights[r] for r in rows)
    assert weigh(bit_set(chosen & set(rows), 10)) == pytest.approx(share * len(rows), abs=0.01)


def test_copies_of_a_row_are_all_grown_on_or_all_held_out():
    X, y = mt.load_dataset("iris")
    model, grown_on = mt.TreeClassifier(), []
    target = model._target(y, None, len(y))

    def grow(rows, rng):
        grown_on.append(Counter(rows))
        return model._learner(X, target)(rows, rng)

    sample = random.Random(0).choices(range(150), k=150)
    RuleLearner(X, target, grow, pooled=True, min_gain=1, most=9)(sample, random.Random(0))
    copies = Counter(sample)
    assert len(grown_on) == 3
    for part in grown_on:
        assert all(part[row] == copies[row] for row in part)
        assert len(part) == pytest.approx(len(copies) * 2 / 3, abs=1)
