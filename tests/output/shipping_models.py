"""Awkward fitted models, the cases that probe them, and ways to run what is exported."""

import math
import sqlite3
from functools import cache
from itertools import product
from random import Random

import pytest
from hypothesis import strategies as st

import minitrees as mt
from minitrees.data.columns import Field
from minitrees.data.schema import Schema
from minitrees.tree import links
from minitrees.tree.decision import Decision
from minitrees.tree.ensemble import TreeEnsemble
from minitrees.tree.predicates import MISSING_PASSES_SILENTLY, InSet, Interval
from minitrees.tree.rules import RuleList
from minitrees.tree.target import NodeStats
from minitrees.tree.tree import Tree

HOSTILE = [
    "it's",
    'say "hi"',
    "back\\slash\\",
    "two\nlines",
    "*/ x /*",
    "-- rest",
    "'); DROP TABLE cases; --",
    '"""+str(1/0)+"""',
    "??/",
    "{0} %s",
    "<b>&amp;",
    "\x1b[31m\t.",
    "\u202e日本語 é",
    "is(x->",
    "select",
    "class",
    "int",
    "linux",
    "math",
    "number",
    "case",
    "true",
    "t0",
    "p1",
    "own",
    "a->b",
    "a b",
    "1",
]
NUMBERS = [
    [1, 2, 3, 4, 5, 6],
    [0.3, 0.1 + 0.2, -0.0, 2.45, -7.125, 1 / 3],
    [1.2e308, 1.6e308, -1.7e308, 5e-324, 1e-310, 3e-300, 1e22, 2.0**53, 2.0**53 + 2],
]
LABELS = [["a", "b"], [20, 10, -3], [True, False], ["01", "1", "NULL"], [0.5, 2.0], HOSTILE[:13]]
SINGLE = [
    mt.TreeClassifier(prune=False),
    mt.TreeClassifier(),
    mt.ID3Classifier(),
    mt.RulesetClassifier(min_gain=0),
    mt.RulesetClassifier(method="plain"),
    mt.TreeRegressor(regularization=0, prune=False),
    mt.TreeRegressor(regularization=0.7, prune=False),
    mt.TreeRegressor(regularization=0.5, max_height=1, prune=False),
]
UNPRUNED = [mt.TreeClassifier(prune=False), mt.ID3Classifier(), SINGLE[5]]
ENSEMBLES = [
    mt.ForestClassifier(n_estimators=6),
    mt.ForestClassifier(n_estimators=7, max_depth=2, extreme=True),
    mt.ForestClassifier(n_estimators=1),
    mt.ForestRegressor(n_estimators=3),
    mt.ScorecardClassifier(),
    mt.ScorecardRegressor(),
    mt.BaggingClassifier(n_estimators=4),
    mt.BaggingClassifier(estimator=mt.ID3Classifier(max_depth=2), n_estimators=4),
]


def awkward_model(estimator, seed):
    """The estimator fitted to a small random table, and that table's rows."""
    rng = Random(seed)
    pools = [rng.choice(NUMBERS), [rng.uniform(-9, 9) for _ in range(9)]]
    pools += [rng.sample(HOSTILE, 4), rng.choice([[True, False], [7, 8, 9], [0.5, 1.25, 2.45]])]
    names = rng.sample(HOSTILE, len(pools))
    pools = [[*pool, None] if rng.random() < 0.4 else pool for pool in pools]
    size = rng.choice([1, 12, 30, 30, 60])
    rows = [dict(zip(names, map(rng.choice, pools))) for _ in range(size)]
    regression = type(estimator).__name__.endswith("Regressor")
    targets = [0.1, 0.2, 0.3, 1e9, -1 / 3, 4.0] if regression else rng.choice(LABELS)
    # Partly by the data, so that pruning leaves something.
    by_row = [Random(repr([row[names[0]], row[names[2]]])).choice(targets) for row in rows]
    y = [label if rng.random() < 0.85 else rng.choice(targets) for label in by_row]
    model = mt.clone(estimator, categorical=names[2:])
    if not regression and len(set(y)) > 1 and rng.random() < 0.5:
        model.set_params(positive=rng.choice(y), threshold=rng.choice([0.1, 0.25, 0.5, 0.75]))
    weights = [rng.choice([0.5, 1, 3]) for _ in rows] if rng.random() < 0.3 else None
    return model.fit(rows, y, weights), rows


