"""Event logs: attributes, the order and timing of events, and formulas that read plainly."""

import io
import random
import re
from itertools import accumulate

import pytest

import minitrees as mt
from benchmarks.series_data import planted


def root(model):
    return str(model.ensemble_.members[0].predicates[1])


def cases(seed, count=120):
    rng = random.Random(seed)
    made = []
    for _ in range(count):
        acts = ["triage", "drug", *rng.choices(["lab", "xray", "visit"], k=rng.randint(3, 10))]
        rng.shuffle(acts)
        age, weak = [None] * len(acts), [None] * len(acts)
        age[rng.randrange(5)], weak[0] = rng.choice([40, 55, 65, 75, 90]), rng.random() < 0.4
        times = list(accumulate(rng.randint(1, 40) * 60 for _ in acts))
        made.append({"act": acts, "age": age, "weak": weak, "t": times})
    return made


def wait(case):
    triage, drug = (case["t"][case["act"].index(act)] for act in ("triage", "drug"))
    return drug - triage


@pytest.mark.parametrize(
    ("truth", "reads"),
    [
        (lambda case: max(filter(None, case["age"])) > 70, r"age > 70"),
        (lambda case: case["weak"][0], r"weak"),
        (lambda case: case["act"].count("lab") > 2, r'count\(act == "lab"\) >= 3'),
        (lambda case: wait(case) > 0, r'.*"(triage|drug)".*"(triage|drug)".*'),
        (lambda case: 0 < wait(case) <= 3600, r'.*"triage".* F\[0,(1h|\d+min)\].*"drug".*'),
    ],
)
def test_what_the_default_grammar_can_say(truth, reads, tmp_path):
    train, test = cases(0), cases(1)
    model = mt.GrammarTreeClassifier().fit(mt.SeriesSet(train, time="t"), list(map(truth, train)))
    assert re.fullmatch(reads, root(model)) and "first step" not in str(model)
    mt.save(model, tmp_path / "m.json")
    assert mt.load(tmp_path / "m.json").score(test, list(map(truth, test))) > 0.97


def test_until_cuts_each_series_before_its_outcome_in_training_and_after():
    text = "id,act,y\na,in,1\na,lab,1\na,icu,1\na,out,1\nb,in,0\nb,out,0\nc,icu,1\n"
    X, y = mt.read_series(io.StringIO(text), id="id", target="y", until='act == "icu"')
    assert (X.ids, y, X.row(0)["act"], X.lengths) == (["a", "b"], [1, 0], ["in", "lab"], [2, 2])
    model = mt.GrammarTreeClassifier(grammar=mt.Grammar.parse("t = F(`act` == 'lab')"))
    new = mt.read_series(io.StringIO(text), schema=model.fit(X, y).schema_)[0]
    assert (new.lengths, new.row(2)) == ([2, 2, 1], {"act": [None]})
    assert model.predict_one({"act": ["in", "lab", "icu"]}) == 1
    late_lab = {"act": ["in", "out", "icu", "lab"]}
    assert model.predict_one(late_lab) == 0 == model.predict(mt.SeriesSet([late_lab]))[0]


def test_no_threshold_splits_a_rounding_error_and_no_abs_is_idle():
    series = [{"x": [0, peak, 1]} for peak in (3.666666666667, 3.66666666667, 1, 2, 5, 6, 7, 8)]
    grammar = mt.Grammar.parse("test = F(abs(`x`) > ?)")
    text = str(mt.GrammarTreeClassifier(grammar=grammar).fit(series, list("abaabbbb")))
    assert "3.6666" not in text and "abs" not in text


def test_mislabelled_series_get_no_leaves_of_their_own():
    fits = [planted(120, seed, length=20, flipped=0.07) for seed in range(3)]
    assert [mt.GrammarTreeClassifier().fit(*data).n_leaves_ for data in fits] == [2, 2, 2]
