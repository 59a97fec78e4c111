import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import eye_array
from sklearn.tree import DecisionTreeRegressor

from clearwood.spatial.covariance import Covariance, Neighbourhoods, whitener
from clearwood.spatial.grow import grow_gls
from clearwood.spatial.neighbours import nearest_earlier
from clearwood.trees.cuts import Cuts
from clearwood.trees.ordinary import grow_ordinary
from clearwood.trees.sampling import resample
from clearwood.trees.skeleton import Limits


def spatial_whitener(sites, covariance, count):
    neighbours = nearest_earlier(sites, np.arange(len(sites)), count)
    return whitener(neighbours, *Neighbourhoods(sites, sites, neighbours).solve(covariance))


def grow_one(X, y, operator, counts, node_size, exact=True):
    cuts = Cuts.of(X, None, [None] * X.shape[1])
    return grow_gls(
        cuts, y, operator, lambda _: counts * 1.0, Limits(X.shape[1], node_size, 999), np.zeros(1, int), exact
    )


def fit_leaves(leaves, y, operator, counts):
    system = np.sqrt(counts)[:, None] * operator.toarray()
    indicators = np.column_stack(leaves)
    fitted = indicators @ np.linalg.lstsq(system @ indicators, system @ y)[0]
    return np.sum((system @ (y - fitted)) ** 2), fitted


def brute_force(X, y, operator, counts, node_size):
    """Solve the whole least-squares problem anew for every cut of every node."""
    done, waiting = [], [np.ones(len(y), bool)]
    while waiting:
        node, best = waiting.pop(0), (np.inf, None)
        for x in X.T:
            values, gaps = np.unique(x[node & ~np.isnan(x)]), node & np.isnan(x)
            lefts = [node & (x <= value) for value in values]
            for left in lefts + ([left | gaps for left in lefts] if gaps.any() else []):
                if counts[left].any() and counts[node & ~left].any():
                    cost = fit_leaves([*done, *waiting, left, node & ~left], y, operator, counts)[0]
                    if cost < best[0] * (1 - 1e-9):
                        best = cost, left
        if best[1] is None:
            done.append(node)
            continue
        for child in (best[1], node & ~best[1]):
            (waiting if child.sum() > node_size else done).append(child)
    return fit_leaves(done, y, operator, counts)[1]


def problem(seed, n):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.random(n), rng.integers(0, 5, n), np.where(rng.random(n) < 0.2, np.nan, rng.random(n))])
    y = 3 * X[:, 0] + np.isnan(X[:, 2]) + rng.normal(size=n)
    operator = spatial_whitener(rng.random((n, 2)), Covariance("exponential", 0.3, 0.1), 6)
    return X, y, operator, rng.multinomial(n, np.ones(n) / n)


@given(st.integers(0, 10**6), st.integers(12, 60), st.integers(5, 15))
def test_exact_search_equals_brute_force(seed, n, node_size):
    X, y, operator, counts = problem(seed, n)
    fitted = grow_one(X, y, operator, counts, node_size).predict(X)
    np.testing.assert_allclose(fitted, brute_force(X, y, operator, counts, node_size), atol=1e-7)


def test_exact_search_makes_room_for_a_lopsided_tree():
    X, y = np.arange(200.0)[:, None], np.tile([1.0, -1.0], 100)
    tree = grow_one(X, y, eye_array(200, format="csc"), np.ones(200), 20)
    assert (tree.left < 0).sum() > 100
    assert np.mean(np.isclose(tree.predict(X), y)) >= 0.9


@given(st.integers(0, 10**6))
def test_local_search_fits_its_leaves_jointly(seed):
    X, y, operator, counts = problem(seed, 300)
    fitted = grow_one(X, y, operator, counts, 20, exact=False).predict(X)
    leaves = [fitted == value for value in np.unique(fitted)]
    np.testing.assert_allclose(fitted, fit_leaves(leaves, y, operator, counts)[1], atol=5e-3)


@given(st.integers(0, 10**6))
def test_without_correlation_both_searches_agree(seed):
    X, y, _, counts = problem(seed, 120)
    exact, local = (grow_one(X, y, eye_array(120, format="csc"), counts, 10, kind) for kind in (True, False))
    np.testing.assert_allclose(exact.predict(X), local.predict(X), atol=1e-8)