def large_model(estimator):
    """One tree that is too large for `if` statements, and cases for it."""
    rng = Random(0)
    pools = {
        "x": [*range(40), None],
        "word": [*HOSTILE[:9], None],
        "code": [7, 8, 9],
        "flag": [True, False, None],
    }
    rows = [{name: rng.choice(pool) for name, pool in pools.items()} for _ in range(900)]
    model = mt.clone(estimator, categorical=["word", "code"])
    model.fit(rows, [rng.randrange(4) for _ in rows])
    return model, probes(model, rows, most=3)


def models_with_a_base():
    """Models whose leaves add to a base, with cases and the answers worked out by hand."""
    fields, cases = [Field("x", "numeric")], [{"x": 0}, {"x": 1}]
    (tree,) = threshold_tree([0.5]).ensemble_.members
    yield by_hand(mt.TreeRegressor(), fields, None, [tree], base=[10]), cases, [10, 11]
    yield by_hand(mt.ForestRegressor(), fields, None, [tree] * 2, base=[10]), cases, [5, 6]
    votes = [NodeStats(1, 1.0, shares, 0.0) for shares in [(1.0, 0.0), (0.6, 0.4)]]
    rules = RuleList([(Interval("x", high=0.5),), ()], votes)
    for size in 1, 2:
        options = {"link": links.SOFTMAX, "base": [0, 0.5]}
        model = by_hand(mt.ForestClassifier(), fields, ["a", "b"], [rules] * size, **options)
        yield model, cases, ["a", "b"]


def models_with_each_link():
    """Sums of points, with and without a threshold, and cases that reach every leaf."""
    rng, fields = Random(0), [Field("x", "numeric")]
    cases = [{"x": x} for x in (None, 0.0, 1.0, 2.0, 3.0)]
    kinds = [
        (links.IDENTITY, None, 9, None),
        (links.EXP, None, 9, None),
        (links.EXP, None, 2000, None),
        (links.SOFTMAX, ["a", "b"], 2, 0.2),
        (links.SOFTMAX, ["a", "b", "c"], 2, 0.3),
        (links.SOFTMAX, ["a", "b", "c"], 2000, None),
    ]
    for (link, classes, most, threshold), size in product(kinds, [1, 3]):
        width, trees = len(classes or [None]), []
        for _ in range(size):
            (tree,) = threshold_tree([0.5, 1.5, 2.5]).ensemble_.members
            tree.stats = [NodeStats(1, 1.0, (1 / width,) * width, 0.0) for _ in tree.stats]
            tree.values = [
                tuple(rng.uniform(-most, most) for _ in range(width)) for _ in tree.stats
            ]
            trees.append(tree)
        estimator = mt.ForestClassifier() if classes else mt.ForestRegressor()
        model = by_hand(estimator, fields, classes, trees, link=link, base=[0.3, -1, 0][:width])
        if threshold:
            model._decide_by(Decision(1, threshold))
        yield model, cases


def oddly_spelt(tab="\t"):
    """Models that tell every category apart, and cases whose cells are all text."""
    odd = ["", "NA", " NA", "N/A", "null", "-999", "-999.0", "unknown", "new", None]
    columns = [
        (
            ["Zürich", "Zurich", "Genève", "1000"],
            ["zürich", "ZÜRICH" + tab, "zURICH", "GENÈVE", "1,000"],
        ),
        (["Москва", "İzmir", "ΟΔΟΣ", "Straße"], ["МОСКВА", "москва", "οδος", "STRASSE", "straße"]),
        (["Rent", "rent", "own"], ["RENT", "own ", "Own"]),
        (["NA", "EU", "007", "a\\b"], ["na", " eu" + tab, "7", "7.0", "07", "A\\B"]),
        (["Yes", "No"], ["true", "FALSE", "yes", "1"]),
        ([True, False], ["TRUE", "false", "1", "0", " true "]),
    ]
    for known, spelt in columns:
        labels = list(range(len(known) + 1)) * 3 + [0]
        model = mt.ID3Classifier().fit({"x": [*known, None] * 3 + known[:1]}, labels)
        yield with_missing(model), [{"x": cell} for cell in [*map(str, known), *spelt, *odd]]
    model = mt.TreeClassifier(prune=False).fit({"x": [-5, 9, 100, None] * 3}, list("abcd") * 3)
    numbers = ["-5", " 9", "1e2", "100.0", "+7", ".5", "", "-999", "-999.0", "unknown", None]
    numbers += ["NA", "N/A", "-", "—", "\\N"]
    yield with_missing(model), [{"x": cell} for cell in numbers]


