import numpy as np
import pandas as pd
import pytest
from samples import field, rmse
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from clearwood.errors import InputError
from clearwood.spatial import Covariance, GLSForestRegressor
from clearwood.spatial.holdout import Holdout


def forest(coords=("x", "y"), **settings):
    return GLSForestRegressor(coords, **{"n_estimators": 30, "random_state": 0} | settings)


@pytest.fixture(scope="module")
def data():
    frame, y = field(0, 1_400)
    return frame[:400], y[:400], frame[400:], y[400:]


@pytest.fixture(scope="module")
def fitted(data):
    return forest(n_estimators=100).fit(*data[:2])


@parametrize_with_checks(
    [GLSForestRegressor(n_estimators=5), GLSForestRegressor((0,), n_estimators=5)],
    expected_failed_checks=lambda model: (
        {"check_estimators_pickle": "it puts NaN in the coordinate"} if model.coords else {}
    ),
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_it_beats_an_ordinary_forest_on_a_field(data, fitted):
    X, y, new, truth = data
    ordinary = RandomForestRegressor(random_state=0).fit(pd.get_dummies(X), y).predict(pd.get_dummies(new))
    assert rmse(truth, fitted.predict(new)) < 0.8 * rmse(truth, ordinary)


@pytest.mark.parametrize("covariance", ["spherical", "matern", "gaussian", Covariance("exponential", 200, 0.1)])
def test_kriging_helps_under_every_covariance(data, covariance):
    X, y, new, truth = data
    model = forest(covariance=covariance, trend=None, coords_as_predictors=False).fit(X[:200], y[:200])
    assert rmse(truth, model.predict(new)) < 0.75 * rmse(truth, model.set_params(kriging=False).predict(new))
    assert not np.isin(model.model_.nodes.feature, [0, 1]).any()


@pytest.mark.parametrize("kriging", [True, False])
def test_intervals_cover_what_they_claim(kriging):
    covered = []
    for seed in range(5):
        frame, y = field(seed, 1_500)
        lower, upper = (
            forest(n_estimators=100, kriging=kriging).fit(frame[:500], y[:500]).predict_interval(frame[500:], level=0.9)
        )
        covered.append((lower < y[500:]) & (y[500:] < upper))
    assert 0.87 <= np.mean(covered) <= 0.93


def test_row_order_units_and_threads_change_nothing(data, fitted):
    X, y, new, _ = data
    expected = fitted.predict(new)
    shuffled = np.random.default_rng(0).permutation(len(y))
    np.testing.assert_array_equal(
        forest(n_estimators=100, n_jobs=2).fit(X.iloc[shuffled], y[shuffled]).predict(new), expected
    )

    def in_km(frame):
        return frame.assign(x=frame["x"] / 1_000 + 500, y=frame["y"] / 1_000)

    np.testing.assert_allclose(
        forest(n_estimators=100).fit(in_km(X), 1e6 * y).predict(in_km(new)) / 1e6, expected, atol=5e-3
    )


@pytest.mark.parametrize("latitude", [0, 80])
def test_the_date_line_is_no_edge(data, latitude):
    X, y, new, _ = data

    def around(frame, longitude):
        return frame.assign(x=(frame["x"] / 100 - 5 + longitude + 180) % 360 - 180, y=frame["y"] / 200 + latitude)

    across, inland = (forest(geographic=True).fit(around(X, at), y).predict(around(new, at)) for at in (180, 20))
    np.testing.assert_allclose(across, inland, atol=5e-3)


def test_the_local_search_is_nearly_as_good_as_the_exact(monkeypatch, data):
    X, y, new, truth = data
    exact = rmse(truth, forest().fit(X, y).predict(new))
    monkeypatch.setattr("clearwood.spatial.grower.EXACT_WORK", 0)
    assert exact != rmse(truth, forest().fit(X, y).predict(new)) < 1.05 * exact


def test_a_large_table_takes_the_sampled_likelihood():
    frame, y = field(1, 7_000)
    assert rmse(y[6_000:], forest(n_estimators=8).fit(frame[:6_000], y[:6_000]).predict(frame[6_000:])) < 0.4


def test_auto_picks_the_trend_that_fits(data):
    X = data[0].assign(skewed=np.exp(3 * np.random.default_rng(0).normal(size=400)))
    rng = np.random.default_rng(1)
    responses = {
        "linear": 20 * X["wet"] + X["skewed"] / 100,
        "ranks": np.log(X["skewed"]),
        None: 9.0 * (X["wet"] > 0.5),
    }
    for kind, y in responses.items():
        assert forest(max_features=1.0).fit(X, y + rng.normal(0, 0.5, 400)).trend_ == kind


def test_a_blend_predicts_the_weighted_mean_of_its_two_models(data):
    X, y, new, _ = data
    layered = forest(trend="linear").fit(X, y)
    ordinary = forest(trend=None, covariance=None, n_estimators=7).fit(X, y)
    blended = layered.model_.blend(ordinary.model_.nodes, 0.3).predict(new, True, 1).value
    np.testing.assert_allclose(blended, 0.7 * layered.predict(new) + 0.3 * ordinary.predict(new))


@pytest.mark.parametrize(
    ("rows", "best", "expected"), [(20_000, 0.4, 0.4), (20_000, 0, 0), (20_000, 0.9, 0.5), (2, 0, 0.25)]
)
def test_the_ordinary_forests_share_follows_the_evidence(rows, best, expected):
    rng = np.random.default_rng(0)
    common, apart = rng.normal(size=(2, rows, 1))
    own, other = (common + weight * apart + rng.normal(0, 0.5, (rows, 2)) for weight in (best, best - 1))
    assert Holdout(own, own, other, np.ones(rows), 500).ordinary_share() == pytest.approx(expected, abs=0.04)


def test_autoregression_is_recovered_across_gaps_and_forecasts():
    rng = np.random.default_rng(0)
    errors = np.zeros(1_500)
    for t in range(2, 1_500):
        errors[t] = 0.9 * errors[t - 1] - 0.3 * errors[t - 2] + rng.normal()
    X = pd.DataFrame({"month": pd.date_range("1900", periods=1_500, freq="MS"), "wet": rng.random(1_500)})
    y, seen = 4 * X["wet"].to_numpy() + errors, rng.random(1_500) < 0.9
    model = forest("month", covariance="ar", lags=2, coords_as_predictors=False).fit(X[seen], y[seen])
    assert model.covariance_.lags == pytest.approx((0.9, -0.3), abs=0.07)
    assert rmse(y[~seen], model.predict(X[~seen])) < 0.9


def test_importance_and_dependence_find_the_true_effects(data, fitted):
    _, _, new, truth = data
    importance = fitted.importance(new, truth)
    assert list(importance.nlargest(2).index) == ["wet", "soil"]
    assert abs(importance["idle"]) < 0.05
    wet, soil = (fitted.partial_dependence(new, name) for name in ("wet", "soil"))
    assert wet.iloc[-1] - wet.iloc[0] == pytest.approx(3, abs=0.6)
    assert soil["peat"] - soil["clay"] == pytest.approx(2, abs=0.4)


def test_missingness_can_itself_predict(data):
    X = data[0].assign(idle=data[0]["idle"].mask(data[0].index % 4 == 0))
    y = data[1] + 5 * (data[0].index % 4 == 0)
    model = forest(trend=None, kriging=False, max_features=1.0).fit(X, y)
    assert np.mean(model.predict(X.assign(idle=np.nan)) - model.predict(X.assign(idle=0.5))) == pytest.approx(
        5, abs=0.5
    )


@pytest.mark.parametrize("trend", ["auto", None])
@pytest.mark.parametrize(
    "flaw", ["one site", "repeats", "copies", "constant y", "constant column", "empty column", "names", "wide", "huge"]
)
def test_awkward_tables_give_finite_predictions(data, flaw, trend):
    X, y, new = data[0][:60].copy(), data[1][:60].copy(), data[2][:60].copy()
    match flaw:
        case "one site":
            X[["x", "y"]] = 1.0
        case "repeats":
            X[["x", "y"]] = X[["x", "y"]] // 400
        case "copies":
            X, y = pd.concat([X] * 3), np.tile(y, 3)
        case "constant y":
            y[:] = 2
        case "constant column":
            X["wet"], X["soil"] = 0.1, "clay"
        case "empty column":
            X["wet"], X["soil"] = np.nan, pd.array([None] * 60, "str")
        case "names":
            X["soil"] = [f"station {row}" for row in range(60)]
        case "wide":
            X, new = (
                pd.concat(
                    [frame, pd.DataFrame(np.random.default_rng(0).normal(size=(60, 90)), frame.index).add_prefix("v")],
                    axis=1,
                )
                for frame in (X, new)
            )
        case "huge":
            X.loc[0, "wet"], new["idle"] = 1e30, 1e300
    model = forest(trend=trend, node_size=5).fit(X, y)
    bounds = np.array([model.predict(new), *model.predict_interval(new.assign(soil="lava", wet=np.nan))])
    assert np.abs(bounds).max() < 30


def test_rows_without_a_response_are_counted_and_left_out(data):
    X, y, new, _ = data
    with pytest.warns(UserWarning, match="100 of 400 rows"):
        model = forest().fit(X, np.where(np.arange(400) < 300, y, np.nan))
    assert model.n_dropped_ == 100
    np.testing.assert_array_equal(model.predict(new), forest().fit(X[:300], y[:300]).predict(new))


def test_far_places_and_unseen_levels_are_outside(data, fitted):
    inside = data[0][:1]
    places = pd.concat(
        [
            inside,
            inside.assign(x=1_200, y=1_200),
            inside.assign(wet=2),
            inside.assign(soil="lava"),
            inside.assign(wet=np.nan),
        ]
    )
    assert fitted.outside(places).tolist() == [False, True, True, True, False]


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({}, lambda X, y: (X.assign(x=X["x"].mask(X.index == 3)), y), "'x' is missing in 1 row"),
        ({}, lambda X, y: (X.assign(y=np.inf), y), "'y' is infinite"),
        ({"geographic": True}, lambda X, y: (X.assign(x=1), y), "past 90"),
        ({}, lambda X, y: (X, X["soil"]), "holds text"),
        ({}, lambda X, y: (X[:4], y[:4]), "needs 10"),
        ({"coords": ("x", "Y")}, lambda X, y: (X, y), "Did you mean 'y'"),
        ({"coords": ("x", "soil")}, lambda X, y: (X, y), "must be numbers"),
        ({"coords": "x", "covariance": "ar"}, lambda X, y: (X, y), "not evenly spaced"),
        ({"trend": "cubic"}, lambda X, y: (X, y), "Choose from"),
        ({"node_size": 0}, lambda X, y: (X, y), "at least 1"),
    ],
)
def test_bad_input_is_named(data, settings, change, message):
    with pytest.raises(InputError, match=message):
        forest(**settings).fit(*change(*data[:2]))