@given(st.integers(0, 10**6), st.sampled_from([None, 10]))
def test_an_ordinary_tree_reproduces_the_rows_that_it_drew(seed, n_quantiles):
    X = problem(seed, 150)[0]
    cuts = Cuts.of(X, n_quantiles, [None] * 3)
    y = np.random.default_rng(seed).normal(size=160)[cuts.codes].sum(axis=0)
    tree = grow_ordinary(cuts, y[None], Limits(3, 1, 999), np.array([seed]), 150, 1)
    drawn = resample(seed, 150, 150) > 0
    assert 0.5 < drawn.mean() < 0.76
    np.testing.assert_allclose(tree.predict(X)[drawn], y[drawn], atol=1e-4)


@pytest.mark.parametrize("values", [12, 254, 255, 256, 900])
def test_an_ordinary_tree_fits_as_scikit_learns_does_whether_or_not_its_codes_fit_a_byte(values):
    rng = np.random.default_rng(values)
    X = np.column_stack([rng.permutation(1_000) % values for _ in range(3)]).astype(float)
    X[rng.random(1_000) < 0.02, 0] = np.nan
    y = np.nan_to_num(X / values, nan=2).sum(axis=1) + rng.normal(size=1_000)
    counts = resample(7, 1_000, 1_000)
    ours = grow_ordinary(Cuts.of(X, None, [None] * 3), y[None], Limits(3, 1, 6), np.array([7]), 1_000, 1)
    theirs = DecisionTreeRegressor(max_depth=6, random_state=0).fit(X, y, sample_weight=counts)
    np.testing.assert_allclose(ours.predict(X[counts > 0]), theirs.predict(X[counts > 0]), atol=1e-8)


@pytest.mark.parametrize("setting", range(28))
def test_trees_match_the_exact_reference(reference, setting):
    case = json.loads((reference / "rfgls/trees_exact_gls.json").read_text())[setting]
    data = {
        k: np.array(v, float)
        for k, v in json.loads((reference / "rfgls/inputs.json").read_text())[case["dataset"]].items()
    }
    n = len(data["y"])
    if "lag_params" in case:
        covariance = Covariance("ar", 1, 0, lags=tuple(case["lag_params"]))
        operator = spatial_whitener(np.arange(n, dtype=float)[:, None], covariance, len(covariance.lags))
    else:
        covariance = Covariance(case["cov_model"], 1 / case["phi"], case["tau_sq"] / case["sigma_sq"], 1, case["nu"])
        operator = spatial_whitener(data["coords"], covariance, case["n_neighbors"])
    for expected in case["trees"]:
        tree = grow_one(data["X"], data["y"], operator, np.bincount(expected["P"], minlength=n), case["nthsize"])
        inner = np.flatnonzero(np.array(expected["left"]) >= 0)
        assert tree.feature[inner].tolist() == np.array(expected["feature"])[inner].tolist()
        np.testing.assert_allclose(tree.threshold[inner], np.array(expected["threshold"], float)[inner], rtol=1e-12)
        # R can cap the number of nodes; such a tree is the start of the full one.
        if len(expected["left"]) < case["nrnodes"]:
            assert tree.left.tolist() == expected["left"]
            np.testing.assert_allclose(tree.predict(data["X_test"]), expected["pred_test"], atol=1e-8)


def test_a_sampled_node_routes_every_row_as_it_was_split():
    rng = np.random.default_rng(0)
    X = rng.random((60_000, 2))
    X[rng.random(60_000) < 0.1, 0], X[200, 1] = np.nan, np.nan
    y = 3 * np.isnan(X[:, 0]) + (X[:, 1] > 0.3) + rng.normal(0, 0.1, 60_000)
    fitted = grow_one(X, y, eye_array(60_000, format="csc"), np.ones(60_000), 4_000, exact=False).predict(X)
    leaf = np.unique(fitted, return_inverse=True)[1]
    np.testing.assert_allclose(fitted, (np.bincount(leaf, y) / np.bincount(leaf))[leaf], atol=1e-7)
    assert np.std(y - fitted) < 0.11
