"""The method `paper` against Algorithm 1 written out plainly."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import planted_modes
from scipy.special import logsumexp

from clearwood.modes import ModeTree, paper
from clearwood.modes.paper_fit import fit_mode


def plain_mode(x, g, y):
    """Equations 5 and 6, by trying every single flip until none helps."""
    direction = g.sum(axis=0) / np.linalg.norm(g.sum(axis=0))

    def cost(alpha):
        return np.var(x @ (alpha * direction) - y) + 1e-6 * np.sqrt(len(x)) * alpha.sum()

    alpha = np.ones(x.shape[1], bool)
    while cost(flipped := min(alpha ^ np.eye(len(alpha), dtype=bool), key=cost)) < cost(alpha):
        alpha = flipped
    return alpha * direction, np.mean(y - x @ (alpha * direction))


def plain_tree(x, g, y, positive):
    y, g = y / np.linalg.norm(g, axis=1), g / np.linalg.norm(g, axis=1, keepdims=True)

    def log_e(nodes):
        weights, bias = (np.array([node[key] for node in nodes.values()]) for key in (1, 2))
        best = (g @ weights.T / np.linalg.norm(weights, axis=1).clip(1e-300)).argmax(axis=1)
        h = ((weights[best] * x).sum(axis=1) + bias[best]) / y[positive].mean()
        return (h - logsumexp(h))[positive].sum() - len(nodes)

    nodes = {leaf: ([i], g[i], y[i] - g[i] @ x[i]) for leaf, i in enumerate(np.flatnonzero(positive))}
    start, merges = log_e(nodes) + len(nodes), []
    while len(nodes) > 1:
        trials = []
        for a, b in itertools.combinations(nodes, 2):
            rows = nodes[a][0] + nodes[b][0]
            merged = {key: node for key, node in nodes.items() if key not in (a, b)}
            merged[positive.sum() + len(merges)] = (rows, *plain_mode(x[rows], g[rows], y[rows]))
            trials.append(((log_e(merged) - log_e(nodes)) / len(rows), [a, b], merged))
        gain, pair, merged = max(trials, key=lambda trial: trial[0])
        if gain <= 0:
            break
        nodes = merged
        merges.append(pair)
    return merges, log_e(nodes) - start


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.integers(2, 14))
def test_merges_are_those_of_the_all_pairs_oracle(seed, count):
    x, g, y, positive, _ = planted_modes(seed, count, filters=10)
    merges, log_e = plain_tree(x, g, y, positive)
    tree = ModeTree("paper").fit(x, g, y, positive)
    assert tree.hierarchy_.merges.tolist() == merges
    assert tree.log_e_ == pytest.approx(log_e)


@given(st.integers(0, 10**6), st.sampled_from([3, 20, 60]))
def test_filter_selection_is_that_of_plain_flipping(seed, count):
    x, g, y = (values[:count] for values in planted_modes(seed, count, filters=16)[:3])
    x[:, 0] = 0
    weights, bias = fit_mode(x, y, g.sum(axis=0))
    np.testing.assert_allclose(np.append(weights, bias), np.append(*plain_mode(x, g, y)), atol=1e-9)
    assert weights[0] == 0


def test_a_hundred_positives_still_get_the_exact_search():
    data = planted_modes(2, 100, filters=10)[:4]
    assert ModeTree("paper").fit(*data).hierarchy_.merges.tolist() == paper.grow(*data, 1_000)[0].merges.tolist()


def test_limiting_the_pairs_keeps_nearly_all_the_gain():
    data = planted_modes(0, 200, filters=24)[:4]
    limited, full = (paper.grow(*data, exact_up_to=0)[2], ModeTree("paper").fit(*data).log_e_)
    assert limited + 200 >= 0.99 * (full + 200)


def test_negatives_change_the_tree():
    x, g, y, positive, _ = planted_modes(1, 30)
    with_them = ModeTree("paper").fit(x, g, y, positive)
    without = ModeTree("paper").fit(x[:30], g[:30], y[:30], positive[:30])
    assert with_them.log_e_ != pytest.approx(without.log_e_)
