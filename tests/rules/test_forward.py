import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clearwood.rules import RuleSetClassifier, RuleSetRegressor, forward, leanings
from clearwood.rules.conditions import Atom, Conditions
from clearwood.rules.covers import cover, pack, unpack
from clearwood.rules.fits import Fits
from clearwood.rules.forward import search
from clearwood.rules.stability import identities, stability


def fold_lists(X, y):
    models = [RuleSetRegressor(n_estimators=500, random_state=0) for _ in range(6)]
    found = [model.fit(X[X.index % 10 != k], y[X.index % 10 != k]).ruleset_ for k, model in enumerate(models)]
    return [identities(one.conditions, one.columns, X, 10) for one in found]


def plain_forward(fired, leaning, allowed, goal, max_rules):
    """The same search with one ridge fit for every trial."""
    fired, goal = fired - fired.mean(axis=0), goal - goal.mean(axis=0)

    def error(rules):
        design = fired[:, rules]
        effects = np.linalg.solve(design.T @ design + leaning.ridge * np.eye(len(rules)), design.T @ goal)
        return ((goal - design @ effects) ** 2).sum() + leaning.ridge * (effects**2).sum()

    def best(others, offered):
        merits, before = {}, error(others)
        for rule in offered:
            gain = before - error([*others, rule])
            needed = max(leaning.least * before, 1e-4 * error([]))
            if gain > needed and np.linalg.matrix_rank(fired[:, [*others, rule]]) > len(others):
                merits[rule] = leaning.bonus[rule] + leaning.worth(gain / before)
        return [max(merits, key=merits.get)] if merits else []

    chosen, everything = [], np.flatnonzero(allowed)
    for _ in range(max_rules):
        chosen += best(chosen, everything)
    for _ in range(6):
        for held in chosen:
            chosen = chosen[1:] + best(chosen[1:], everything if leaning.swaps else [held])
    return chosen


@given(st.integers(0, 10**6), st.sampled_from([200, 600]), st.integers(1, 2), st.booleans())
def test_the_search_equals_plain_refitting(seed, rows, outputs, strong):
    rng = np.random.default_rng(seed)
    matrix = rng.random((rows, 4))
    atoms = [Atom(column, rng.choice(["<=", ">"]), rng.uniform(0.3, 0.7)) for column in range(4)]
    paths = Conditions.of(tuple(atoms[k] for k in rng.choice(4, rng.integers(1, 4), replace=False)) for _ in range(30))
    goal = (matrix[:, :outputs] > 0.5) * matrix[:, 2:3] * 3 + rng.normal(size=(rows, outputs))
    leaning = leanings.leaning_for(paths, matrix, 10)
    leaning = leanings.toward_strong(leaning, rows) if strong else leaning
    covers = cover(leaning.candidates, matrix)
    allowed = rng.random(len(covers)) < 0.8
    expected = plain_forward(unpack(covers, rows), leaning, allowed, goal, 4)
    assert sorted(search(Fits(covers, goal), leaning, allowed, 4)) == sorted(expected)


@given(st.integers(0, 10**6))
def test_without_a_ridge_the_error_is_that_of_least_squares(seed):
    rng = np.random.default_rng(seed)
    fired, goal = rng.random((90, 4)) < 0.4, rng.normal(size=(90, 2))
    expected = np.linalg.lstsq(np.column_stack([np.ones(90), fired[:, 1:]]), goal)[1].sum()
    assert Fits(np.array([pack(rule) for rule in fired.T]), goal).beside([1, 2, 3])[1] == pytest.approx(expected)


@pytest.mark.parametrize(("rows", "effect", "max_rules"), [(20_000, 1, 10), (20_000, 3, 10), (800, 3, 10), (800, 4, 1)])
@pytest.mark.parametrize("seed", range(4))
def test_a_true_interaction_is_worth_its_price(rows, effect, max_rules, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(0, 2, (rows, 12))).add_prefix("v")
    planted = effect * X[["v1", "v4", "v7"]].all(axis=1)
    model = RuleSetRegressor(max_rules=max_rules, n_estimators=500, random_state=0)
    model.fit(X, planted + rng.normal(size=rows))
    assert np.mean((model.predict(X) - planted) ** 2) < 0.05 * planted.var()


