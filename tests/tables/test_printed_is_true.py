"""A reader who has only the printed text gets `predict`'s answer on every training row."""

import math
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minitrees as mt


def passes(text, row):
    """Read one printed test. A missing value fails unless the text says otherwise."""
    text = text.strip("()")
    name = re.search(r"c\d", text).group()
    cell = row[name]
    if cell is None or text.endswith(("is missing", "is not missing")):
        return (cell is None) == text.endswith(("or missing", "is missing"))
    before, after = text.removesuffix(" or missing").split(name)
    if isinstance(cell, str):
        return (cell in re.findall("[A-Z]", after)) != after.startswith((" !=", " not in"))
    sign, limit = after.split()
    low = float(before.split()[0]) if before else -math.inf
    return cell > float(limit) if sign == ">" else low < cell <= float(limit)


def follow_rules(text, row):
    for tests, label in re.findall(r"\d\. (?:if (.*) then|otherwise) (\w+)", text):
        if not tests or all(passes(test, row) for test in tests.split(" and ")):
            return label
    return None


def follow_tree(text, row):
    depth_reached = 0
    for indent, test, label in re.findall(r"(?m)^(.*?)\[\d+\] (.*?)(?: => (\w+))?  \(", text):
        if len(indent) == 4 * depth_reached and (test == "all" or passes(test, row)):
            if label:
                return label
            depth_reached += 1
    return None


def table_with_gaps(seed):
    rng = random.Random(seed)
    rows, labels = [], []
    for _ in range(rng.randrange(20, 120)):
        a, b, kind = rng.randrange(10), rng.randrange(10), rng.choice("ABCD")
        labels.append("yes" if (a > 4) + (b > 3) + (kind < "C") + rng.random() > 2.3 else "no")
        # Gaps that depend on another column leave some nodes with none.
        gaps = b < 3 and rng.random() < 0.5, a > 6 and rng.random() < 0.5, rng.random() < 0.05
        rows.append({f"c{i}": None if gaps[i] else cell for i, cell in enumerate([a, b, kind])})
    return rows, labels


@pytest.mark.parametrize(
    "model",
    [
        mt.RulesetClassifier(),
        mt.RulesetClassifier(method="plain"),
        mt.RulesetClassifier(threshold=0.1, class_weight="balanced"),
        mt.TreeClassifier(),
        mt.TreeClassifier(prune=False, extreme=True),
        mt.ID3Classifier(),
        mt.ForestClassifier(n_estimators=1),
    ],
    ids=repr,
)
@settings(max_examples=25)
@given(seed=st.integers(0, 10**6))
def test_following_the_text_gives_the_prediction(model, seed):
    rows, labels = table_with_gaps(seed)
    predicted = model.fit(rows, labels).predict(rows)
    text, rules = str(model), str(model.rules())
    assert [follow_rules(rules, row) for row in rows] == predicted
    if "[1] all" in text:
        assert [follow_tree(text, row) for row in rows] == predicted


def test_a_column_without_gaps_is_printed_without_them():
    assert "missing" not in str(mt.RulesetClassifier().fit(*mt.load_dataset("iris")))
