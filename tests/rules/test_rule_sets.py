import itertools
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import field, rmse
from sklearn import ensemble
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks

from clearwood.errors import InputError
from clearwood.rules import RuleSetClassifier, RuleSetRegressor
from clearwood.rules.conditions import Atom, Conditions
from clearwood.rules.covers import Target, cover, measure, unpack
from clearwood.rules.learners import sirus
from clearwood.rules.methods import METHODS
from clearwood.rules.sources import read_sklearn
from clearwood.rules.stability import identities, stability
from clearwood.spatial import GLSForestRegressor

NAMES = {"wet": "pH (0-5 cm)", "idle": "a=b", "x": "höhe", "y": "$x$_<b>"}


def rules(kind=RuleSetRegressor, **settings):
    return kind(**{"n_estimators": 300, "random_state": 0} | settings)


@pytest.fixture(scope="module")
def data():
    frame, y = field(0, 1_000)
    return frame[:400], y[:400], frame[400:], y[400:]


def as_a_reader_would(text, frame):
    """Apply a printed condition using nothing but its words."""
    holds = np.ones(len(frame), bool)
    for atom in text.split(" & "):
        wider = re.fullmatch(r"\((.*) or missing\)", atom)
        name, test, value = re.fullmatch(r"(.*) (<=|>|in|is) (.*)", wider[1] if wider else atom).groups()
        column = frame[name]
        if test in ("in", "is"):
            passed = column.isin(value[1:-1].split(", ")) if test == "in" else column.isna() == (value == "missing")
        else:
            passed = column <= float(value) if test == "<=" else column > float(value)
        holds &= (passed | (column.isna() & bool(wider))).to_numpy()
    return holds