@pytest.mark.parametrize("rows", [2_000, 12_000])
@pytest.mark.parametrize("seed", range(3))
def test_a_response_made_by_three_rules_gets_those_and_no_more(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({f"v{k}": rng.permutation(rows) for k in range(8)})
    share = X / rows
    planted = np.column_stack([share.v0 < 0.4, share.v1 >= 0.8, (share.v2 < 0.6) & (share.v3 >= 0.4)])
    model = RuleSetRegressor(n_estimators=1_000, random_state=0)
    model.fit(X, planted @ [1, -1, 1.5] + 0.5 * rng.normal(size=rows))
    fired = unpack(cover(model.ruleset_.conditions, X.to_numpy(float)), rows)
    assert fired.shape[1] == 3
    assert np.abs(np.corrcoef(planted.T, fired.T)[:3, 3:]).max(axis=1) == pytest.approx(1)


@given(st.integers(0, 10**6))
def test_a_huge_offset_changes_no_gain(seed):
    rng = np.random.default_rng(seed)
    covers, goal = np.array([pack(rng.random(300) < 0.5) for _ in range(5)]), rng.integers(0, 9, (300, 1)) * 1.0
    (gain, error), (moved_gain, moved_error) = (Fits(covers, goal + offset).beside([0]) for offset in (0, 2**52))
    np.testing.assert_allclose([*moved_gain, moved_error], [*gain, error], atol=1e-6)


@pytest.mark.parametrize("rows", [700, 8_000])
def test_a_rule_without_noise_stands_alone(rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"idle": rng.random(rows), "soil": rng.choice(list("pqrst"), rows)})
    assert len(RuleSetRegressor(n_estimators=300, random_state=0).fit(X, 2.0 * (X["soil"] == "q")).rules_) == 1


def test_a_class_made_by_one_rule_gets_that_rule():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 2, (3_000, 8))).add_prefix("v")
    y = X[["v1", "v4"]].all(axis=1) ^ (rng.random(len(X)) < 0.1)
    model = RuleSetClassifier(n_estimators=500, random_state=0).fit(X, y)
    assert [[atom.column for atom in condition] for condition in model.ruleset_.conditions] == [[1, 4]]


def test_a_steady_list_gives_way_to_a_far_better_one(monkeypatch):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 2, (6_000, 12))).add_prefix("v")
    y = sum(0.9**k * X[f"v{2 * k}"] * X[f"v{2 * k + 1}"] for k in range(6)) + 0.1 * rng.normal(size=len(X))

    def rmse():
        model = RuleSetRegressor(max_rules=5, n_estimators=1_000, random_state=0).fit(X, y)
        return np.std(model.predict(X) - y)

    checked = rmse()
    monkeypatch.setattr(forward, "MOST_RMSE_RATIO", np.inf)
    assert checked < 0.8 * rmse()


def test_of_two_columns_in_the_same_order_the_first_is_always_used():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.uniform(1, 9, 1_000), "idle": rng.random(1_000)})
    X["log age"] = np.log(X["age"])
    model = RuleSetRegressor(n_estimators=300, random_state=0).fit(X, X["age"] + rng.normal(size=1_000))
    assert {atom.column for condition in model.ruleset_.conditions for atom in condition} <= {0, 1}


def test_prices_keep_large_tables_lists_steadier_than_the_forests_counts(monkeypatch):
    def steadiness(seed):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(8_000, 8)) + rng.normal(size=(8_000, 1))).add_prefix("v")
        return stability(fold_lists(X, np.tanh(X) @ np.linspace(1, 0.2, 8) + rng.normal(size=len(X))))

    priced = sum(map(steadiness, range(8)))
    monkeypatch.setattr(leanings, "FEW_ROWS", 8_000)
    assert priced > sum(map(steadiness, range(8)))
