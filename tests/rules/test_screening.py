import numpy as np
import pandas as pd
import pytest

from clearwood.rules import RuleSetClassifier, RuleSetRegressor


def table(seed, rows, columns=10):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("v")


def fit(X, y):
    kind = RuleSetRegressor if np.asarray(y).dtype.kind == "f" else RuleSetClassifier
    return kind(n_estimators=500, random_state=0).fit(X, y)


def used(model):
    return {atom.column for condition in model.ruleset_.conditions for atom in condition}


NOISES = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "skewed": lambda rng, rows: rng.lognormal(size=rows),
    "two classes": lambda rng, rows: rng.integers(0, 2, rows),
    "six classes": lambda rng, rows: rng.integers(0, 6, rows),
}


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("rows", [150, 800])
def test_noise_seldom_gets_a_rule(noise, rows):
    def has_rules(seed):
        rng, X = table(seed, rows)
        return len(fit(X.assign(owner=rng.integers(0, 20, rows).astype(str)), NOISES[noise](rng, rows)).rules_) > 0

    assert sum(map(has_rules, range(8))) <= 2


@pytest.mark.parametrize("rows", [150, 6_000])
def test_a_list_holds_under_one_idle_column_of_nineteen(rows):
    lists = [used(fit(X, X["v3"] + rng.normal(size=rows))) for rng, X in (table(seed, rows, 20) for seed in range(8))]
    assert all(3 in columns for columns in lists)
    assert np.mean([len(columns) - 1 for columns in lists]) < 1


@pytest.mark.parametrize("seed", range(3))
def test_columns_that_matter_only_together_are_kept(seed):
    rng, X = table(seed, 400, 6)
    assert used(fit(X, np.sign(X["v1"] * X["v4"]) + 0.3 * rng.normal(size=400))) >= {1, 4}


@pytest.mark.parametrize("seed", range(3))
def test_a_column_that_shows_only_beside_a_stronger_one_is_kept(seed):
    rng, X = table(seed, 200)
    assert used(fit(X, 3 * (X["v0"] > 0) + 0.2 * X["v5"] + 0.1 * rng.normal(size=200))) >= {0, 5}


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_flag_with_a_large_effect_is_kept(seed):
    rng, X = table(seed, 400)
    X["mine"] = X.index < 3
    assert 10 in used(fit(X, 10 * X["mine"] + rng.normal(size=400)))


@pytest.mark.parametrize("y", [np.tile([1.0, 2, 6], 40), np.tile(["a", "b", "b"], 40)])
def test_an_empty_list_predicts_explains_exports_and_is_stored(y, tmp_path):
    X = pd.DataFrame({"depth": np.arange(120) // 3})
    model = fit(X, y)
    assert model.rules_.empty
    assert set(model.explain(X)["condition"]) == {"base"}
    for suffix in ("csv", "md", "tex"):
        model.export(path := tmp_path / f"rules.{suffix}")
        assert "condition" in path.read_text()
    model.save(tmp_path / "model")
    for same in (model, type(model).load(tmp_path / "model")):
        if y.dtype.kind == "f":
            assert same.predict(X) == pytest.approx(3)
        else:
            assert same.predict_proba(X) == pytest.approx(np.tile([1 / 3, 2 / 3], (120, 1)))
