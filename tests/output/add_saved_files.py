"""Add the files that saved/ lacks for this format: `python -m tests.output.add_saved_files`.

Beside each model go a few cases with its answers. Files that are already there stay as they are.
"""

import json
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import minitrees as mt
from minitrees.io.model_file import VERSION
from tests.output.shipping_models import spikes
from tests.output.test_importing import LIGHTGBM, ROWS


def examples():
    """A name, a model, what it is fitted to, and cases to predict."""
    rng = Random(1)
    colours = ["red", "blue", "grün"]
    rows = [
        {"size": round(rng.uniform(0, 9), 1), "colour": rng.choice(colours), "ripe": at % 3 == 0}
        for at in range(40)
    ]
    keep = [row["size"] > (2 if row["colour"] == "red" else 5) for row in rows]
    labels = ["keep" if flag else "drop" for flag in keep]
    prices = [round(row["size"] + 3 * row["ripe"], 1) for row in rows]
    gappy = [row if at % 9 else {**row, "size": None} for at, row in enumerate(rows)]
    cases = [*rows[:4], {"size": None, "colour": "pink", "ripe": None}]

    stumps = mt.ForestClassifier(n_estimators=2, max_depth=1)
    for name, model in {
        "tree": mt.TreeClassifier(max_depth=2, prune=False, class_weight={"keep": 1.5}),
        "id3": mt.ID3Classifier(max_depth=2),
        "rules": mt.RulesetClassifier(),
        "bag": mt.BaggingClassifier(n_estimators=2, estimator=mt.RulesetClassifier(method="plain")),
        "bag-of-forests": mt.BaggingClassifier(n_estimators=2, estimator=stumps),
        "forest": mt.ForestClassifier(n_estimators=3, max_depth=2, oob_score=True),
        "tree-threshold": mt.TreeClassifier(threshold=0.2, positive="drop"),
        "dealt-forest": mt.ForestClassifier(n_estimators=3),
        "scorecard": mt.ScorecardClassifier(),
    }.items():
        yield name, model, gappy, keep if name == "forest" else labels, cases
    blended = mt.TreeRegressor(regularization=0.5, max_depth=2, prune=False)
    yield "blended", blended, gappy, prices, cases
    yield "regression-forest", mt.ForestRegressor(n_estimators=2, max_depth=2), gappy, prices, cases

    yield "scorecard-numbers", mt.ScorecardRegressor(), gappy, prices, cases
    dated = [{"day": f"2024-{at % 12 + 1:02}-{at // 2 + 1:02}"} for at in range(40)]
    summer = [row["day"][5:7] in ("06", "07", "08") for row in dated]
    yield "dates", mt.TreeClassifier(), mt.Table(dated, dates=["day"]), summer, dated[4:7]

    series, kinds = spikes()
    grammar = mt.Grammar.parse("test = F($numeric > ?) | G($boolean)")
    tree = mt.GrammarTreeClassifier(grammar=grammar, search=mt.MonteCarlo(50, 4))
    yield "series", tree, series, kinds, series[:2]
    yield "series-forest", mt.GrammarForestClassifier(n_estimators=2), series, kinds, series[:2]

    amounts = list(range(len(series)))
    yield "series-numbers", mt.GrammarTreeRegressor(max_leaves=3), series, amounts, series[:2]
    forest = mt.GrammarForestRegressor(n_estimators=2, max_depth=2)
    yield "series-numbers-forest", forest, series, amounts, series[:2]

    yield "series-scorecard", mt.ScorecardClassifier(max_terms=3), series, kinds, series[:2]
    log = {"x": [rng.randrange(9) for _ in range(300)]}
    high = [max(log["x"][max(0, at - 3) : at + 1]) > 7 for at in range(300)]
    stretches = [{"x": [8, 0]}, {"x": [1, 2]}]
    yield "steps", mt.GrammarTreeClassifier(), mt.Steps([log], window=4), high, stretches

    yield "gp", mt.GPClassifier(iterations=20), rows[:8], labels[:8], rows[8:11]
    yield "gp-quick", mt.GPClassifier(quick=True), rows[:8], labels[:8], rows[8:11]
    yield "gp-regression", mt.GPRegressor(), rows[:8], prices[:8], rows[8:11]


def imported(folder):
    """A name, a model that another library fitted, and cases to predict."""
    cases = [dict(zip(ROWS, cells)) for cells in zip(*ROWS.values())]
    for name, objective in ("imported", "binary sigmoid:1"), ("imported-numbers", "regression"):
        (folder / name).write_text(LIGHTGBM.replace("binary sigmoid:1", objective))
        yield name, mt.from_lightgbm(folder / name), cases


def add(name, model, cases):
    file = Path(__file__).with_name("saved") / f"v{VERSION}-{name}.json"
    if not file.exists():
        mt.save(model, file)
        answer = model.predict_proba if hasattr(model, "classes_") else model.predict
        lines = ",\n".join(json.dumps([case, answer([case])[0]]) for case in cases)
        file.with_suffix(".expected").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    for name, model, X, y, cases in examples():
        add(name, model.fit(X, y), cases)
    with TemporaryDirectory() as folder:
        for example in imported(Path(folder)):
            add(*example)
