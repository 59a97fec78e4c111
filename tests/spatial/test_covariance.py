import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from clearwood.spatial.covariance import MODELS, Covariance, Neighbourhoods, whitener
from clearwood.spatial.likelihood import Likelihood
from clearwood.spatial.neighbours import embed, nearest, nearest_earlier


@given(st.integers(0, 10**6), st.integers(1, 300), st.integers(1, 16), st.booleans())
def test_earlier_neighbours_are_the_nearest(seed, n, count, repeats):
    rng = np.random.default_rng(seed)
    sites = rng.integers(0, 4, (n, 2)).astype(float) if repeats else rng.random((n, 2))
    order = rng.permutation(n) if seed % 2 else np.argsort(sites.sum(axis=1))
    found, distance = nearest_earlier(sites, order, count), cdist(sites, sites)
    for place, row in enumerate(order):
        chosen = found[row][found[row] >= 0]
        assert len(set(chosen) & set(order[:place])) == len(chosen)
        np.testing.assert_allclose(distance[row, chosen], np.sort(distance[row, order[:place]])[:count])


@pytest.mark.parametrize("model", [model for model in MODELS if model != "ar"])
def test_with_all_neighbours_the_factors_are_exact(model):
    rng = np.random.default_rng(0)
    sites, y = rng.random((40, 2)), rng.normal(size=40)
    covariance = Covariance(model, 0.4, 0.2, smoothness=1.3)
    dense = covariance.correlation(cdist(sites, sites)) + 0.2 * np.eye(40)
    neighbours = nearest_earlier(sites, rng.permutation(40), 39)
    operator = whitener(neighbours, *Neighbourhoods(sites, sites, neighbours).solve(covariance)).toarray()
    np.testing.assert_allclose(operator.T @ operator, np.linalg.inv(dense), atol=1e-9)

    value, variance = Likelihood(sites, neighbours).profile(covariance, y, np.ones(40))
    weights = np.linalg.solve(dense, np.ones(40))
    assert value == pytest.approx(multivariate_normal.logpdf(y - weights @ y / weights.sum(), cov=variance * dense))


def test_degrees_are_close_across_the_date_line_and_the_pole():
    sites = embed(np.array([[179.9, 0], [-179.9, 0], [0, 89.9], [180, 89.9]]), ["x", "y"], True)
    np.testing.assert_allclose(np.linalg.norm(sites[::2] - sites[1::2], axis=1), 22.239, atol=1e-3)


def test_factors_match_the_r_package(reference):
    inputs = json.loads((reference / "rfgls/inputs.json").read_text())
    for case in json.loads((reference / "rfgls/nngp_factors.json").read_text()):
        sites = np.array(inputs[case["dataset"]]["coords"])
        neighbours = nearest_earlier(sites, np.arange(len(sites)), case["n_neighbors"])
        covariance = Covariance(case["cov_model"], 1 / case["phi"], case["tau_sq"] / case["sigma_sq"], 1, case["nu"])
        weights, left = Neighbourhoods(sites, sites, neighbours).solve(covariance)
        np.testing.assert_allclose(left, case["F"], atol=1e-11)
        for row, (expected, b) in enumerate(zip(case["neighbors"], case["B"], strict=True)):
            assert neighbours[row, : len(b)].tolist() == expected
            np.testing.assert_allclose(weights[row, : len(b)], b, atol=1e-11)


@pytest.mark.parametrize("case", range(10))
def test_estimate_is_at_least_as_likely_as_brisc(reference, case):
    fit = json.loads((reference / "brisc/fits.json").read_text())[case]
    sites, y, ones = np.array(fit["coords"]), np.array(fit["residual"]), np.ones(len(fit["residual"]))
    likelihood = Likelihood(sites, nearest_earlier(sites, np.array(fit["order"]), 15))
    theirs = Covariance(fit["cov_model"], 1 / fit["phi"], fit["tau_sq"] / fit["sigma_sq"], 1, fit["nu"] or 0.5)
    assert likelihood.profile(theirs, y, ones)[0] == pytest.approx(fit["log_likelihood"], abs=1e-5)

    best = max(fit["log_likelihood"], (fit.get("multistart_optimum") or fit)["log_likelihood"])
    assert likelihood.profile(likelihood.maximise(fit["cov_model"], y, ones), y, ones)[0] >= best - 1e-4

    targets = np.array(fit["coords_test"])
    near = Neighbourhoods(sites, targets, nearest(sites, targets, 15))
    np.testing.assert_allclose(
        fit["beta"] + near.apply(near.solve(theirs)[0], y - fit["beta"]), fit["prediction"], atol=1e-8
    )
