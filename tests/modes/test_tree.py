import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import planted_modes
from scipy.cluster.hierarchy import linkage
from sklearn.metrics import adjusted_rand_score

from clearwood.errors import InputError
from clearwood.modes import ModeTree, tables
from clearwood.modes.hierarchy import Hierarchy
from clearwood.modes.metrics import Split, evaluate, fitness
from clearwood.modes.ward import ward

METHODS = ["paper", "exact"]
PARTS = ["head"] * 10 + ["tail"] * 20 + [""] * 2


@given(st.integers(0, 10**6), st.integers(2, 120))
def test_ward_equals_scipy(seed, count):
    points = np.random.default_rng(seed).normal(size=(count, 6))
    merges, costs = ward(points)
    expected = linkage(points, "ward")
    np.testing.assert_allclose(np.sqrt(2 * costs), expected[:, 2], rtol=1e-4)
    assert np.sort(merges).tolist() == expected[:, :2].tolist()


def test_ward_merges_copies_first():
    points = np.repeat(np.eye(3), [500, 301, 1], axis=0)
    merges, costs = ward(points)
    shape = Hierarchy(802, merges, 3)
    assert shape.sizes[shape.cut(3)].tolist() == [500, 301, 1]
    assert not costs[:-2].any()


def test_a_layer_keeps_the_leaves_that_end_above_it():
    shape = Hierarchy(5, np.array([[0, 1], [5, 2], [3, 4]]), 2)
    assert [sorted(shape.layer(depth)) for depth in (2, 3, 4, 100)] == [
        [6, 7],
        [2, 3, 4, 5],
        [0, 1, 2, 3, 4],
        [0, 1, 2, 3, 4],
    ]
    assert sorted(shape.members(6)) == [0, 1, 2]


@pytest.mark.parametrize("modes", [2, 3, 5])
def test_exact_finds_planted_modes_and_their_number(modes):
    x, g, y, positive, planted = planted_modes(modes, 150, modes=modes)
    tree = ModeTree().fit(x, g, y, positive)
    assert len(tree.top_) == modes
    assert adjusted_rand_score(planted, tree.labels_) > 0.9
    assert adjusted_rand_score(planted, tree.route(x, g)[positive]) > 0.9
    assert ((tree.modes_.weights[tree.top_] != 0).sum(axis=1) <= 16).all()
    assert np.mean((tree.predict(x, g) > tree.threshold_) == positive) > 0.99


def test_a_few_odd_images_make_no_top_mode():
    x, g, y, positive, _ = planted_modes(0, 200)
    g[:4] = -g[:4]
    tree = ModeTree(n_modes=5).fit(x, g, y, positive)
    assert np.bincount(tree.labels_).min() >= 10


def test_fitness_is_intersection_over_union_with_signs():
    estimate, truth = np.array([[1.0, -1, 2], [0, 0, 0]]), np.array([[2.0, 1, 1], [0, 0, 0]])
    assert fitness(estimate, truth) == pytest.approx((2 / 5 + 1) / 2)


@pytest.mark.parametrize("method", METHODS)
def test_tables_hold_what_the_metrics_promise(method):
    parts = {"head": np.arange(32) < 10, "tail": np.arange(32) >= 10}
    x, g, y, positive, _ = planted_modes(0, 120)
    falls = (x * g) @ np.array(list(parts.values())).T
    train, test = (
        Split(x[rows], g[rows], y[rows], positive[rows], (x * g)[rows], falls[rows][positive[rows]])
        for rows in (np.s_[::2], np.s_[1::2])
    )
    tree = ModeTree(method).fit(train.x, train.g, train.y, train.positive)
    scores = evaluate(tree, train, test, parts, 0).assign(network="net", dataset="set", category="a")
    scores = pd.concat([scores, scores.assign(category="b", fitness=0.0)], ignore_index=True)

    leaves = scores.query("layer == 'leaves' and images == 'train'").iloc[0]
    assert leaves[["fitness", "true_fitness"]].tolist() == pytest.approx([1, 1])
    assert leaves[["error", "absolute error of head"]].tolist() == pytest.approx([0, 0], abs=1e-6)
    table = tables.fitness(scores)
    assert list(table) == ["network", "dataset", "method", "images", "2nd", "5th", "10th", "50th", "100th", "leaves"]
    assert table.query("images == 'train'")["leaves"].item() == pytest.approx(0.5)
    assert tables.nodes_per_layer(scores)["2nd"].item() == len(tree.top_)
    if method == "exact":
        by_method = (
            tables.fidelity(scores)
            .query("images == 'test' and modes in [1, 3]")
            .groupby("method")["true_fitness"]
            .max()
        )
        assert by_method["exact"] > 1.3 * max(by_method["random"], by_method["single"])