def test_other_columns_at_prediction_are_refused(data, fitted):
    with pytest.raises(ValueError, match="wet"):
        fitted.predict(data[2].rename(columns={"wet": "damp"}))


@pytest.mark.parametrize("covariance", ["exponential", None, Covariance("matern", 100, 0.2, smoothness=1.5)])
def test_a_stored_forest_predicts_alike(data, tmp_path, covariance):
    X, y, new, _ = data
    model = forest(["x", "y"], covariance=covariance).fit(X[:100], y[:100])
    model.save(tmp_path / "forest")
    loaded = GLSForestRegressor.load(tmp_path / "forest")
    np.testing.assert_array_equal(loaded.predict_interval(new[:50]), model.predict_interval(new[:50]))
    assert (loaded.get_params(), loaded.covariance_) == (model.get_params(), model.covariance_)


def test_it_works_inside_scikit_learn(data):
    assert cross_val_score(make_pipeline(forest()), *data[:2], cv=3).min() > 0.8


def test_numbers_stored_as_objects_are_numbers(data):
    X, y, new, _ = data
    gappy = X.assign(wet=X["wet"].mask(X.index % 9 == 0))
    as_objects = gappy.assign(wet=gappy["wet"].astype(object).where(gappy["wet"].notna(), None))
    np.testing.assert_array_equal(forest().fit(as_objects, y).predict(new), forest().fit(gappy, y).predict(new))
