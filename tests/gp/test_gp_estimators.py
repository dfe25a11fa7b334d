"""GPClassifier and GPRegressor, as their users meet them."""

import copy
import json
import math
import pickle
import random
from xml.etree import ElementTree

import pytest
from pytest import approx

import minitrees as mt
from minitrees.gp import estimators, large, posterior
from minitrees.render.gp_pictures import draws_svg, fit_svg, traces_svg

NAME = 'size <b>&"\x1b'


def table(size, seed=0):
    rng = random.Random(seed)
    return [
        {NAME: rng.uniform(0, 3), "noise": rng.random(), "colour": rng.choice("rgb"), "same": 7}
        for _ in range(size)
    ]


def labels(X):
    return [[20, 10, "<c>"][int(row[NAME])] for row in X]


def values(X, seed=0):
    rng = random.Random(seed)
    return [math.sin(2 * r[NAME]) + (r["colour"] == "g") + rng.gauss(0, 0.1) for r in X]


X, NEW = table(30), table(60, seed=1)


def pretend_it_is_large(patch, tuned, rank):
    patch.setattr(estimators, "_SAMPLING_SECONDS", 0)
    patch.setattr(estimators, "_QUICK_SECONDS", 0)
    patch.setattr(large, "_FEWEST_TUNED", tuned)
    patch.setattr(large, "_RANKS", [rank])


@pytest.fixture(
    scope="module", params=["sampled", "quick", "regressor", "low rank", "low-rank regressor"]
)
def model(request):
    if "low" in request.param:
        many, numbers = table(90), "regressor" in request.param
        with pytest.MonkeyPatch.context() as patch:
            pretend_it_is_large(patch, tuned=30, rank=25)
            kind = mt.GPRegressor if numbers else mt.GPClassifier
            return kind().fit(many, values(many) if numbers else labels(many))
    if request.param == "regressor":
        return mt.GPRegressor().fit(X, values(X))
    return mt.GPClassifier(quick=request.param == "quick", iterations=60).fit(X, labels(X))


def truth(model):
    return labels(NEW) if hasattr(model, "classes_") else values(NEW, 1)


def answers(model, cases=NEW):
    classifies = hasattr(model, "classes_")
    return model.predict_proba(cases) if classifies else model.predict_interval(cases)


def test_it_learns_and_knows_what_matters(model):
    assert model.score(NEW, truth(model)) > 0.85
    relevances = model.importances()
    assert max(relevances, key=relevances.get) == NAME
    assert relevances[NAME] > 3 * relevances["noise"] > relevances["same"] == 0
    assert sum(model.feature_importances_) == approx(1)
    assert "\x1b" not in str(model)


def test_rows_do_not_affect_each_other(model):
    assert answers(model, NEW * 4)[-3:] == answers(model, NEW[-3:])
    assert model.predict(NEW * 4)[-1] == model.predict_one(NEW[-1])


def test_predicting_again_factorises_nothing(model, monkeypatch):
    before = answers(model)
    monkeypatch.setattr(posterior, "Cholesky", None)
    assert answers(model) == before


def test_copies_are_the_same_model(model, tmp_path):
    mt.save(model, tmp_path / "gp.json")
    for twin in (
        mt.load(tmp_path / "gp.json"),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ):
        assert (answers(twin), str(twin)) == (answers(model), str(model))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["kernel"], "cubic"),
        (["inputs", 0, "column"], 9),
        (["inputs", 0, "spread"], -1),
        (["inputs", 2, "codes"], [0, 1, 3]),
        (["points", 0], [1.0]),
        (["posteriors"], []),
        (["posteriors", 0, "draws"], []),
        (["posteriors", 0, "draws", 0, "theta", 0], 1000),
        (["posteriors", 0, "draws", 0, "noise"], -1),
        (["posteriors", 0, "draws", 0, "targets", 0], [1.0]),
        (["posteriors", 0, "draws", 0, "targets", 0, 0], "1"),
    ],
)
def test_a_damaged_file_is_refused(model, path, value, tmp_path):
    mt.save(model, tmp_path / "gp.json")
    saved = json.loads((tmp_path / "gp.json").read_text())
    part = saved["learned"]
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    (tmp_path / "gp.json").write_text(json.dumps(saved))
    with pytest.raises(mt.MinitreesError, match="damaged|must be one of"):
        mt.load(tmp_path / "gp.json")


