"""Where candidate rules come from: shallow trees grown here, or a fitted forest read as a node table."""

from typing import Any

import numpy as np
from scipy.sparse import eye_array

from clearwood.errors import InputError
from clearwood.trees.columns import Columns
from clearwood.trees.cuts import Cuts
from clearwood.trees.nodes import NodeTable
from clearwood.trees.ordinary import grow_ordinary
from clearwood.trees.skeleton import Limits
from clearwood.trees.trend import KINDS, Trend, best_trend

TREE_ROWS = 5_000
NODE_SIZE = 5
SMOOTHING_TREES = 100


def shallow_trees(cuts: Cuts, responses: np.ndarray, depth: int, seeds: np.ndarray, n_jobs: int | None) -> NodeTable:
    """Grow trees that try a third of the columns; each fits one column of `responses`, (rows, outputs)."""
    limits = Limits(max(1, len(cuts.codes) // 3), NODE_SIZE, depth)
    return grow_ordinary(
        cuts, (responses - responses.mean(axis=0)).T, limits, seeds, min(len(responses), TREE_ROWS), n_jobs
    )


def smooth(
    cuts: Cuts, columns: Columns, matrix: np.ndarray, y: np.ndarray, seeds: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """Take much of the noise out of `y`, (rows, 1): average the fits of a full forest with a trend and without."""
    unfitted = [Trend.unfitted(kind, matrix, columns, list(range(matrix.shape[1]))) for kind in KINDS]
    trend = best_trend(unfitted, matrix, y[:, 0], eye_array(len(y))).predict(matrix)[:, None]
    fits = [
        shallow_trees(cuts, left, len(y), seeds[:SMOOTHING_TREES], n_jobs).predict(matrix, n_jobs) + left.mean()
        for left in (y, y - trend)
    ]
    return (trend + (fits[0] + fits[1])[:, None]) / 2


def read_sklearn(forest: Any) -> NodeTable:
    """Read a fitted tree, random forest, extra trees or gradient boosting of scikit-learn."""
    if hasattr(forest, "_predictors"):
        if forest.is_categorical_ is not None:
            raise InputError("Histogram boosting with categorical features cannot be read. Encode them as numbers.")
        trees = [_histogram_tree(tree.nodes) for step in forest._predictors for tree in step]
    else:
        members = np.ravel(np.array(getattr(forest, "estimators_", [forest]), object))
        if hasattr(forest, "estimators_features_") or not all(hasattr(member, "tree_") for member in members):
            raise InputError(
                f"Rules cannot be read from {type(forest).__name__}. Give a tree, a random forest, extra trees, "
                "gradient boosting or a GLSForestRegressor."
            )
        trees = [_plain_tree(member.tree_) for member in members]
    sizes = [len(tree[0]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    left, right, feature, threshold, missing_left, value = map(np.concatenate, zip(*trees, strict=True))
    left, right = (np.where(child < 0, -1, child + np.repeat(roots, sizes)) for child in (left, right))
    return NodeTable(roots, left, right, feature, threshold, missing_left.astype(bool), value)


def _plain_tree(tree: Any) -> tuple[np.ndarray, ...]:
    # These trees round their input to float32, so the true boundary lies halfway to the next float32.
    below = tree.threshold.astype(np.float32)
    below = np.where(below > tree.threshold, np.nextafter(below, -np.inf), below)
    threshold = (below.astype(float) + np.nextafter(below, np.inf)) / 2
    return (
        tree.children_left,
        tree.children_right,
        tree.feature,
        threshold,
        tree.missing_go_to_left,
        tree.value[:, 0, 0],
    )


def _histogram_tree(nodes: np.ndarray) -> tuple[np.ndarray, ...]:
    left, right = (np.where(nodes["is_leaf"], -1, nodes[side].astype(int)) for side in ("left", "right"))
    return (left, right, nodes["feature_idx"], nodes["num_threshold"], nodes["missing_go_to_left"], nodes["value"])
