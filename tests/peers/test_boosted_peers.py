"""Imported boosted models against the libraries that made them."""

import math
import sqlite3

import pytest

import minitrees as mt

np = pytest.importorskip("numpy", reason="needs numpy")
pd = pytest.importorskip("pandas", reason="needs pandas")
xgb = pytest.importorskip("xgboost", reason="needs xgboost-cpu")
lgb = pytest.importorskip("lightgbm", reason="needs lightgbm")
ensemble = pytest.importorskip("sklearn.ensemble", reason="needs scikit-learn")

RANDOM, SIZE = np.random.default_rng(0), 400
X = pd.DataFrame(
    {
        "real": RANDOM.normal(size=SIZE),
        "with gaps": np.where(RANDOM.random(SIZE) < 0.2, np.nan, RANDOM.normal(size=SIZE)),
        "colour": pd.Categorical(RANDOM.choice(["red", "blue", "sea green", None], SIZE)),
        "whole": RANDOM.integers(-2, 3, SIZE).astype(float),
        "shop": pd.Categorical(RANDOM.choice(range(100, 140), SIZE)),
    }
)
NUMERIC = ["real", "with gaps", "whole"]
SIGNAL = (
    X.real
    + X["with gaps"].fillna(1.5)
    + 2 * (X.colour == "red")
    + 2 * (X.whole == 0)
    + X.shop.astype(int) % 3
).to_numpy()
TWO, THREE, AMOUNT = (SIGNAL > 3) * 1, np.digitize(SIGNAL, [1, 3]), np.exp(SIGNAL / 5)


def trials(model, data, gaps=True):
    """The data; then rows on, just under and just over each threshold; then missing values."""
    parts = [data]
    for name in NUMERIC:
        tests = (test for member in model.ensemble_.members for test in member.tests())
        cuts = np.array([t.high for t in tests if t.feature.replace("_", " ") == name] + [0.0])
        cuts = np.unique(cuts[abs(cuts) < 1e30])
        cuts = np.concatenate([cuts, cuts.astype("f4"), [np.nan] * 20 * gaps])
        near = cuts[~(abs(cuts) < 1e-30)]  # LightGBM has no numbers there but zero
        values = np.concatenate([cuts, np.nextafter(near, 9), np.nextafter(near, -9)])
        rows = data.sample(len(values), replace=True, random_state=0)
        parts.append(rows.assign(**{name: values}))
    return pd.concat(parts, ignore_index=True)


def check(model, theirs, data=X, gaps=True):
    rows = trials(model, data, gaps)
    ours = model.predict_proba(rows) if hasattr(model, "classes_") else model.predict(rows)
    expected = theirs(rows)
    ours = ours[:, 1] if ours.ndim > expected.ndim else ours
    assert len(np.unique(expected)) > 3
    assert ours == pytest.approx(expected, abs=1e-6, rel=1e-6)


def through_a_file(model, tmp_path):
    mt.save(model, tmp_path / "ours.json")
    return mt.load(tmp_path / "ours.json")


def of_xgboost(peer, tmp_path, **options):
    peer.save_model(tmp_path / "model.json")
    return through_a_file(mt.from_xgboost(tmp_path / "model.json", **options), tmp_path)


def of_lightgbm(peer, tmp_path, **options):
    peer.save_model(tmp_path / "model.txt")
    return through_a_file(mt.from_lightgbm(tmp_path / "model.txt", **options), tmp_path)


def xgboost(y, data=X, **params):
    kind = xgb.XGBRegressor if y is AMOUNT else xgb.XGBClassifier
    params = {"n_estimators": 12, "max_depth": 4, "enable_categorical": True, "n_jobs": 1, **params}
    return kind(**params).fit(data, y, eval_set=[(data[::2], y[1::2])], verbose=False)


def lightgbm(y, data=X, categorical="auto", **params):
    params = {"verbose": -1, "num_leaves": 8, "min_data_per_group": 5, "num_threads": 1, **params}
    return lgb.train(params, lgb.Dataset(data, y, categorical_feature=categorical), 12)


