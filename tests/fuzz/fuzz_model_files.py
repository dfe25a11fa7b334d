"""Fuzz the model-file reader: `python tests/fuzz/fuzz_model_files.py -max_total_time=60`.

This needs atheris. test_fuzz_model_files.py runs the same check on inputs from Hypothesis.
"""

import ast
import copy
import json
import re
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

ROOT = Path(__file__).parents[2]
FILES = sorted((ROOT / "tests/output/saved").glob("*.json"))
STATES = [json.loads(file.read_text("utf-8")) for file in FILES]
CASES = [json.loads(file.with_suffix(".expected").read_text("utf-8"))[0][0] for file in FILES]

INTRUDER = "'\"*/\n);intruder(#\\"
VALUES = [None, True, False, 0, 1, 2, 3, -1, 0.5, -0.0, 5e-324, 1e100, 1e308, "1e999", 10**400]
VALUES += ["", "mean", "confidence", "pass", "size", "red", "door", "true", "not door", INTRUDER]
VALUES += [[], {}, [0], [[]], [0.5, 0.5], {"tuple": [[]]}, {"set": [[]]}, {"object": {}}]
VALUES += ["TreeRegressor", "ID3Classifier", "BaggingClassifier", "GrammarTreeClassifier"]
LITERALS = {"sql": r"""'[^']*'|"[^"]*"|/\*.*?\*/""", "c": r'"(?:[^"\\\n]|\\.)*"|/\*.*?\*/'}
ACTIONS = ["replace", "replace", "replace", "delete", "repeat", "borrow", "rename"]


def places(value):
    """Every (container, key) inside a JSON value."""
    if isinstance(value, (dict, list)):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def edited(number, edits):
    """One of the saved files after these edits, each of which is three whole numbers."""
    state = copy.deepcopy(STATES[number])
    for where, action, choice in edits:
        spots = list(places(state))
        container, key = spots[where % len(spots)]
        action = ACTIONS[action % len(ACTIONS)]
        if action == "delete":
            del container[key]
        elif action == "repeat" and isinstance(container, list):
            container.insert(key, copy.deepcopy(container[key]))
        elif action == "borrow":
            lender, lent = spots[choice % len(spots)]
            container[key] = copy.deepcopy(lender[lent])
        elif action == "rename" and isinstance(container[key], str):  # everywhere, so it may load
            text = json.dumps(state).replace(f" {json.dumps(container[key])}", " \0")
            state = json.loads(text.replace("\0", json.dumps(INTRUDER + str(choice))))
        else:
            container[key] = copy.deepcopy(VALUES[choice % len(VALUES)])
    return json.dumps(state).replace('"1e999"', "1e999").encode()


def check(content, case, folder):
    """Only our own errors may come out, and nothing in a file may become code."""
    import minitrees as mt

    path = Path(folder, "model.json")
    path.write_bytes(content)
    try:
        model = mt.load(path)
    except mt.MinitreesError:
        return
    known = {f.name: f.categories[0] if f.categories else 1.0 for f in model.schema_.fields}
    known = {name: [cell] * 3 if model.schema_.series else cell for name, cell in known.items()}
    uses = [repr, str, mt.draw, lambda model: mt.draw(model, format="svg")]
    for row in case, known:
        uses += [
            lambda model, row=row: model.predict([row]),
            lambda model, row=row: model.predict_one(row),
            lambda model, row=row: str(model.explain(row)),
        ]
    uses += [partial(check_quoting, language=language) for language in LITERALS]
    uses += [lambda model: model.feature_importances_, check_python]
    for use in uses:
        with suppress(mt.MinitreesError):
            use(model)


def check_quoting(model, language):
    import minitrees as mt

    assert "intruder(" not in re.sub(LITERALS[language], "", mt.export(model, language))


def check_python(model):
    import minitrees as mt

    nodes = ast.walk(ast.parse(mt.export(model, "python")))
    assert not any(
        isinstance(n, ast.Call) and getattr(n.func, "id", "") == "intruder" for n in nodes
    )


def main():
    import atheris

    sys.path.insert(0, str(ROOT))
    with atheris.instrument_imports(include=["minitrees"]):
        import minitrees.exports
        import minitrees.io.model_file  # noqa: F401

    def one_input(data):
        number = sum(data[:1]) % len(FILES)
        if data[1:2] != b"{":  # not a file, but edits that keep the JSON well formed
            words = [int.from_bytes(data[at : at + 2], "big") for at in range(1, len(data[:25]), 2)]
            data = b"?" + edited(number, zip(words[::3], words[1::3], words[2::3]))
        check(data[1:], CASES[number], scratch)

    with tempfile.TemporaryDirectory() as corpus, tempfile.TemporaryDirectory() as scratch:
        for number, file in enumerate(FILES):
            Path(corpus, file.name).write_bytes(bytes([number]) + file.read_bytes())
            Path(corpus, file.stem).write_bytes(bytes([number, 0, 50, 0, 0, 0, 0]))
        atheris.Setup([*sys.argv, corpus], one_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