def with_missing(model):
    """The model as if its file had been read with `--missing -999,unknown`."""
    model.schema_ = model.ensemble_.schema = model.schema_._replace(missing=("-999", "unknown"))
    return model


def _nearly(value):
    return pytest.approx(value, rel=1e-14, abs=1e-300) if isinstance(value, float) else value


def assert_same_answers(model, cases, answers):
    """Each answer is a prediction and any probabilities. Only `exp` may differ, in its last bit."""
    expected = [[prediction] for prediction in model.predict(cases)]
    if hasattr(model, "classes_"):
        expected = [[*label, *row] for label, row in zip(expected, model.predict_proba(cases))]
    ensemble = model.ensemble_
    if ensemble.link in (links.EXP, links.SOFTMAX) or len(ensemble.members) > 900:
        expected = [list(map(_nearly, row)) for row in expected]
    wrong = [both for both in zip(cases, map(list, answers), expected) if both[1] != both[2]]
    assert len(answers) == len(cases) and not wrong, wrong[:3]


def awkward_models(estimators=(*SINGLE, *ENSEMBLES)):
    return st.builds(awkward_model, st.sampled_from(estimators), st.integers(0, 10**6))


def predicates(model):
    members = model.ensemble_.members
    return list(dict.fromkeys(p for m in members for end in m.leaves for p in m.path(end)))


def telling_values(model, field):
    """On, just below and just above each threshold, or every category and a new one; and None."""
    if field.kind == "numeric":
        tests = [p for p in predicates(model) if p.feature == field.name]
        ends = sorted({end for p in tests for end in (p.low, p.high) if math.isfinite(end)})
        near = [math.nextafter(end, to) for end in ends for to in (-math.inf, end, math.inf)]
        return [*filter(math.isfinite, near), 0.0, None]
    if field.kind == "boolean" or field.ignored:
        return [*field.categories, None]
    return [*field.categories, "unseen" if isinstance(field.categories[0], str) else 99, None]


def probes(model, rows, most=40):
    """Each telling value of each feature, put into several of the rows."""
    rng = Random(0)
    cases = list(rows)
    for field in model.schema_.fields:
        for value in telling_values(model, field):
            cases += [{**row, field.name: value} for row in rng.sample(rows, min(len(rows), most))]
    return cases


def respelt(cases, seed):
    """The cases with their texts in other letter cases, with spaces, or missing."""
    rng = Random(seed)
    ways = [str.upper, str.swapcase, str.title, " {}  ".format, lambda _: "N/A", str]
    return [
        {name: rng.choice(ways)(cell) if isinstance(cell, str) else cell for name, cell in row}
        for row in map(dict.items, cases)
    ]


def run_python(source, cases):
    module = {}
    exec(compile(source, "exported.py", "exec"), module)
    return [module["predict"](case) for case in cases]


def python_answers(model, cases):
    module = {}
    exec(compile(mt.export(model), "exported.py", "exec"), module)
    proba = module.get("predict_proba", lambda case: [])
    return [[module["predict"](case), *proba(case)] for case in cases]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def run_sql(expression, model, cases):
    return [answer for (answer,) in sql_answers(expression, model, cases)]


def sql_answers(sql, model, cases):
    names = [field.name for field in model.schema_.fields]
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE cases ({', '.join(map(quoted, names))})")
    insert = f"INSERT INTO cases VALUES ({', '.join('?' * len(names))})"
    database.executemany(insert, [[case[name] for name in names] for case in cases])
    # Inside a subquery, as it may well be used, which leaves the parser less room.
    answers = database.execute(f"SELECT * FROM (SELECT {sql} FROM cases)").fetchall()
    database.close()
    return answers


def by_hand(estimator, fields, classes, members, **options):
    model = mt.clone(estimator)
    model._adopt(Schema(tuple(fields)), classes)
    model.ensemble_ = TreeEnsemble(model.schema_, classes, members, **options)
    return model


