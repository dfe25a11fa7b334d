"""Show that a change to the code changed no result.

    python3 scripts/pin_answers.py record FOLDER --package OTHER_CHECKOUT
    python3 scripts/pin_answers.py check FOLDER [NAME ...]

`record` fits every kind of model with fixed seeds, and keeps its file, printout, predictions,
probabilities, explanations, pictures and exports. `check` does the same with this checkout, opens
the recorded files too, and lists what differs. A NAME picks the jobs whose names contain it.
Only public names are used, so any two versions can be compared.
"""

import argparse
import difflib
import importlib
import json
import math
import sys
from pathlib import Path
from random import Random


def mixed_table(rows=600):
    """Numbers and categories, both with missing values, and three targets."""
    rng = Random(0)
    X = {
        "age": [None if rng.random() < 0.1 else rng.randrange(18, 80) for _ in range(rows)],
        "income": [round(rng.lognormvariate(3, 1), 3) for _ in range(rows)],
        "colour": [rng.choice(["red", "blue", "green", None]) for _ in range(rows)],
        "town": [rng.choice("ABCDEFGHIJ") for _ in range(rows)],
        "member": [rng.random() < 0.3 for _ in range(rows)],
    }
    amount = [
        (age or 30) / 20 + math.log(income) + (colour == "red") + (town < "D") + rng.gauss(0, 0.6)
        for age, income, colour, town, _ in zip(*X.values())
    ]
    two = ["yes" if value > 6.5 else "no" for value in amount]
    three = ["low" if value < 5 else "mid" if value < 6.5 else "high" for value in amount]
    return X, two, three, amount, [rng.choice([0.5, 1, 3]) for _ in range(rows)]


def jobs(mt):
    """Each job's name, model, data, target and weights."""
    X, two, three, amount, weights = mixed_table()
    X = mt.Table(X)
    tables = {
        "two": (X, two, None),
        "three": (X, three, None),
        "two-weighted": (X, two, weights),
        "three-weighted": (X, three, weights),
        "cancer": (*mt.load_dataset("breast_cancer"), None),
    }
    classifiers = {
        "tree": mt.TreeClassifier(),
        "tree-full": mt.TreeClassifier(prune=False),
        "tree-entropy": mt.TreeClassifier(criterion="entropy", min_samples_leaf=3),
        "tree-ratio": mt.TreeClassifier(criterion="gain_ratio", ccp_alpha=0.01),
        "tree-binned": mt.TreeClassifier(max_bins=16, class_weight="balanced"),
        "id3": mt.ID3Classifier(),
        "id3-ratio": mt.ID3Classifier(criterion="gain_ratio", default="other", prune=True),
        "rules": mt.RulesetClassifier(),
        "rules-plain": mt.RulesetClassifier(method="plain"),
        "bag": mt.BaggingClassifier(n_estimators=3, oob_score=True),
        "bag-trees": mt.BaggingClassifier(estimator=mt.TreeClassifier(), n_estimators=3),
        "bag-forests": mt.BaggingClassifier(
            estimator=mt.ForestClassifier(n_estimators=2), n_estimators=2
        ),
        "forest": mt.ForestClassifier(n_estimators=4, oob_score=True),
        "forest-extreme": mt.ForestClassifier(n_estimators=3, extreme=True, penalty=0.2),
    }
    for kind, model in classifiers.items():
        for name, data in tables.items():
            yield f"{kind}.{name}", model, *data
    regressors = {
        "regressor": mt.TreeRegressor(),
        "regressor-smoothed": mt.TreeRegressor(regularization="auto"),
        "regressor-binned": mt.TreeRegressor(max_bins=16, max_depth=6, prune=False),
        "regressor-forest": mt.ForestRegressor(n_estimators=4, oob_score=True),
    }
    for kind, model in regressors.items():
        yield f"{kind}.plain", model, X, amount, None
        yield f"{kind}.weighted", model, X, amount, weights
    series, labels = mt.load_dataset("basicmotions")
    small = mt.GrammarTreeClassifier(n_candidates=300)
    for kind, model in {
        "tree": mt.GrammarTreeClassifier(),
        "classic": mt.GrammarTreeClassifier(grammar="classic", search=mt.MonteCarlo(300)),
        "forest": mt.GrammarForestClassifier(n_estimators=5, n_candidates=300),
        "rules": mt.RulesetClassifier(estimator=small),
        "bag": mt.BaggingClassifier(estimator=small, n_estimators=2),
    }.items():
        yield f"series-{kind}", model, series, labels, None
    few = X.take(range(40))
    few = mt.Table({name: [few.row(i)[name] for i in range(40)] for name in ("income", "member")})
    yield "gp-sampled", mt.GPClassifier(), few, two[:40], None
    yield "gp-regressor", mt.GPRegressor(), few, amount[:40], None


def answers(mt, model, X):
    found = {"printed": str(model), "predictions": model.predict(X)}
    found["importances"] = list(model.importances().values())
    found["explanations"] = "\n".join(str(model.explain(X.row(case))) for case in (0, 7, 21))
    found["one by one"] = [model.predict_one(X.row(case)) for case in range(20)]
    if hasattr(model, "predict_proba"):
        found["probabilities"] = model.predict_proba(X)
    outputs = {f"{f} picture": (mt.draw, None, f) for f in ("rules", "dot", "mermaid", "svg")}
    outputs |= {f"{language} export": (mt.export, language) for language in ("python", "sql", "c")}
    for name, (write, *arguments) in outputs.items():
        try:
            found[name] = write(model, *arguments)
        except mt.MinitreesError:
            found[name] = "refused"
    if (source := found["python export"]) != "refused":
        module = {}
        exec(source, module)
        found["exported answers"] = [module["predict"](X.row(case)) for case in range(40)]
    return found


def same(old, new):
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(same, old, new))
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=1e-12, abs_tol=1e-12)
    return old == new


def differences(name, old, new, ignored):
    for part in sorted(old.keys() | new.keys()):
        if not any(word in part for word in ignored) and not same(old.get(part), new.get(part)):
            lines = (str(side.get(part)).replace("], ", "]\n").splitlines() for side in (old, new))
            diff = list(difflib.unified_diff(*lines, lineterm="", n=0))[2:7]
            yield "\n    ".join([f"{name}: {part}", *(line[:150] for line in diff)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "check"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--package", default=str(Path(__file__).resolve().parent.parent))
    parser.add_argument("--ignore", action="append", default=[], help="parts such as 'picture'")
    parser.add_argument("--files-only", action="store_true", help="open the files, and fit nothing")
    options = parser.parse_args()
    sys.path.insert(0, options.package)
    mt = importlib.import_module("minitrees")
    options.folder.mkdir(exist_ok=True)
    faults = done = 0
    for name, model, X, y, weights in jobs(mt):
        if not any(part in name for part in options.names):
            continue
        done += 1
        file, record = options.folder / f"{name}.json", options.folder / f"{name}.answers"
        if options.action == "record":
            mt.save(model.fit(X, y, weights), file)
            record.write_text(json.dumps(answers(mt, model, X)), "utf-8")
            continue
        old, models = json.loads(record.read_text("utf-8")), {"opened": mt.load(file)}
        if not options.files_only:
            models["fitted"] = model.fit(X, y, weights)
        for how, each in models.items():
            for fault in differences(f"{name}, {how}", old, answers(mt, each, X), options.ignore):
                faults += 1
                print(fault)
    print(f"{done} jobs, {faults} differences")
    return int(faults > 0 or not done)


if __name__ == "__main__":
    sys.exit(main())