@parametrize_with_checks([RuleSetRegressor(n_estimators=100), RuleSetClassifier(n_estimators=100)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@given(st.integers(0, 10**6), st.integers(1, 200))
def test_measures_equal_plain_masks(seed, count):
    rng = np.random.default_rng(seed)
    matrix, y = rng.choice([0, 1, 2, 3, np.nan], (count, 2)), rng.normal(1e6, 1, count)
    a, b = matrix.T
    masks = [(a <= 1) & (b > 0), (a > 2) | np.isnan(a), np.isin(b, [0, 3])]
    conditions = Conditions.of(
        [(Atom(0, "<=", 1), Atom(1, ">", 0)), (Atom(0, ">", 2, missing=True),), (Atom(1, "in", levels=(0, 3)),)]
    )
    covers = cover(conditions, matrix)
    np.testing.assert_array_equal(unpack(covers, count).T, masks)
    for mask, size, mean, error in zip(masks, *measure(covers, Target.numbers(y)), strict=True):
        assert (size, mean[0], error) == pytest.approx(
            (mask.sum(), y[mask].mean(), y[mask].var()) if mask.any() else (0, 0, 0)
        )


def test_sirus_skips_linear_combinations_of_commoner_rules():
    matrix = np.array(list(itertools.product(range(4), repeat=2)), float)
    low, high, other = Atom(0, "<=", 1), Atom(0, ">", 1), Atom(1, "<=", 0)
    conditions = Conditions.of([(low,), (high,), (low, other), (low, Atom(1, ">", 0)), (other,), (high, other)])
    assert sirus(cover(conditions, matrix), Target.numbers(matrix.sum(axis=1)), 10)[0].tolist() == [0, 2, 4]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_short_accurate_and_adds_up(data, method):
    X, y, new, truth = data
    model = rules(method=method, max_rules=6).fit(X, y)
    assert list(model.rules_) == ["rule", "len", "freq", "err", "condition", "pred", "impRF"]
    assert 0 < len(model.rules_) <= 6
    assert model.rules_["len"].max() <= 3
    assert rmse(truth, model.predict(new)) < 0.7 * truth.std()
    np.testing.assert_allclose(model.explain(new).groupby("row")["adds"].sum(), model.predict(new))
    np.testing.assert_allclose(
        rules(method=method, max_rules=6).fit(X, y * 2.0**-20).predict(new) * 2**20, model.predict(new), atol=1e-6
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("classes", [["dry", "wet"], ["dry", "peat", "wet"]])
def test_every_method_classifies(data, method, classes, tmp_path):
    X, _, new, _ = data

    def label(frame):
        return np.where(
            (frame["soil"] == "peat") & ("peat" in classes), "peat", np.where(frame["wet"] > 0.5, "wet", "dry")
        )

    rules(RuleSetClassifier, method=method).fit(X, label(X)).save(tmp_path / "rules")
    model = RuleSetClassifier.load(tmp_path / "rules")
    assert model.classes_.tolist() == classes
    assert model.score(new, label(new)) > 0.85
    np.testing.assert_allclose(model.predict_proba(new).sum(axis=1), 1)


@pytest.mark.parametrize(("method", "rows"), [*itertools.product(METHODS, [400]), ("forward", 600)])
def test_nothing_to_learn_gives_the_mean(method, rows):
    X, y = field(0, rows)
    np.testing.assert_allclose(rules(method=method).fit(X, 0 * y + 3).predict(X), 3)
    np.testing.assert_allclose(
        rules(method=method).fit(X.assign(x=1, y=1, wet=1, idle=1, soil="a"), y).predict(X), y.mean()
    )


@pytest.mark.parametrize(("method", "count"), [("forward", 300), ("forward", 900), ("intrees", 300), ("sirus", 300)])
@pytest.mark.parametrize("seed", range(3))
def test_printed_rules_select_the_rules_own_rows(method, count, seed):
    X, y = field(seed, count)
    X["soil"] = X["soil"].replace({"peat": "<1H OCEAN", "clay": "None"}).mask(X.index % 11 == 0)
    X["wet"] = (X["wet"].mask(X.index % 7 == 0) * 1e-3 + 1e3).round(5)
    X = X.rename(columns=NAMES)
    model = rules(method=method).fit(X, y)
    printed = np.column_stack([as_a_reader_would(text, X) for text in model.rules_["condition"]])
    np.testing.assert_array_equal(printed, model.ruleset_.fired(X))
    np.testing.assert_allclose(model.rules_["pred"], [y[rows].mean() for rows in printed.T])
    assert all(len({atom[:2] for atom in condition}) == len(condition) for condition in model.ruleset_.conditions)
    if method == "forward":
        assert np.linalg.matrix_rank(np.c_[printed, np.ones(count)]) == printed.shape[1] + 1


@pytest.mark.parametrize("kind", ["RandomForest", "ExtraTrees", "GradientBoosting", "HistGradientBoosting"])
def test_rules_come_from_a_users_own_forest(data, kind):
    X, y, new, truth = (pd.get_dummies(part) if isinstance(part, pd.DataFrame) else part for part in data)
    forest = getattr(ensemble, f"{kind}Regressor")(random_state=0).fit(X, y)
    assert rmse(truth, rules(forest=forest).fit(X, y).predict(new)) < 0.55 * truth.std()
    assert rmse(y, rules(forest=forest).fit(new, truth).predict(X)) < 0.55 * y.std()
    if kind in ("RandomForest", "ExtraTrees"):
        np.testing.assert_allclose(read_sklearn(forest).predict(new.to_numpy(float)), forest.predict(new))
    with pytest.raises(InputError, match="other columns"):
        rules(forest=forest).fit(X[X.columns[::-1]], y)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("state", ["unfitted", "fitted", "fitted with a trend"])
def test_every_method_reads_a_gls_forest(data, method, state):
    X, y, new, truth = data
    forest = GLSForestRegressor(["x", "y"], n_estimators=60, n_quantiles=10, random_state=0)
    if state != "unfitted":
        forest.set_params(trend="linear" if "trend" in state else None).fit(X, y)
    assert rmse(truth, rules(forest=forest, method=method).fit(X, y).predict(new)) < 0.75 * truth.std()


def test_the_default_is_steadier_than_rulefit_and_better_than_sirus(data):
    X, y, new, truth = data
    lists = {
        method: [
            rules(method=method, n_estimators=2_000).fit(X[X.index % 5 != fold], y[X.index % 5 != fold])
            for fold in range(5)
        ]
        for method in ("forward", "sirus", "rulefit")
    }
    steady = {
        method: stability([identities(one.ruleset_.conditions, one.ruleset_.columns, X, 10) for one in found])
        for method, found in lists.items()
    }
    error = {method: np.mean([rmse(truth, one.predict(new)) for one in found]) for method, found in lists.items()}
    assert steady["forward"] > steady["rulefit"]
    assert error["forward"] < error["sirus"]


@pytest.mark.parametrize("share", [0.06, 0.94])
@pytest.mark.parametrize(
    "forest", [None, GLSForestRegressor(n_estimators=50, n_quantiles=10, trend=None, random_state=0)]
)
def test_a_lopsided_flag_is_seen_whichever_value_is_rare(forest, share):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"idle": rng.random(400), "flag": (rng.random(400) < share) * 1})
    model = rules(forest=forest).fit(X, 5 * X["flag"] + rng.normal(size=400))
    assert model.score(X, 5 * X["flag"]) > 0.9


def test_patterns_name_the_true_split(data):
    found = rules().patterns(*data[:2], min_support=0.03)
    assert found.query("pred == 'low'")["condition"].iloc[0].startswith("wet <= 0.")


def test_exports_keep_names_as_text(data, tmp_path):
    model = rules(max_rules=2).fit(data[0][["wet"]].rename(columns={"wet": "=a_b|$x$<b>"}), data[1])
    for suffix in ("csv", "md", "tex"):
        model.export(tmp_path / f"rules.{suffix}")
    assert ",'=a_b|$x$<b> " in (tmp_path / "rules.csv").read_text()
    assert r"| =a\_b\|\$x\$\<b> " in (tmp_path / "rules.md").read_text()
    assert r"& =a\_b\textbar{}\$x\$\textless{}b\textgreater{} " in (tmp_path / "rules.tex").read_text()


def test_what_is_no_forest_is_refused(data):
    with pytest.raises(InputError, match="cannot be read from Ridge"):
        rules(forest=Ridge()).fit(*data[:2])