def test_gaps_and_unseen_categories_pass(model):
    usual = {**X[0], NAME: model.inputs_[0].scale.centre}
    assert answers(model, [{**X[0], NAME: None}]) == answers(model, [usual])
    assert answers(model, [{**X[0], "colour": None}]) == answers(model, [{**X[0], "colour": "?!"}])
    odd = [{**X[0], "colour": "pink"}, {**X[0], NAME: 1e308}]
    assert all(math.isfinite(number) for answer in answers(model, odd) for number in answer)


def test_a_gap_can_be_what_matters(tmp_path):
    rows = [[None if i % 3 == 0 else i % 7] for i in range(30)]
    mt.save(mt.GPRegressor().fit(rows, [9 * (x is None) for (x,) in rows]), tmp_path / "gp.json")
    model = mt.load(tmp_path / "gp.json")
    assert model.predict([[None], [3]]) == approx([9, 0], abs=0.3)
    assert "Relevance" in mt.draw(model, format="svg")


def test_too_many_rows_are_refused_with_a_way_on(model):
    with pytest.raises(mt.MinitreesError, match=r"about \d+ (hours|days).*max_rows=6000"):
        mt.clone(model, max_rows=5999).fit(NEW * 100, truth(model) * 100)
    with pytest.raises(mt.MinitreesError, match="60,000 rows are more than the 50,000"):
        mt.clone(model).fit(NEW, truth(model), sample_weight=[1000] * 60)


def test_the_printed_model_says_how_it_was_fitted(model):
    text = str(model)
    assert ("MALA moved the latent values, and Metropolis" in text) == bool(model.diagnostics_)
    large = len(model.points_) == 90
    assert ("Tuned on 30 rows, then conditioned on all 90 at rank 25." in text) == large


def test_explicit_settings_overrule_the_size(monkeypatch):
    pretend_it_is_large(monkeypatch, tuned=10, rank=5)
    y = [label == 10 for label in labels(X)]
    assert mt.GPClassifier(iterations=20).fit(X, y).diagnostics_ is None
    for settings in {"quick": False}, {"max_rows": 30}:
        assert mt.GPClassifier(iterations=20, **settings).fit(X, y).diagnostics_
    assert "Exact" in str(mt.GPRegressor(max_rows=30).fit(X, values(X)))
    with pytest.raises(mt.MinitreesError, match="max_rows=600"):
        mt.GPClassifier(quick=False).fit(X * 20, y * 20)


@pytest.mark.parametrize("numbers", [False, True])
@pytest.mark.parametrize("exactly", [False, True])
def test_all_rows_in_the_basis_give_the_exact_posterior(numbers, exactly, monkeypatch):
    pretend_it_is_large(monkeypatch, tuned=20, rank=30)
    if exactly:
        monkeypatch.setattr(large, "estimated_seconds", lambda n, _, work: work - 50)
    y = values(X) if numbers else [label == 10 for label in labels(X)]
    model = (mt.GPRegressor() if numbers else mt.GPClassifier()).fit(X, y)
    assert ("all 30 exactly" if exactly else "all 30 at rank 30") in str(model)
    (ours,) = model.posteriors_
    _, kernel, _, likelihood = ours.draws[0].process
    kernel.priors = dict.fromkeys(kernel.priors, mt.gp.Fixed())
    y = model.target_scale_.standardise(y) if numbers else y
    full = mt.gp.GP(model.points_, y, kernel, likelihood)
    exact = full.condition() if numbers else full.optimize()
    new = [[0.7 * x for x in point] for point in model.points_]
    for found, expected in zip(ours.predict_y(new), exact.predict_y(new)):
        assert found == approx(expected, abs=1e-4 if numbers else 0.02)


def test_a_rare_class_is_among_the_rows_that_tune():
    y = [float(row < 5) for row in range(500)]
    order = large._balanced(y, random.Random(0))
    assert sorted(order) == list(range(500)) and sum(y[row] for row in order[:10]) == 5


def test_intervals_cover_on_fifteen_rows_of_five_features():
    rng, covered = random.Random(0), []
    for _ in range(30):
        rows = [[rng.gauss(0, 1) for _ in range(5)] for _ in range(55)]
        y = [math.sin(2 * row[0]) + row[1] / 2 + rng.gauss(0, 0.5) for row in rows]
        intervals = mt.GPRegressor().fit(rows[:15], y[:15]).predict_interval(rows[15:])
        covered += [low < value < high for (low, high), value in zip(intervals, y[15:])]
    assert 0.92 < sum(covered) / len(covered) < 0.99