ERRORS = "squarederror", "squaredlogerror", "absoluteerror", "pseudohubererror", "gamma", "tweedie"


@pytest.mark.parametrize(
    ("y", "params"),
    [
        (TWO, {}),
        (TWO, {"base_score": 0.2, "max_cat_to_onehot": 99}),
        (TWO, {"booster": "dart", "rate_drop": 0.3}),
        (TWO, {"gamma": 5}),
        (THREE, {}),
        (THREE, {"objective": "multi:softmax"}),
        (THREE, {"num_parallel_tree": 2, "subsample": 0.7, "early_stopping_rounds": 3}),
        *[(AMOUNT, {"objective": f"reg:{name}"}) for name in ERRORS],
        (AMOUNT, {"objective": "reg:quantileerror", "quantile_alpha": 0.8}),
        (AMOUNT, {"objective": "count:poisson"}),
    ],
)
def test_xgboost(y, params, tmp_path):
    peer = xgboost(y, **params)
    check(of_xgboost(peer, tmp_path), peer.predict if y is AMOUNT else peer.predict_proba)


LOSSES = "l2", "l1", "huber", "fair", "quantile", "mape", "poisson", "gamma", "tweedie"


@pytest.mark.parametrize(
    ("y", "params"),
    [
        (TWO, {"objective": "binary", "sigmoid": 0.7}),
        (TWO, {"objective": "binary", "zero_as_missing": True}),
        (TWO, {"objective": "binary", "use_missing": False}),
        (TWO, {"objective": "binary", "boosting": "dart"}),
        (TWO, {"objective": "binary", "boosting": "rf", "feature_fraction": 0.6}),
        (TWO, {"objective": "cross_entropy"}),
        (THREE, {"objective": "multiclass", "num_class": 4}),  # one class has only stumps
        *[(AMOUNT, {"objective": name}) for name in LOSSES],
    ],
)
def test_lightgbm(y, params, tmp_path):
    peer = lightgbm(y, **params)
    check(of_lightgbm(peer, tmp_path), peer.predict)


@pytest.mark.parametrize(
    ("kind", "y", "loss"),
    [
        *[("", y, "log_loss") for y in (TWO, THREE)],
        ("", TWO, "exponential"),
        *[("", AMOUNT, loss) for loss in ("squared_error", "absolute_error", "huber", "quantile")],
        *[("Hist", y, "log_loss") for y in (TWO, THREE)],
        *[
            ("Hist", AMOUNT, loss)
            for loss in ("squared_error", "absolute_error", "poisson", "gamma")
        ],
    ],
)
def test_scikit_learn(kind, y, loss, tmp_path):
    make = getattr(
        ensemble, f"{kind}GradientBoosting{'Regressor' if y is AMOUNT else 'Classifier'}"
    )
    data = X if kind else X[NUMERIC].fillna(0)
    peer = make(loss=loss, **{"max_iter" if kind else "n_estimators": 12}).fit(data, y)
    if kind:
        data = X.assign(shop=pd.Categorical(X.shop.astype(int) + 9))  # some are new
    model = through_a_file(mt.from_sklearn(peer), tmp_path)
    check(model, peer.predict if y is AMOUNT else peer.predict_proba, data, gaps=bool(kind))


def test_categories_that_are_only_codes(tmp_path):
    coded = X.assign(colour=X.colour.cat.codes, shop=X.shop.cat.codes)
    coded = coded.astype(float).replace({"colour": {-1: np.nan}})
    new, names = coded.assign(shop=coded.shop + 9), list(X.columns)
    peer = lightgbm(TWO, coded.to_numpy(), [2, 4], objective="binary")
    check(of_lightgbm(peer, tmp_path, feature_names=names), peer.predict, new)
    peer = xgboost(TWO, coded.to_numpy(), feature_types=list("qqcqc"))
    model = of_xgboost(peer, tmp_path, feature_names=names)
    check(model, lambda rows: peer.predict_proba(rows.to_numpy()), new)


