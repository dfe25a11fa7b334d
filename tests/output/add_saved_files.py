"""Add the files that saved/ lacks for this format: `python -m tests.output.add_saved_files`.

Beside each model go a few cases with its answers. Files that are already there stay as they are.
"""

import json
from pathlib import Path
from random import Random

import minitrees as mt
from minitrees.io.model_file import VERSION
from tests.output.shipping_models import spikes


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
    }.items():
        yield name, model, gappy, keep if name == "forest" else labels, cases
    blended = mt.TreeRegressor(regularization=0.5, max_depth=2, prune=False)
    yield "blended", blended, gappy, prices, cases
    yield "regression-forest", mt.ForestRegressor(n_estimators=2, max_depth=2), gappy, prices, cases

    series, kinds = spikes()
    grammar = mt.Grammar.parse("test = F($numeric > ?) | G($boolean)")
    tree = mt.GrammarTreeClassifier(grammar=grammar, search=mt.MonteCarlo(50, 4))
    yield "series", tree, series, kinds, series[:2]
    yield "series-forest", mt.GrammarForestClassifier(n_estimators=2), series, kinds, series[:2]

    amounts = list(range(len(series)))
    yield "series-numbers", mt.GrammarTreeRegressor(max_leaves=3), series, amounts, series[:2]
    forest = mt.GrammarForestRegressor(n_estimators=2, max_depth=2)
    yield "series-numbers-forest", forest, series, amounts, series[:2]

    yield "gp", mt.GPClassifier(iterations=20), rows[:8], labels[:8], rows[8:11]
    yield "gp-quick", mt.GPClassifier(quick=True), rows[:8], labels[:8], rows[8:11]
    yield "gp-regression", mt.GPRegressor(), rows[:8], prices[:8], rows[8:11]


if __name__ == "__main__":
    for name, model, X, y, cases in examples():
        file = Path(__file__).with_name("saved") / f"v{VERSION}-{name}.json"
        if not file.exists():
            mt.save(model.fit(X, y), file)
            answers = (model.predict_proba if hasattr(model, "classes_") else model.predict)(cases)
            lines = ",\n".join(json.dumps(pair) for pair in zip(cases, answers))
            file.with_suffix(".expected").write_text(f"[\n{lines}\n]\n")