@pytest.mark.parametrize("method", METHODS)
def test_a_path_runs_from_a_top_mode_to_the_images_own_leaf(method):
    x, g, y, positive, _ = planted_modes(0, 40)
    tree = ModeTree(method).fit(x, g, y, positive)
    paths = tree.explain(x, g, y, PARTS)
    first, last = paths.groupby("image").first(), paths.groupby("image").last()
    np.testing.assert_allclose(first["predicted"], tree.predict(x, g))
    np.testing.assert_allclose(paths["predicted"] + paths["unexplained"], y[paths["image"]])
    np.testing.assert_allclose(paths.filter(like="share of").abs().sum(axis=1), 1)
    assert (last["size"] == 1).all()
    assert paths.groupby("image")["size"].is_monotonic_decreasing.all()
    assert tree.describe(x[positive], g[positive], PARTS)["description"].str.contains("tail").all()


def test_an_image_unlike_its_mode_is_unusual():
    x, g, y, positive, _ = planted_modes(0, 90)
    tree = ModeTree().fit(x, g, y, positive)
    assert tree.explain(x[:90], g[:90], y[:90], PARTS, steps=1)["unusual"].mean() == pytest.approx(0.5, abs=0.05)
    assert tree.explain(x[:1], g[:1, ::-1], y[:1], PARTS, steps=1)["unusual"].item() == 1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "flaw", ["dead filters", "copies", "zero gradients", "one positive", "no negatives", "all alike"]
)
def test_degenerate_inputs_give_finite_answers(method, flaw):
    x, g, y, positive, _ = planted_modes(0, 70)
    match flaw:
        case "dead filters":
            x[:, :20] = g[:, :10] = 0
        case "copies":
            x[:30], g[:30], y[:30] = x[0], g[0], y[0]
        case "zero gradients":
            g[::5] = 0
        case "one positive":
            positive[1:] = False
        case "no negatives":
            x, g, y, positive = x[:70], g[:70], y[:70], positive[:70]
        case "all alike":
            x[:], g[:], y[:] = x[0], g[0], y[0]
    tree = ModeTree(method).fit(x, g, y, positive)
    assert np.isfinite(tree.explain(x, g, y, PARTS)).all(axis=None)
    assert np.isfinite(tree.threshold_)
    assert tree.hierarchy_.sizes[tree.top_].sum() == positive.sum()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x, g, y, p: (x, 0 * g, y, p), "nothing to explain"),
        (lambda x, g, y, p: (x, g, -y, p), "not learnt"),
        (lambda x, g, y, p: (x, g, y, p & False), "at least one"),
        (lambda x, g, y, p: (x, g[:, 1:], y, p), "must both be"),
        (lambda x, g, y, p: (x, g, y * np.nan, p), "y is NaN"),
    ],
)
def test_unusable_inputs_are_named(change, message):
    with pytest.raises(InputError, match=message):
        ModeTree("paper").fit(*change(*planted_modes(0, 10)[:4]))


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_tree_explains_alike(method, tmp_path):
    x, g, y, positive, _ = planted_modes(0, 30)
    tree = ModeTree(method).fit(x, g, y, positive)
    tree.save(tmp_path / "tree")
    pd.testing.assert_frame_equal(
        ModeTree.load(tmp_path / "tree").explain(x, g, y, PARTS), tree.explain(x, g, y, PARTS)
    )


def test_an_image_without_a_gradient_scores_the_offset_in_any_unit():
    x, g, y, positive, _ = planted_modes(0, 60)
    g[-20:], y[-20:] = 0, -3.2
    for unit in (1e-3, 1e3):
        np.testing.assert_allclose(ModeTree().fit(x / unit, g * unit, y, positive).predict(x, g)[-20:], -3.2)


def test_single_precision_gives_the_same_tree():
    x, g, y, positive, _ = planted_modes(0, 90)
    double, single = (ModeTree().fit(x.astype(kind), g.astype(kind), y, positive) for kind in (float, np.float32))
    assert single.labels_.tolist() == double.labels_.tolist()
    np.testing.assert_allclose(single.predict(x, g), double.predict(x, g), atol=1e-3)