def test_explanations_are_less_sure_far_from_the_data(model):
    near, far = (model.explain({**X[0], NAME: size}) for size in (1.5, 500))
    assert near.prediction == model.predict_one({**X[0], NAME: 1.5})
    assert "95% interval" in str(near)
    if hasattr(model, "classes_"):
        (low, high), (far_low, far_high) = near.intervals[10], far.intervals[10]
        assert low <= near.probability == near.probabilities[10] <= high
        assert sum(near.probabilities.values()) == approx(1)
    else:
        (low, high), (far_low, far_high) = near.interval, far.interval
        assert low < near.mean_interval[0] < near.prediction < near.mean_interval[1] < high
    assert far_high - far_low > high - low


def test_pictures_keep_names_as_text(model):
    words = list(ElementTree.fromstring(mt.draw(model, format="svg")).itertext())
    assert 'size <b>&"\\x1b' in words
    assert any("Traces" in word for word in words) == bool(model.diagnostics_)
    if model.diagnostics_:
        assert traces_svg(model.diagnostics_).count("<path") == 9 * 2


def test_pictures_of_the_parts():
    assert draws_svg([[0.1, 0.9, 0.4]] * 5, [0, 1, 0]).count("<path") == 5
    picture = fit_svg([0, 1], [1, 2], [(0, 2), (1, 3)], data=[(0.5, 1)])
    assert [picture.count(f"<{shape}") for shape in ("polygon", "path", "circle")] == [1, 1, 1]


def test_intervals_cover_what_they_promise():
    train, test = table(70), table(500, 2)
    model = mt.GPRegressor().fit(train, values(train))
    for level in 0.5, 0.95:
        pairs = zip(model.predict_interval(test, level), values(test, 2))
        assert sum(low < y < high for (low, high), y in pairs) / 500 == approx(level, abs=0.1)


def test_a_quick_wiggle_is_not_taken_for_noise():
    xs = [[i / 60] for i in range(60)]
    model = mt.GPRegressor().fit(xs, [math.sin(40 * x) for (x,) in xs])
    assert model.predict_one([0.505]) == approx(math.sin(40 * 0.505), abs=0.02)


@pytest.mark.parametrize(("shift", "unit"), [(1e9, 1), (0, 1e-200), (0, 1e307)])
def test_units_do_not_matter(shift, unit):
    xs, y = [0, 1, 2, 4, 5, 7], [1, 3, 4, 4, 2, 0]
    plain = mt.GPRegressor().fit([[x] for x in xs], y).predict_one([3])
    moved = mt.GPRegressor().fit([[shift + unit * x] for x in xs], [1e9 + v for v in y])
    assert moved.predict_one([shift + unit * 3]) - 1e9 == approx(plain, abs=1e-3)


@pytest.mark.parametrize(
    ("kind", "rows", "y", "expected"),
    [
        (mt.GPClassifier(iterations=40), [[1], [2]], ["a", "a"], "a"),
        (mt.GPClassifier(iterations=40), [[1]] * 5, [True, True, True, True, False], True),
        (mt.GPClassifier(quick=True), [[1]] * 3, ["yes", "yes", "no"], "yes"),
        (mt.GPRegressor(), [[1]], [0.1], 0.1),
        (mt.GPRegressor(), [[i] for i in range(40)], [0.1] * 40, 0.1),
        (mt.GPRegressor(), [[1]] * 2, [1, 3], approx(2)),
    ],
)
def test_degenerate_tables(kind, rows, y, expected, tmp_path):
    mt.save(kind.fit(rows, y), tmp_path / "gp.json")
    model = mt.load(tmp_path / "gp.json")
    assert model.predict_one([1]) == model.explain([1]).prediction == expected
    assert "Relevance" in str(model) and "Relevance" in mt.draw(model, format="svg")


def test_whole_weights_repeat_rows():
    rows, y = [[0], [1], [2], [None]], [1, 3, 2, 50]
    weighted = mt.GPRegressor().fit(rows, y, sample_weight=[1, 2, 1, 0])
    assert answers(weighted, [[1]]) == answers(
        mt.GPRegressor().fit([[0], [1], [1], [2]], [1, 3, 3, 2]), [[1]]
    )
    with pytest.raises(mt.MinitreesError, match="whole sample weights"):
        mt.GPRegressor().fit(rows, y, sample_weight=[1, 0.5, 1, 0])


def test_workers_change_nothing_and_progress_only_rises():
    y, events = [label == 10 for label in labels(X)], []
    with mt.listen(events.append, "progress"):
        alone = mt.GPClassifier(iterations=30).fit(X, y)
    assert [e.data["done"] for e in events if e.text == "sampling"] == list(range(1, 61))
    assert answers(mt.clone(alone, n_jobs=2).fit(X, y)) == answers(alone)
    assert answers(mt.clone(alone, random_state=1).fit(X, y)) != answers(alone)