def threshold_tree(thresholds, split=lambda low, high: low):
    """A regression tree on x whose prediction is the number of thresholds below x."""
    tree, stack = Tree(), [(-1, None, 0, len(thresholds))]
    while stack:
        parent, predicate, low, high = stack.pop()
        node = tree.add(parent, predicate, NodeStats(high - low + 1, 1.0, (float(low),), 0.0))
        if low < high:
            at = split(low, high)
            above = Interval("x", low=thresholds[at], missing=MISSING_PASSES_SILENTLY)
            stack += [
                (node, above, at + 1, high),
                (node, Interval("x", high=thresholds[at]), low, at),
            ]
    return by_hand(mt.TreeRegressor(), [Field("x", "numeric")], None, [tree])


N_EXTREME = 8


@cache
def extreme_models():
    return list(_extreme_models())


def _extreme_models():
    """Shapes that parsers and compilers refuse if they are written naively, with their cases."""
    rng = Random(0)
    steps = [at + 0.5 for at in range(8191)]
    cases = [{"x": x} for x in (None, *range(30), *range(30, 8192, 97))]
    yield "25 levels", threshold_tree(steps[:25]), cases
    yield "1,500 levels", threshold_tree(steps[:1500]), cases
    yield (
        "1,500 levels, leaning left",
        threshold_tree(steps[:1500], lambda _, high: high - 1),
        cases,
    )
    yield "balanced", threshold_tree(steps, lambda low, high: (low + high) // 2), cases
    any_size = {rng.uniform(-9, 9) * 10.0 ** rng.randint(-323, 307) for _ in range(300)}
    short = {round(rng.uniform(0, 99), rng.randint(1, 15)) for _ in range(700)}
    short |= {0.002877, 0.011227}  # SQLite 3.40 reads these one float off
    model = threshold_tree(sorted(any_size | short), lambda low, high: (low + high) // 2)
    yield "any threshold", model, probes(model, [{"x": 0.0}])
    kinds = tuple(f"kind {at}" for at in range(2500))
    rows = [{"kind": kind} for kind in kinds for _ in range(4)]
    model = mt.ID3Classifier(categorical=True).fit(rows, [at // 4 % 3 for at in range(len(rows))])
    yield "2,500 branches", model, [*rows[::101], {"kind": "new"}, {"kind": None}]
    yes, no = NodeStats(1, 1.0, (0.0, 1.0), 0.0), NodeStats(1, 1.0, (1.0, 0.0), 0.0)
    premises = tuple(InSet("kind", (kind,), True, known=kinds) for kind in kinds[:1200])
    rules = RuleList([premises, ()], [yes, no])
    model = by_hand(mt.RulesetClassifier(), [Field("kind", "categorical", kinds)], [0, 1], [rules])
    yield "1,200 premises", model, [*rows[::1001], {"kind": None}]
    stumps = [threshold_tree([step]).ensemble_.members[0] for step in steps[:2000]]
    yield "2,000 trees", by_hand(mt.ForestRegressor(), [Field("x", "numeric")], None, stumps), cases


def formula_model(formula, series):
    """A model that predicts whether the formula holds."""
    from minitrees.temporal.predicate import FormulaTest

    tree = Tree()
    tree.add(-1, None, NodeStats(2, 2.0, (0.5, 0.5), 0.5))
    tree.add(0, FormulaTest(formula), NodeStats(1, 1.0, (0.0, 1.0), 0.0))
    tree.add(0, FormulaTest(formula.negated()), NodeStats(1, 1.0, (1.0, 0.0), 0.0))
    model = mt.GrammarTreeClassifier()
    model._adopt(mt.SeriesSet(series).schema, [False, True])
    model.ensemble_ = TreeEnsemble(model.schema_, [False, True], [tree])
    return model


def spikes(count=12):
    """Series that are "spiky" or "calm", with a channel of each type."""
    rng = Random(0)
    series = [
        {
            "speed (km/h)": [rng.random() + 5 * (at % 2 and step == at) for step in range(12)],
            "door": [rng.random() < 0.5 for _ in range(12)],
            "mode": rng.choices(["idle", "it's on"], k=12),
        }
        for at in range(count)
    ]
    return series, ["spiky" if at % 2 else "calm" for at in range(count)]