def test_categories_that_the_file_cannot_tell_are_asked_for(tmp_path):
    data = X.assign(colour=X.colour.cat.rename_categories({"blue": "bleu pâle"}))
    given, peer = {"colour": data.colour.cat.categories}, xgboost(TWO, data)
    with pytest.raises(mt.MinitreesError, match="garbles the categories of 'colour'"):
        of_xgboost(peer, tmp_path)
    check(of_xgboost(peer, tmp_path, categories=given), peer.predict_proba, data)
    data = data.assign(colour=data.colour.cat.as_ordered())
    peer = lightgbm(TWO, data, objective="binary")
    with pytest.raises(mt.MinitreesError, match="does not say which"):
        of_lightgbm(peer, tmp_path)
    check(of_lightgbm(peer, tmp_path, categories=given), peer.predict, data)


def test_importances_are_the_library_s_total_gains(tmp_path):
    peer = lightgbm(TWO, objective="binary")
    gains = peer.feature_importance("gain")
    assert of_lightgbm(peer, tmp_path).feature_importances_ == pytest.approx(
        list(gains / gains.sum()), abs=1e-5
    )


def test_contributions_are_xgboost_s_approximate_ones(tmp_path):
    peer = xgboost(AMOUNT)
    row = xgb.DMatrix(X[:1], enable_categorical=True)
    *theirs, bias = peer.get_booster().predict(row, pred_contribs=True, approx_contribs=True)[0]
    why = of_xgboost(peer, tmp_path).explain(X.iloc[0])
    ours = [why.contributions.get(name, 0) for name in X.columns]
    assert [*ours, why.baseline] == pytest.approx([*theirs, bias], abs=1e-5)


def test_exports_read_zero_as_missing_too(tmp_path):
    data = X[NUMERIC].rename(columns={"with gaps": "gaps"})
    peer = lightgbm(AMOUNT, data, objective="poisson", zero_as_missing=True)
    model, code, database = of_lightgbm(peer, tmp_path), {}, sqlite3.connect(":memory:")
    exec(mt.export(model, "python"), code)
    expected = pytest.approx(list(peer.predict(data)))
    assert list(map(code["predict"], data.to_dict("records"))) == expected
    data.to_sql("cases", database)
    database.create_function("exp", 1, math.exp)
    query = mt.export(model, "sql", dialect="sqlite", table="cases")
    assert [row[-1] for row in database.execute(query)] == expected


@pytest.mark.parametrize(
    ("make", "params", "words"),
    [
        (xgboost, {"objective": "binary:hinge"}, "'binary:hinge' is not supported"),
        (xgboost, {"booster": "gblinear", "max_depth": None}, "only the boosters"),
        (xgboost, {"multi_strategy": "multi_output_tree"}, "a vector in each leaf"),
        (lightgbm, {"objective": "multiclassova", "num_class": 3}, "'multiclassova' is not"),
        (lightgbm, {"reg_sqrt": True}, "'regression sqrt' is not"),
        (lightgbm, {"linear_tree": True}, "linear_tree"),
    ],
)
def test_what_is_not_supported_is_refused(make, params, words, tmp_path):
    peer = make(THREE if "multi_strategy" in params else TWO, X[NUMERIC], **params)
    with pytest.raises(mt.MinitreesError, match=words):
        (of_xgboost if make is xgboost else of_lightgbm)(peer, tmp_path)


@pytest.mark.parametrize("criterion", ["absolute_error", "poisson"])
def test_a_tree_whose_impurity_is_no_variance_prints_no_sd(criterion, tmp_path):
    peer = pytest.importorskip("sklearn.tree").DecisionTreeRegressor(
        criterion=criterion, max_depth=2
    )
    model = through_a_file(mt.from_sklearn(peer.fit(X[NUMERIC], AMOUNT)), tmp_path)
    assert "cases)" in str(model) and "sd" not in str(model)
    assert model.predict(X[NUMERIC]) == pytest.approx(peer.predict(X[NUMERIC]))
    assert model.feature_importances_ == pytest.approx(list(peer.feature_importances_))
